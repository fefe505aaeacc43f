import type { Tree } from "../../../base/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import { fromJson, type Table, table } from "../manifest.ts";
import type { Formatter, Linter, Package, UsualCheck } from "../package.ts";
import { LOCKFILES } from "./managers.ts";
import { npmUpdater, pnpmUpdater } from "./update.ts";

const USUAL: Record<string, UsualCheck["role"]> = { build: "build", lint: "lint", typecheck: "lint", test: "test" };
const FORMAT_CHECK = /^((format|fmt|prettier)[:_-]?check|(check|lint|test)[:_-](format|fmt|prettier))$/;
const CHECKS_FORMAT =
  /prettier [^&|;]*(--check|-c|-l|--list-different)\b|biome (ci|check|format)(?![^&|;]*--(write|fix))|dprint check/;
const REWRITES = /--(fix|write|apply|watch)\b(?!=false)/;

export async function detect(tree: Tree, ci: readonly string[]): Promise<Package | null> {
  const manifest = fromJson(await tree.read("package.json"));
  const scripts = table(manifest.scripts);
  const [lockfile, byLockfile] = Object.entries(LOCKFILES).find(([name]) => tree.has(name)) ?? [];
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(String(manifest.packageManager))?.[1] ?? byLockfile ?? "npm";
  const run = (script: string): string =>
    shellLine(script === "test" && manager !== "bun" ? [manager, script] : [manager, "run", script]);

  const checks = Object.entries(USUAL).flatMap(([script, role]): UsualCheck[] => {
    const body = scripts[script];
    const isCheck =
      typeof body === "string" && !body.includes("no test specified") && !(role === "lint" && REWRITES.test(body));
    return isCheck ? [{ command: run(script), role }] : [];
  });
  const formatter = findFormatter(scripts, ci, run);
  const setup = [install(manager, lockfile !== undefined, tree.has(".yarnrc.yml")), ...leniencyIn(ci, manager)];
  return {
    label: manager === "npm" ? "node" : `node (${manager})`,
    setup: needsInstall(tree, manifest) ? [setup.join(" ")] : [],
    lockfile:
      lockfile ?? Object.entries(LOCKFILES).findLast(([name, owner]) => owner === manager && name !== "bun.lockb")?.[0],
    checks: checks,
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

/** Where CI's own install has such a flag, the install mostly fails without it. */
function leniencyIn(ci: readonly string[], manager: string): Set<string> {
  const installs = ci.filter((line) => new RegExp(`^${manager}( (ci|i|install))?( -\\S+)+$`).test(line));
  const flags = installs.flatMap((line) => line.split(" "));
  return new Set(flags.filter((flag) => /^--(legacy-peer-deps|force|ignore-engines)$/.test(flag)));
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

function findFormatter(scripts: Table, ci: readonly string[], run: (script: string) => string): Formatter | undefined {
  const script = ["format:fix", "format:write", "fix:format", "prettier:fix", "format", "fmt", "prettier"].find(
    (name) => name in scripts && !CHECKS_FORMAT.test(String(scripts[name])),
  );
  const scriptOf = (line: string): string => /^(?:npm|pnpm|yarn|bun) (?:run(?:-script)? )?(\S+)/.exec(line)?.[1] ?? "";
  // Some CIs format, and then fail if that changed anything.
  const formatsFirst = ci.some((line) => scriptOf(line) === script);
  const enforcedBy = ci.filter(
    (line) =>
      CHECKS_FORMAT.test(line) ||
      FORMAT_CHECK.test(scriptOf(line)) ||
      (scriptOf(line) === script && line.includes("--check")) ||
      (formatsFirst && /^git diff .*--(exit-code|quiet)/.test(line)),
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
