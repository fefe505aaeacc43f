import { forkPoint } from "../../base/git/diff.ts";
import type { Revision } from "../../base/git/revision.ts";
import { code } from "../../base/text/text.ts";
import { formatDuration, MINUTE } from "../../base/time/time.ts";
import { MAX_LINE_BYTES } from "../jobs/sandbox/output.ts";
import { shellWord } from "../jobs/shell.ts";
import { briefCommand, type Difference, type Probed } from "../task/proof.ts";
import {
  type Cases,
  compareCases,
  disagreements,
  isLastInDoubt,
  type Printed,
  readPrinted,
  soleResult,
  unstableIn,
} from "./cases.ts";
import { gist } from "./check-result.ts";
import type { Base, ProofContext } from "./context.ts";
import { forAgents, layOut, setUp, withScratch } from "./lay-out.ts";
import { runIn, withInstalled } from "./run-command.ts";

const MAX_RUN_MS = 10 * MINUTE;
const MAX_LINES = 200_000;
const MAX_OUTPUT_MB = 16;
/** A result with few values often repeats by chance. So once any case varies, this many runs in a row have to find no other. */
const QUIET_RUNS = 4;
const MAX_BASE_RUNS = 10;

interface Failure {
  /** A few words that "on the base" can follow. */
  failure: string;
  said?: string;
  /** The probe did not get its chance, which says nothing against the commit. */
  hindered?: boolean;
}

/** The script is kept out of the clone, and its own `#!` line is obeyed. The seed fixes the order of Python's sets. */
const commandFor = (script: string): string =>
  `probe=$(mktemp) && printf '%s\\n' ${shellWord(script)} >"$probe" && chmod +x "$probe" &&
PYTHONHASHSEED=0 ${script.startsWith("#!") ? "" : "sh "}"$probe" </dev/null`;

/** One run, in a fresh checkout that is set up as the copy was in which the probe was written. */
function runOn(
  context: ProofContext,
  base: Base,
  revision: Revision,
  script: string,
  deadline: number,
): Promise<Printed | Failure> {
  return withScratch(context, base.project, async (folder) => {
    const copy = await layOut(context, forAgents(base), revision, folder);
    const unready = await setUp(context, forAgents(base), copy);
    if (unready?.whole) return { failure: `its set-up, ${code(briefCommand(unready.command))}, fails`, hindered: true };
    const allowed = Math.min(MAX_RUN_MS, context.checkTimeoutMs);
    const timeoutMs = Math.min(allowed, deadline - performance.now());
    if (timeoutMs <= 0) return { failure: "there was no time left to run it", hindered: true };

    const lines: string[] = [];
    const flood = new AbortController();
    let size = 0;
    const ran = await runIn(context, copy, "", {
      // Standard error stays apart, since it holds no cases.
      argv: ["sh", "-c", withInstalled(commandFor(script))],
      network: { registries: false, services: true },
      timeoutMs,
      signal: flood.signal,
      onLine(line) {
        size += line.length;
        if (lines.length < MAX_LINES && size <= MAX_OUTPUT_MB * 2 ** 20) lines.push(line);
        else flood.abort(`over ${MAX_LINES.toLocaleString("en")} lines or ${MAX_OUTPUT_MB} MB`);
      },
      onLongLine: () => flood.abort(`a line of over ${MAX_LINE_BYTES / 2 ** 20} MB`),
    });
    if (flood.signal.aborted) return { failure: `it prints ${flood.signal.reason}` };
    if (ran.ended === "timeout")
      return { failure: `it does not finish in ${formatDuration(timeoutMs)}`, hindered: timeoutMs < allowed };
    return ran.exit === 0 ? readPrinted(lines) : { failure: "it fails", said: gist(ran.output) };
  });
}

const noEvidence = (reason: string): Probed & { is: "no-evidence" } => ({ is: "no-evidence", reason });

const failedOn = (side: string, { failure, said }: Failure): Probed & { is: "no-evidence" } =>
  noEvidence(`${failure} ${side}${said ? `: ${code(said)}` : ""}`);

const failedOnHead = (side: string, failure: Failure): Probed => ({
  ...failedOn(side, failure),
  ...(!failure.hindered && { onlyOnHead: true }),
});

/** The inputs whose results vary on the base, which `runBase` runs again for as long as a difference may be chance. */
export async function findUnstable(
  before: Cases,
  after: Cases,
  runBase: () => Promise<{ cases: Cases } | Failure>,
): Promise<{ unstable: Set<string>; inputsVary: boolean } | Failure> {
  const differing = new Set(disagreements(before, after));
  const unstable = new Set<string>();
  let [inputsVary, wanted] = [false, 2];
  for (let runs = 2; runs <= wanted && !differing.isSubsetOf(unstable); runs++) {
    if (wanted > MAX_BASE_RUNS) return { failure: "its results vary by chance, in more cases with each new run" };
    const again = await runBase();
    if ("failure" in again) return { ...again, failure: `${again.failure} in a later run` };
    for (const input of unstableIn(before, again.cases, after)) {
      if (!unstable.has(input) && (before.has(input) || after.has(input))) wanted = runs + QUIET_RUNS;
      inputsVary ||= before.has(input) !== again.cases.has(input);
      unstable.add(input);
    }
  }
  return { unstable, inputsVary };
}

/**
 * Runs a probe where a change left the default branch and on its head, and compares the cases that they print.
 * A difference that the `known` probe shows too, with the same input and results, does not count as changed.
 */
export async function probe(
  context: ProofContext,
  base: Base,
  head: Revision,
  script: string,
  known?: string,
): Promise<Probed> {
  const fork = await forkPoint(base.project.revision, head);
  const deadline = performance.now() + context.proofTimeoutMs;
  const run = (revision: Revision, text = script): Promise<Printed | Failure> =>
    runOn(context, base, revision, text, deadline);
  context.progress(`${base.project.name}: comparing before and after`);

  const before = await run(fork);
  if ("failure" in before) return failedOn("on the base", before);
  const after = await run(head);
  if ("failure" in after) return failedOnHead("with the change", after);

  // The base's runs stand either side of the head's, so that what follows the clock is seen to be unstable.
  const varying = await findUnstable(before.cases, after.cases, () => run(fork));
  if ("failure" in varying) return failedOn("on the base", varying);
  const { unstable, inputsVary } = varying;

  // Where the inputs themselves vary, one that only the head printed counts only if the head prints it again.
  const onlyOnHead = [...after.cases.keys()].filter((input) => !before.cases.has(input));
  if (onlyOnHead.length > 0 && inputsVary) {
    const afterAgain = await run(head);
    if ("failure" in afterAgain) return failedOnHead("in a second run with the change", afterAgain);
    for (const input of onlyOnHead) if (!afterAgain.cases.has(input)) unstable.add(input);
  }

  let comparison = compareCases(before.cases, after.cases, unstable);
  if (known && comparison.changed > 0) {
    const [was, is] = [await run(fork, known), await run(head, known)];
    const isKnown = ({ input, before, after }: Difference): boolean =>
      "cases" in was &&
      "cases" in is &&
      (was.cases.get(input) ?? null) === before &&
      (is.cases.get(input) ?? null) === after;
    comparison = compareCases(before.cases, after.cases, unstable, isKnown);
  }
  if (isLastInDoubt(before, after, unstable))
    comparison = { ...comparison, cases: comparison.cases - 1, lastInDoubt: true };
  const sole = soleResult(before.cases, after.cases, unstable);
  if (comparison.cases > 0 && sole === undefined) return { is: "compared", comparison };
  if (comparison.unreadable)
    return noEvidence("its cases hold U+FFFD, which may stand for any bytes that are not UTF-8");
  if (comparison.lastInDoubt && sole === undefined)
    return noEvidence("what it prints after its only stable case differs, and may be part of that result or not");
  if (sole !== undefined) {
    const result = sole.trim() ? code(sole) : "an empty result";
    return noEvidence(`every stable case gives ${result} before and after, so it may never reach the code`);
  }
  return noEvidence(
    unstable.size > 0
      ? "it has no stable case, since each varies between runs on the base"
      : `it prints no case, which is a line of ${code("input<TAB>result")}`,
  );
}
