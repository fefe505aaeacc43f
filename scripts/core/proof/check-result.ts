import { errorLine } from "../../base/text/error-line.ts";
import { clip, count, tail } from "../../base/text/text.ts";
import { formatDuration } from "../../base/time/time.ts";
import type { TestReport } from "../ecosystems/reports/index.ts";
import type { Ran } from "../jobs/sandbox/sandbox.ts";
import type { Tools } from "../jobs/working-copy.ts";
import { briefCommand, type CheckStatus, isRed } from "../task/proof.ts";
import type { Role, Step } from "./recipe.ts";

/** How one step went. */
export interface CheckResult {
  key: string;
  command: string;
  role: Role;
  status: CheckStatus;
  /** Why it was skipped. `rights` is root, Docker or a token, which no installation would give. */
  lacked?: "tool" | "rights" | "network" | "setup" | "time" | "condition";
  /** The end of its output where it failed, or the reason that it was skipped. */
  detail: string;
  /** The end of its output, where only that says that it lacked a tool or a host. */
  ownDetail?: string;
  /** It failed to compile or to import, as opposed to running and failing. */
  broken: boolean;
  /** The files and the functions that it says it could not find. */
  missing: string[];
  refusedHosts: string[];
  tests: Omit<TestReport, "passed"> | null;
  /** The tests that passed, if it failed and its runner names every one. */
  passedNames?: string[];
  /** The failed tests that it told of, though it exited with 0. */
  swallowed?: string[];
  /** The suites whose tests it was seen to run. */
  suites: string[];
}

/** How a run of a recipe went. */
export interface ChecksResult {
  /** One for each step that has to pass, set-up included, in order. */
  results: CheckResult[];
  missingTools: (Tools["missing"][number] & { job: string })[];
  /** What set-up and the checks left in the base's clone, which is no part of any change. */
  products: string[];
}

export const notRun = (
  { key, command, role }: Pick<Step, "key" | "command" | "role">,
  lacked: CheckResult["lacked"],
  detail: string,
): CheckResult => ({
  key,
  command,
  role,
  status: "skipped",
  lacked,
  detail,
  broken: false,
  missing: [],
  refusedHosts: [],
  tests: null,
  suites: [],
});

export const testsRun = ({ tests }: CheckResult): number => (tests ? tests.counts.passed + tests.counts.failed : 0);

/** Set-up that went well, and a step that its own `if` passed over, are nothing to tell. */
export const worthTelling = (results: readonly CheckResult[]): CheckResult[] =>
  results.filter(
    ({ role, status, lacked }) =>
      lacked !== "condition" && (role !== "setup" || (status !== "passed" && lacked !== "setup" && lacked !== "time")),
  );

const DETAIL_CHARS = 3000;

export const refusal = (hosts: readonly string[]): string =>
  hosts.length > 0 ? `The sandbox refused ${hosts.join(", ")}.` : "";

/** Why a command failed: the end of its output, and what the sandbox saw. */
export function failureOf(ran: Ran, timeoutMs: number): string {
  const late = ran.ended === "timeout" ? `It did not finish in ${formatDuration(timeoutMs)} (CHECK_TIMEOUT).` : "";
  const output = Bun.stripANSI(ran.output).trim();
  const [end, error = ""] = [tail(output, DETAIL_CHARS), errorLine(output)];
  const text = [!end.includes(error) && clip(error, 500), end, late, refusal(ran.refusedHosts)]
    .filter(Boolean)
    .join("\n");
  return text || `It exited with status ${ran.exit} and printed nothing.`;
}

/** Best first: a timeout, the name of a failed test, a file that is not formatted, a finding at a line, and any error. */
const TELLING = [
  /^It (did not finish|was killed for|needs )/,
  /^(test \S+ \.\.\. FAILED|---- \S+ stdout|not ok \d+ - (?!should)|(--- )?FAIL: |FAILED \S+::|FAIL +\S+ > |\(fail\) |● \S)/,
  /^(Diff in |diff --git |Would reformat|\[warn\] )/,
  /^(\w*Error|error)\b.{12}/,
  /^\S+:\d+:\d+: .{12}/,
  /\b(error|fatal)\b.{12}/i,
];

/** The line of a failure's output that says most. */
export function gist(detail: string): string {
  const lines = detail
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /\p{L}/u.test(line));
  const telling = TELLING.map((pattern) => lines.find((line) => pattern.test(line))).find(Boolean);
  const line = (telling ?? lines.at(-1) ?? "")
    .replaceAll(/\/sandbox\/work\/src\/[^/\s]+\//g, "")
    // It may be published.
    .replaceAll(/\/home\/[^/\s]+\//g, "~/")
    .replace(/^---- (\S+) stdout.*/, "test $1 failed")
    .replace(/ # time=.*|:$/, "");
  return clip(line, 200);
}

/** How a base's checks went, for someone watching. */
export function tally(results: readonly CheckResult[]): string {
  if (results.length === 0) return "no checks were found";
  const others = results.filter(({ status }) => status !== "passed");
  const passed = results.length - others.length;
  return [
    `${count(passed, "check")} ${passed === 1 ? "passes" : "pass"}`,
    ...others.map(
      ({ command, status, detail }) =>
        `${briefCommand(command)} ${isRed(status) ? "already fails" : "is skipped"} (${gist(detail).replace(/^It (.*?)\.?$/, "it $1")})`,
    ),
  ].join("; ");
}
