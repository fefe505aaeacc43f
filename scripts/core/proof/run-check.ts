import type { CheckStatus } from "../../lib/rules/proof.ts";
import { isRed } from "../../lib/rules/proof.ts";
import { count } from "../../lib/rules/text.ts";
import { spoken } from "../../lib/rules/time.ts";
import type { Command, Ran } from "../../lib/sandbox/sandbox.ts";
import { sandboxFor } from "../jobs/working-copy.ts";
import type { ProofContext, WorkingCopy } from "./context.ts";
import type { Check } from "./plan.ts";

export interface CheckResult {
  command: string;
  status: CheckStatus;
  /** The end of its output where it failed, or the reason that it was skipped. */
  detail: string;
  /** It failed to compile or to import, as opposed to running and failing. */
  broken: boolean;
  refusedHosts: string[];
}

const DETAIL_CHARS = 3000;

const BROKEN = new RegExp(
  [
    /^error: could not compile|^error\[E\d+\]|\[(build|setup) failed\]/,
    /\b(ImportError|ModuleNotFoundError|IndentationError)\b|errors? during collection|AttributeError: module /,
    /ERR_MODULE_NOT_FOUND|Cannot find (module|package)|does not provide an export named|Export named .* not found/,
    /\bSyntaxError: (?!.*JSON)|\berror TS\d+|Test suite failed to run|(TypeError: |error: ')([\w$]+|\(0 ?, .*\)) is not a (function|constructor)/,
    /^\S+:\d+:\d+: (fatal )?error: |undefined reference to|No rule to make target/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const NOT_INSTALLED =
  /^error: (no such command: .*|.* is not installed.*)|^\S*python\S*: No module named \w+$|^make.*: \S+: (No such file or directory|Command not found)$/m;

/** Runs a shell command in the clone, with the registries but not GitHub unless told. */
export function runIn(
  context: ProofContext,
  copy: WorkingCopy,
  command: string,
  more: Partial<Command> = {},
): Promise<Ran> {
  return sandboxFor(context.sandbox, copy).run({
    ...copy,
    argv: ["sh", "-c", `exec 2>&1\n${withVenv(copy, command)}`],
    env: { ...copy.env, CI: "true", NO_COLOR: "1" },
    network: { registries: true },
    timeoutMs: context.checkTimeoutMs,
    ...more,
  });
}

/** Puts a Python package's own tools first, in whichever folder the command goes on to. */
const withVenv = (copy: WorkingCopy, command: string): string =>
  copy.env.PIP_CACHE_DIR ? `PATH=".venv/bin:$PWD/.venv/bin:$PATH"\n${command}` : command;

export const refusal = (hosts: readonly string[]): string =>
  hosts.length > 0 ? `The sandbox refused ${hosts.join(", ")}, which SANDBOX_HOSTS would allow.` : "";

/** Why a command failed: the end of its output, and what the sandbox saw. */
export function failureOf(context: ProofContext, ran: Ran): string {
  const late = ran.ended === "timeout" ? `It did not finish in ${spoken(context.checkTimeoutMs)} (CHECK_TIMEOUT).` : "";
  const text = [Bun.stripANSI(ran.output).trim().slice(-DETAIL_CHARS), late, refusal(ran.refusedHosts)]
    .filter(Boolean)
    .join("\n");
  return text || `It exited with status ${ran.exit} and printed nothing.`;
}

export async function runCheck(
  context: ProofContext,
  copy: WorkingCopy,
  { command, missing }: Check,
  onLine?: (line: string) => void,
): Promise<CheckResult> {
  const passed: CheckResult = { command, status: "passed", detail: "", broken: false, refusedHosts: [] };
  if (missing) return { ...passed, status: "skipped", detail: `${missing} is not installed` };
  context.progress(`${copy.cwd.replace("src/", "")}: ${command}`);
  let broken = false;
  const ran = await runIn(context, copy, command, {
    onLine: (line) => {
      onLine?.(line);
      broken ||= BROKEN.test(Bun.stripANSI(line.slice(0, 1000)));
    },
  });
  if (ran.exit === 0) return passed;
  const absent =
    ran.exit === 127
      ? (/.*not found.*/.exec(ran.output)?.[0] ?? "exit status 127")
      : NOT_INSTALLED.exec(ran.output)?.[0];
  if (absent && ran.ended === "exited")
    return { ...passed, status: "skipped", detail: `its tool is not installed (${absent.trim().slice(0, 200)})` };
  const status = ran.ended === "timeout" ? "timeout" : "failed";
  return { command, status, detail: failureOf(context, ran), broken, refusedHosts: ran.refusedHosts };
}

export async function runChecks(
  context: ProofContext,
  copy: WorkingCopy,
  checks: readonly Check[],
): Promise<CheckResult[]> {
  const verdicts: CheckResult[] = [];
  for (const check of checks) verdicts.push(await runCheck(context, copy, check));
  return verdicts;
}

/** Best first: a timeout, the name of a failed test, a file that is not formatted, and any error. */
const TELLING = [
  /^It (did not finish|was killed for)/,
  /^(test \S+ \.\.\. FAILED|---- \S+ stdout|not ok \d+ - (?!should)|--- FAIL: |FAILED \S+::|FAIL +\S+ > |\(fail\) |● \S)/,
  /^(Diff in |Would reformat|\[warn\] )/,
  /^(\w*Error|error)\b.{12}/,
  /\b(error|fatal)\b.{12}/i,
];

/** The line of a failure's output that says most. */
export function gist(detail: string): string {
  const lines = detail
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /\p{L}/u.test(line));
  const telling = TELLING.map((pattern) => lines.find((line) => pattern.test(line))).find(Boolean);
  return (telling ?? lines.at(-1) ?? "")
    .replaceAll(/\/sandbox\/work\/src\/[^/\s]+\//g, "")
    .replace(/^---- (\S+) stdout.*/, "test $1 failed")
    .replace(/ # time=.*|:$/, "")
    .slice(0, 200);
}

/** How a base's checks went, for someone watching. */
export function tally(verdicts: readonly CheckResult[]): string {
  if (verdicts.length === 0) return "no checks were found";
  const others = verdicts.filter(({ status }) => status !== "passed");
  const passed = verdicts.length - others.length;
  return [
    `${count(passed, "check")} ${passed === 1 ? "passes" : "pass"}`,
    ...others.map(
      ({ command, status, detail }) => `${command} ${isRed(status) ? "already fails" : "is skipped"} (${gist(detail)})`,
    ),
  ].join("; ");
}
