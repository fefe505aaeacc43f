import { type Taken, takeChange } from "../../../base/git/take-change.ts";
import { clip, fenced, oneLine, paragraphs, quoted } from "../../../base/text/text.ts";
import { MINUTE } from "../../../base/time/time.ts";
import { promptFor } from "../../agents/prompt.ts";
import type { Work } from "../../agents/results.ts";
import type { Harness } from "../../harness/harness.ts";
import { runJob } from "../../jobs/run-job.ts";
import type { Base } from "../../proof/context.ts";
import type { SessionEnd } from "../../sessions/session.ts";
import { brokenChecks, type Remains } from "../../task/attempt.ts";
import { enterPhase, noteOnTask } from "../../task/store.ts";
import type { Task } from "../../task/task.ts";
import { taskFolder } from "../../task/task-folder.ts";
import { proofFailure } from "../../views/text/proof-text.ts";
import type { Assessed, Assessment } from "../journals.ts";
import { buildVariables, experimentsText, taskVariables } from "../task-brief.ts";
import { assess, type Claim } from "./assess.ts";
import { type Assignment, openWorkerSession, workersCopy } from "./worker-session.ts";

export type Worked =
  | { outcome: "failed"; cause: string; remains?: Remains }
  | { outcome: "declined" | "answered"; result: Work }
  | ({ outcome: "proved"; result: Work } & Assessed);

export const scratchOf = (harness: Harness, task: Task): string => taskFolder(harness, task.id, "change.git");

/** Brings what is in the workers' copy into the task's scratch repository. */
export async function takeWork(harness: Harness, task: Task, base: Base): Promise<Taken> {
  const change = await runJob(harness, { is: "change", copy: workersCopy(task, base) });
  return takeChange(change, base.project.revision, scratchOf(harness, task));
}

type Experiments = Pick<Claim, "kind" | "probe" | "fault">;

/** The kind, the probe and the fault that a result gives. Where it gives none, the `earlier` one stands. */
export const experimentsIn = ({ kind, probe, fault }: Work, earlier: Experiments = {}): Experiments => ({
  kind: kind ?? earlier.kind,
  probe: probe?.trim() ? probe : earlier.probe,
  fault: fault?.trim() ? fault : earlier.fault,
});

/** A probe that has caught a refactor out is not swapped for one that looks elsewhere, while the task keeps failing. */
const heldProbe = ({ attempts = [], failures }: Task): string | undefined =>
  failures.length > 0 ? attempts.slice(-failures.length).findLast(({ probe }) => probe)?.probe : undefined;

/** One that merely fails with the change may be replaced, since it may call a helper that was rightly renamed. */
function caughtBy(assessment: Assessment): string | undefined {
  const change = assessment.refused === null ? assessment.change : null;
  return change?.proof.outcome === "failed" && change.proof.comparison ? change.probe : undefined;
}

export function heldProbeText(task: Task): string | undefined {
  const probe = heldProbe(task);
  return (
    probe &&
    `This probe found a difference in an earlier attempt, and will be run in place of any other:\n\n${fenced(probe, "sh")}`
  );
}

async function assessCopy(harness: Harness, { task, base }: Assignment, claim: Claim): Promise<Assessment> {
  await enterPhase(harness, task, "proving");
  const taken = await takeWork(harness, task, base);
  const assessment = taken.taken ? await assess(harness, task, base, taken.revision, claim) : { refused: taken.cause };
  const hosts = assessment.refused === null ? assessment.change.proof.refusedHosts : [];
  if (hosts.length > 0) await noteOnTask(harness, task, { note: "hosts-refused", hosts });
  return assessment;
}

const MOST_KEPT = { checks: 5, paths: 50, summary: 16_000 };

/** What the owner can read of a change that did not get through. */
function remainsOf({ title, summary }: Claim, assessment: Assessment, held: string | undefined): Remains {
  const change = assessment.refused === null ? assessment.change : null;
  const paths = change?.paths.slice(0, MOST_KEPT.paths) ?? [];
  const failing = (change ? brokenChecks(change.proof) : [])
    .slice(0, MOST_KEPT.checks)
    .map(({ command, newlyFailing = [], detail }) => ({ command, tests: newlyFailing, output: detail }));
  return {
    tried: { title: oneLine(title), summary: clip(summary, MOST_KEPT.summary), paths },
    failing,
    ...(held && { probe: held }),
  };
}

/**
 * The guards and the proof, after a worker's `first` session. A failed proof goes back to the worker once, with the
 * time it has left. `claimOf` reads from a result what is said of the change.
 */
export async function proveWork(
  harness: Harness,
  assignment: Assignment,
  first: SessionEnd<Work>,
  claimOf: (result: Work) => Claim,
): Promise<Worked> {
  const { task, base, soul, journal } = assignment;
  const allowed = harness.settings.WORKER_TIMEOUT[task.size];
  if (!first.ok) return { outcome: "failed", cause: first.cause };
  let result = first.result;
  if (result.status !== "done") return { outcome: result.status, result };
  let held = heldProbe(task);
  const assessResult = (): Promise<Assessment> =>
    assessCopy(harness, assignment, { ...claimOf(result), ...(held && { probe: held }) });
  let assessment = await journal.once("assessment", assessResult);
  held ??= caughtBy(assessment);

  const left = allowed - first.ms;
  if (
    assessment.refused === null &&
    assessment.change.proof.outcome === "failed" &&
    left >= Math.min(MINUTE, allowed / 4)
  ) {
    const { change, sha } = assessment;
    const repair = await openWorkerSession(harness, assignment, "repair", { timeoutMs: left });
    const second =
      repair.ended ??
      (await repair.run({
        copy: workersCopy(task, base, { gitDir: scratchOf(harness, task), sha }),
        prompt: promptFor(harness.settings, soul, "repair", {
          ...(await taskVariables(task, base.project.revision)),
          ...buildVariables(base, left),
          SUMMARY: quoted(`${change.title}\n\n${change.summary}\n\nTests: ${change.tests.join(", ") || "none"}`),
          FAILURE: paragraphs(proofFailure(change.proof), experimentsText(change)),
        }),
      }));
    if (!second.ok)
      return {
        outcome: "failed",
        cause: `the proof failed (${change.proof.cause}), and so did the repair: ${second.cause}`,
        remains: remainsOf(change, assessment, held),
      };
    if (second.result.status !== "done") return { outcome: "declined", result: { ...second.result, reply: null } };
    const { title, summary, tests, completes, next } = second.result;
    result = {
      ...result,
      title: title || result.title,
      summary: summary || result.summary,
      tests: tests.length > 0 ? tests : result.tests,
      // A repair may cut the change down, and its issue then has to stay open.
      completes: completes === false || next?.length ? false : result.completes,
      ...experimentsIn(second.result, claimOf(result)),
    };
    assessment = await journal.once("second-assessment", assessResult);
  }

  const remains = remainsOf(claimOf(result), assessment, held ?? caughtBy(assessment));
  if (assessment.refused !== null) return { outcome: "failed", cause: assessment.refused, remains };
  const { proof } = assessment.change;
  if (proof.outcome === "failed") return { outcome: "failed", cause: `the proof failed: ${proof.cause}`, remains };
  return { ...assessment, outcome: "proved", result };
}
