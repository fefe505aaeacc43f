import { posix } from "node:path";
import type { Tree } from "../../lib/git/tree.ts";
import { plainCommands, shellLine } from "../jobs/shell.ts";
import { fromYaml, list, type Table, table } from "./manifest.ts";

/** A command that the repository's CI runs on Linux. Only those that an ecosystem recognises are ever run. */
export interface CiCommand {
  words: string[];
  /** Its variables as shell assignments, to put before a command. */
  env: string;
  dir: string;
  /** The scripts and actions of its whole job. */
  job: string;
}

export interface Ci {
  commands: CiCommand[];
  /** The scripts and actions of every job that counts, for what is named but too involved to run. */
  text: string;
}

/** Variables that only suit a hosted runner, or that would undo the sandbox's own. */
const RUNNER_ONLY =
  /^(CI|PATH|HOME|CARGO_(HOME|TARGET_DIR|INCREMENTAL|TERM_.*|NET_.*)|RUSTUP_.*|RUST_BACKTRACE|RUSTC_WRAPPER|SCCACHE_.*|GO(PATH|CACHE|MODCACHE|FLAGS|PROXY)|GIT_.*|.*(_PROXY|COLORS?|TOKEN|SECRET|CACHE_DIR))$/i;
const CONTROL_FLOW = /^\s*(if|for|while|case|until|function|pushd)\s|<<|\(\)\s*\{|\bcd\s.*\$/m;
const PUBLISHES =
  /\b(npm|pnpm|yarn|cargo|uv|poetry)\b.* publish\b(?!.*--dry-run)|twine upload|pypi-publish|deploy-pages/;

export async function readCi(tree: Tree): Promise<Ci> {
  const paths = tree.files.filter((path) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path));
  const workflows = (await Promise.all(paths.map(tree.read))).map(fromYaml).filter(runsOnChanges);
  const ci: Ci = { commands: [], text: "" };
  for (const workflow of workflows)
    for (const job of Object.values(table(workflow.jobs)).map((value) => table(value))) {
      const steps = list(job.steps)
        .map((step) => table(step))
        .filter(isEnforced);
      const text = steps
        .map((step) => `${scriptOf(step)} ${step.uses ?? ""} ${table(step.with).toolchain ?? ""}\n`)
        .join("");
      if (!isEnforced(job) || !runsOnLinux(job) || job.environment || PUBLISHES.test(text)) continue;
      ci.text += text;
      ci.commands.push(...steps.flatMap((step) => commandsOf(workflow, job, step, text)));
    }
  return ci;
}

function runsOnChanges({ on }: Table): boolean {
  const events = typeof on === "string" ? [on] : Array.isArray(on) ? on : Object.keys(table(on));
  const push = table(on, "push");
  const tagsOnly = "tags" in push && !("branches" in push);
  return events.some(
    (event) => /^(pull_request(_target)?|merge_group|workflow_call)$/.test(event) || (event === "push" && !tagsOnly),
  );
}

function runsOnLinux(job: Table): boolean {
  const runner = JSON.stringify(job["runs-on"] ?? "");
  if (runner.includes("${{")) return /ubuntu|linux/i.test(JSON.stringify(job.strategy ?? ""));
  return !/windows|macos/i.test(runner);
}

/** Whether a job or step has to pass on an ordinary change. */
function isEnforced(item: Table): boolean {
  const special = /^false$|failure\(\)|refs\/tags|(==|,)\s*'(windows|macos|nightly|beta|schedule|release)/i;
  return item["continue-on-error"] !== true && !special.test(String(item.if ?? ""));
}

function scriptOf(step: Table): string {
  const { command, args = "" } = table(step.with);
  if (String(step.uses).startsWith("actions-rs/cargo@")) return `cargo ${command} ${args}`;
  return typeof step.run === "string" ? step.run : "";
}

function commandsOf(workflow: Table, job: Table, step: Table, jobText: string): CiCommand[] {
  const script = scriptOf(step);
  const defaults = { ...table(workflow, "defaults", "run"), ...table(job, "defaults", "run"), ...step };
  let dir = String(defaults["working-directory"] ?? ".");
  if (CONTROL_FLOW.test(script) || dir.includes("$")) return [];
  const env = { ...table(workflow.env), ...table(job.env), ...table(step.env) };
  const commands: CiCommand[] = [];
  for (const words of script
    .replace(/\\\r?\n/g, " ")
    .split(/\r?\n/)
    .flatMap(plainCommands)) {
    const own: Table = words[0] === "export" && words.shift() ? env : { ...env };
    while (/^\w+=/.test(words[0] ?? "")) {
      const [name = "", ...value] = String(words.shift()).split("=");
      own[name] = value.join("=");
    }
    if (words[0] === "cd") dir = posix.join(dir, words[1] ?? ".");
    else if (words.length > 0)
      commands.push({ words, env: assignments(own), dir: posix.join(dir, ".").replace(/\/$/, ""), job: jobText });
  }
  return commands;
}

const assignments = (env: Table): string =>
  Object.entries(env)
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !RUNNER_ONLY.test(name) && !String(value).includes("${{"))
    .map(([name, value]) => `${name}=${shellLine([String(value ?? "")])} `)
    .join("");
