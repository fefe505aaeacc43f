import { posix } from "node:path";
import { oneLine } from "../../base/text/text.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { readJUnit, type TestReport, testReader, UNFINISHED } from "../ecosystems/reports/index.ts";
import { outputTail } from "../jobs/sandbox/output.ts";
import type { Ran } from "../jobs/sandbox/sandbox.ts";
import { serviceFailure } from "../jobs/service-scripts.ts";
import { type CheckResult, failureOf, notRun, testsRun } from "./check-result.ts";
import { NOT_RUN } from "./hosted-runner.ts";
import type { Step, Suite } from "./recipe.ts";
import { suiteWatcher } from "./suites.ts";

const BROKEN = [
  ...ECOSYSTEMS.map(({ didNotBuild }) => didNotBuild),
  // C, Java and Ruby.
  /^\S+:\d+:\d+: (fatal )?error: |undefined reference to|COMPILATION ERROR|cannot load such file/,
];
/** How a runner of the repository's own making tells of a failed test. */
const SAYS_FAILED = /^(?!.*(\b0 FAIL|FAIL\w*:? +0\b))(\W*FAIL(ED)?\b|\s*not ok\b(?!.*# *TODO)|.*(\W\W|:)FAIL(ED)?\W*$)/;
const MAX_SWALLOWED = 200;
const NO_FILE = /ENOENT|FileNotFound|NoSuchFile|no such file/i;
const NO_NAME =
  /([\w$]+)\)? is not (?:a function|a constructor|defined)|(?:NameError: name|has no attribute|undefined method) ['`](\w+)/;
/** How programs tell of a proxy that could not connect, or of having no network at all. */
const NO_NETWORK =
  /\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|E502|fetch failed)\b|(proxy|tunnel|CONNECT)\b.{0,60}\b502\b|(502|":) Bad Gateway|Could not resolve host|failure in name resolution|Network is unreachable|dial tcp|UnknownHost|Failed to (download|fetch)|ProxyError/i;
const REFUSED = /\bE?403\b|Forbidden/;
/** A program that ignores the proxy is refused nothing, but names the host that it could not look up. */
const LOOKED_UP = /getaddrinfo (?:ENOTFOUND|EAI_AGAIN) ([a-z\d][a-z\d.-]{0,99}\.[a-z]+)/;

const ADDRESSED = /(?:https?:\/\/(?:[^\s/@]*@)?|resolve host: )([a-z\d][a-z\d.-]{0,99}\.[a-z]+)/;

export const didNotBuild = (line: string): boolean => BROKEN.some((pattern) => pattern.test(line));
export const lackedNetwork = (line: string): boolean => NO_NETWORK.test(line);

/** Reads one step's output as it comes, and says in the end how the step went. */
export function outputReader(
  step: Step,
  suites: readonly Suite[],
  clone: string,
): {
  read(line: string): void;
  readReport(xml: string): void;
  result(ran: Ran, timeoutMs: number): CheckResult;
} {
  const [tail, tests, watcher] = [outputTail(), testReader(), suiteWatcher(step, suites, clone)];
  const [missing, lookedUp, reports] = [new Set<string>(), new Set<string>(), [] as TestReport[]];
  const saidFailed: string[] = [];
  let unreached: string | undefined;
  let [broken, offline, barred] = [false, false, ""];

  function read(raw: string): void {
    tail.write(Buffer.from(`${raw}\n`));
    const line = Bun.stripANSI(raw.slice(0, 2000));
    if (line.startsWith(NOT_RUN)) barred = line.slice(NOT_RUN.length);
    if (lackedNetwork(line)) {
      offline = true;
      unreached ??= ADDRESSED.exec(line)?.[1];
    }
    const host = LOOKED_UP.exec(line)?.[1];
    if (host && lookedUp.size < 10) lookedUp.add(host);
    if (NO_FILE.test(line) && missing.size < 50)
      for (const path of line.match(/[\w./-]*[./][\w.-]*\w/g) ?? []) missing.add(posix.basename(path));
    if (step.role === "setup") return;
    broken ||= didNotBuild(line);
    const name = NO_NAME.exec(line)?.slice(1).find(Boolean);
    if (name && missing.size < 50) missing.add(name);
    if (saidFailed.length < MAX_SWALLOWED && SAYS_FAILED.test(line)) saidFailed.push(oneLine(line, 200));
    tests.read(line);
    watcher.read(line);
  }

  /** A runner that writes JUnit XML mostly prints its totals too, so only the fuller of the two counts. */
  function report(): TestReport | null {
    const sum = (kind: keyof TestReport["counts"]): number =>
      reports.reduce((total, { counts }) => total + counts[kind], 0);
    const counts = { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") };
    const printed = tests.report();
    if (
      reports.length === 0 ||
      (printed && printed.counts.passed + printed.counts.failed > counts.passed + counts.failed)
    )
      return printed;
    return { counts, passed: reports.flatMap(({ passed }) => passed), failed: reports.flatMap(({ failed }) => failed) };
  }

  function result(given: Ran, timeoutMs: number): CheckResult {
    const noService = serviceFailure(given);
    if (noService) return notRun(step, "tool", noService);
    const seen = report();
    const green = given.exit === 0;
    const refusedHosts = green ? [] : [...new Set([...given.refusedHosts, ...lookedUp])];
    const output = tail.text() ? tail.text() + (given.overMemory ?? "") : given.output;
    const detail = green ? "" : failureOf({ ...given, output, refusedHosts }, timeoutMs);
    const done: CheckResult = {
      key: step.key,
      command: step.command,
      role: step.role,
      status: green ? "passed" : given.ended === "timeout" ? "timeout" : "failed",
      detail,
      broken: broken && !green,
      missing: green ? [] : [...missing],
      refusedHosts,
      tests: seen && { counts: seen.counts, failed: seen.failed },
      ...(!green && seen && seen.passed.length >= seen.counts.passed && { passedNames: seen.passed }),
      ...(green && step.role === "test" && { swallowed: seen?.failed ?? saidFailed }),
      suites: given.ended === "timeout" ? [] : watcher.ran(green, seen),
    };
    const brokeOff = seen?.failed.filter((name) => name.endsWith(UNFINISHED)).length ?? 0;
    if (done.status !== "failed" || testsRun(done) > brokeOff) return done;
    if (barred) return notRun(step, "rights", barred);
    const absent =
      given.exit === 127
        ? (/.*not found.*/.exec(output)?.[0] ?? "exit status 127")
        : ECOSYSTEMS.map(({ commands }) => commands.notInstalled?.exec(output)?.[0]).find(Boolean);
    const guessed = step.role !== "setup" && refusedHosts.length === 0 && { ownDetail: detail };
    if (absent) {
      const said = absent.trim().replace(/^\S*script: (line )?\d+: /, "");
      return { ...notRun(step, "tool", `its tool is not installed (${oneLine(said)})`), ...guessed };
    }
    const named = refusedHosts.filter((host) => offline || REFUSED.test(output) || output.includes(host));
    if (named.length === 0 && !offline) return done;
    const cause =
      named.length > 0
        ? `It needs ${named.join(", ")}, which the sandbox refused.`
        : `It needs ${unreached ? `${unreached}, which` : "a host that"} could not be reached.`;
    return { ...notRun(step, "network", `${cause}\n${detail}`), refusedHosts, ...guessed };
  }

  return { read, result, readReport: (xml) => void reports.push(...[readJUnit(xml) ?? []].flat()) };
}
