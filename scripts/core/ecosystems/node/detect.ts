import type { Tree } from "../../../lib/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import type { Ci, CiCommand } from "../ci.ts";
import { fromJson, type Table, table } from "../manifest.ts";
import { type Formatter, type Linter, type Package, type Role, type Step, withDefaults } from "../package.ts";
import { LOCKFILES } from "./managers.ts";
import { npmUpdater, pnpmUpdater } from "./update.ts";

/** The scripts that are checks, by name. */
const SCRIPTS: [RegExp, Role][] = [
  [/^((format|fmt|prettier)[:_-]?check|(check|lint|test)[:_-](format|fmt|prettier))$/, "format"],
  [/^(build|compile)$/, "build"],
  [/^(lint|check|type-?check|types|tsc)([:_-](?!.*(fix|write|watch|staged))[\w:-]+)?$/, "lint"],
  [/^tests?([:_-](?!.*(watch|update|e2e|browser|deploy|publish|release))[\w:-]+)?$/, "test"],
];
/** The tools that are checks when CI calls them itself. */
const TOOLS: [RegExp, Role][] = [
  [/^(prettier .*(--check|-c|-l)\b|biome format|dprint check)/, "format"],
  [/^(eslint|oxlint|tsc|biome (ci|check|lint))( |$)/, "lint"],
  [/^(jest|vitest|mocha|ava|tap|node --test|bun test)( |$)/, "test"],
];
const CHECKS_FORMAT =
  /prettier [^&|;]*(--check|-c|-l|--list-different)\b|biome (ci|check|format)(?![^&|;]*--(write|fix))|dprint check/;
const REWRITES = /--(fix|write|apply|watch)\b(?!=false)/;

interface NodeStep extends Step {
  script?: string;
  job?: string;
}

export async function detect(tree: Tree, ci: Ci): Promise<Package | null> {
  const manifest = fromJson(await tree.read("package.json"));
  const scripts = table(manifest.scripts);
  const [lockfile, byLockfile] = Object.entries(LOCKFILES).find(([name]) => tree.has(name)) ?? [];
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(String(manifest.packageManager))?.[1] ?? byLockfile ?? "npm";
  const run = (script: string): string =>
    shellLine(script === "test" && manager !== "bun" ? [manager, script] : [manager, "run", script]);

  const fromCi = ci.commands.flatMap((command) => recognise(command, scripts, run));
  const usual = ["lint", "typecheck", "test", ...(fromCi.length > 0 ? [] : ["build"])].flatMap((script) => {
    const role = roleOf(script, scripts);
    return role ? [{ command: run(script), role }] : [];
  });
  const formatter = findFormatter(scripts, fromCi, run);
  return {
    label: manager === "npm" ? "node" : `node (${manager})`,
    program: manager,
    setup: needsInstall(tree, manifest) ? [install(manager, lockfile !== undefined, tree.has(".yarnrc.yml"))] : [],
    lockfile:
      lockfile ?? Object.entries(LOCKFILES).findLast(([name, owner]) => owner === manager && name !== "bun.lockb")?.[0],
    checks: withDefaults(fromCi, usual),
    formatter,
    linter: findLinter(scripts, formatter !== undefined, run),
    updater: manager === "npm" ? npmUpdater(tree) : manager === "pnpm" ? pnpmUpdater(tree) : undefined,
  };
}

const needsInstall = (tree: Tree, manifest: Table): boolean =>
  tree.has("pnpm-workspace.yaml", ".yarnrc.yml") ||
  Object.keys(manifest).length === 0 ||
  "workspaces" in manifest ||
  Object.keys(manifest).some((key) => /dependencies$/i.test(key) && Object.keys(table(manifest[key])).length > 0) ||
  Object.keys(table(manifest.scripts)).some((name) => /^((pre|post)?install|prepare)$/.test(name));

function install(manager: string, locked: boolean, berry: boolean): string {
  if (manager === "npm") return `npm ${locked ? "ci" : "install"} --prefer-offline`;
  if (manager === "yarn" && berry) return `yarn install --${locked ? "" : "no-"}immutable`;
  const frozen = locked ? " --frozen-lockfile" : manager === "pnpm" ? " --no-frozen-lockfile" : "";
  return `${manager} install${frozen}${manager === "bun" ? "" : " --prefer-offline"}`;
}

function roleOf(script: string, scripts: Table): Role | undefined {
  const body = scripts[script];
  if (typeof body !== "string" || body.includes("no test specified")) return undefined;
  const role = SCRIPTS.find(([name]) => name.test(script))?.[1];
  if (role === "test" || role === "build") return role;
  return REWRITES.test(body)
    ? undefined
    : (role ?? (/^(format|fmt|prettier)$/.test(script) && CHECKS_FORMAT.test(body) ? "format" : undefined));
}

function recognise({ words, env, job }: CiCommand, scripts: Table, run: (script: string) => string): NodeStep[] {
  const command = env + shellLine(words);
  const line = words.join(" ");
  const script = /^(?:npm|pnpm|yarn|bun(?! test)) (?:(?:-r|--recursive) )?(?:run(?:-script)? )?(\S+)/.exec(line)?.[1];
  if (script && script in scripts) {
    const role = REWRITES.test(line) ? undefined : roleOf(script, scripts);
    if (role) return [{ command, role, script }];
    if (!/^(format|fmt)$/.test(script)) return [];
    if (words.includes("--check")) return [{ command, role: "format" }];
    // Some CIs format, and then fail if that changed anything.
    return /git diff .*--(exit-code|quiet)/.test(job)
      ? [{ command: `${run(script)} && git diff --exit-code`, role: "format" }]
      : [];
  }
  const tool = line.replace(/^(npx|bunx|(pnpm|yarn)( exec)?) /, "");
  const role = TOOLS.find(([pattern]) => pattern.test(tool))?.[1];
  return role && !REWRITES.test(tool) ? [{ command, role }] : [];
}

/** A script's name and text, with those of the scripts that it leads to. */
function reached(script: string, scripts: Table, seen = new Set<string>()): Set<string> {
  if (seen.has(script) || typeof scripts[script] !== "string") return seen;
  seen.add(script);
  const called = [...scripts[script].matchAll(/\b(?:npm|pnpm|yarn|bun) (?:run )?(?:-s |--silent )?([\w:-]+)/g)];
  for (const next of [`pre${script}`, `post${script}`, ...called.map((match) => match[1] ?? "")])
    reached(next, scripts, seen);
  return seen;
}

function findFormatter(scripts: Table, fromCi: NodeStep[], run: (script: string) => string): Formatter | undefined {
  const checksFormat = (name: string): boolean =>
    roleOf(name, scripts) === "format" || CHECKS_FORMAT.test(String(scripts[name]));
  const enforcedBy = fromCi
    .filter(
      ({ role, script, command }) =>
        role === "format" || CHECKS_FORMAT.test(command) || [...reached(script ?? "", scripts)].some(checksFormat),
    )
    .map(({ command }) => command);
  const script = ["format:fix", "format:write", "fix:format", "prettier:fix", "format", "fmt", "prettier"].find(
    (name) => name in scripts && !checksFormat(name),
  );
  if (!script || enforcedBy.length === 0) return undefined;
  return { id: "npm-format", tool: toolOf(scripts[script]) ?? "the format script", command: run(script), enforcedBy };
}

function findLinter(scripts: Table, formatEnforced: boolean, run: (script: string) => string): Linter | undefined {
  const script = ["lint:fix", "lint-fix", "lintfix", "fix:lint"].find((name) => name in scripts);
  if (!script) return undefined;
  const formats = [...reached(script, scripts)].some((name) =>
    /prettier|biome (check|format)|dprint/.test(String(scripts[name])),
  );
  if (formats && !formatEnforced) return undefined;
  return { id: "npm-lint-fix", tool: toolOf(scripts[script]) ?? "lint", command: run(script) };
}

const toolOf = (body: unknown): string | undefined =>
  /\b(prettier|biome|dprint|eslint|oxlint|standard|xo)\b/.exec(String(body))?.[1];
