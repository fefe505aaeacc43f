// A reviewer's probe holds the cases that, by the description, should not change. No prose has to be read to judge it:
// a difference is owned up to if the description's own probe shows the same one, and is otherwise a finding.
import { bullets, paragraphs } from "../../../base/text/text.ts";
import type { Harness } from "../../harness/harness.ts";
import type { Probed } from "../../task/proof.ts";
import type { Review } from "../../task/pull.ts";
import { casesChanged, casesText, exampleText } from "../../views/text/comparison-text.ts";
import { baseFor, baseOf } from "../base.ts";
import type { CrossCheck } from "../journals.ts";
import { runProbe } from "../run-probe.ts";
import type { ReviewContext } from "./reviewers.ts";

const MAX_EXAMPLES = 4;

async function run(harness: Harness, { repo, task, pull, main }: ReviewContext, script: string): Promise<CrossCheck> {
  const base = baseFor(task, await baseOf(harness, repo, main));
  if (!base.usable) return { script: null, probed: { is: "no-evidence", reason: "nothing can be run here" } };
  const { change } = task.pull;
  const known = change?.proof.comparison?.changed ? change.probe : undefined;
  return runProbe(harness, task, base, { gitDir: main.gitDir, sha: pull.head }, script, known);
}

/** What a probe holds against the change, if anything. */
function faultIn(probed: Probed): string | null {
  if (probed.is === "no-evidence")
    return probed.onlyOnHead ? `The reviewer's probe runs on the base, but ${probed.reason}` : null;
  const { comparison } = probed;
  if (comparison.changed === 0) return null;
  return paragraphs(
    `In the reviewer's probe, ${casesChanged(comparison)} in a way that the description's comparison does not show.`,
    bullets(comparison.rows.slice(0, MAX_EXAMPLES).map(exampleText)),
  );
}

/** Runs the probe that found something in the last review, and then the `given` one. Stops at the first to find anything. */
export async function crossCheck(
  harness: Harness,
  context: ReviewContext,
  given: string | undefined,
): Promise<CrossCheck[]> {
  const scripts = [context.task.pull.secondLook?.probe, given].flatMap((script) => script?.trim() || []);
  const checks: CrossCheck[] = [];
  for (const [at, script] of [...new Set(scripts)].entries()) {
    const check = await context.journal.once(["probe-*", at], () => run(harness, context, script));
    checks.push(check);
    if (faultIn(check.probed)) break;
  }
  return checks;
}

/** A review with what its probes found, which turns `merge` into `revise`. */
export function withCrossCheck(review: Review, checks: readonly CrossCheck[]): Review {
  for (const { script, probed } of checks) {
    const body = faultIn(probed);
    if (!body) continue;
    const overruled = review.verdict === "merge" && "It changes behaviour that its description does not own up to.";
    return {
      ...review,
      verdict: overruled ? "revise" : review.verdict,
      summary: paragraphs(overruled, review.summary),
      findings: [{ path: "", line: null, body }, ...review.findings],
      probe: script ?? undefined,
    };
  }
  return review;
}

/** A sentence on each probe that found nothing. */
export const crossCheckNotes = (checks: readonly CrossCheck[]): string[] =>
  checks
    .filter(({ probed }) => !faultIn(probed))
    .map(({ probed }) =>
      probed.is === "compared"
        ? `The reviewer's own probe found no unexpected difference in ${casesText(probed.comparison.cases)}.`
        : `The reviewer's own probe is no evidence: ${probed.reason}.`,
    );
