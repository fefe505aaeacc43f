import type { Soul } from "../../../base/settings/souls.ts";
import type { Variables } from "../../../base/settings/templates.ts";
import { bullets, clip, oneLine, paragraphs, pathsText, quoted } from "../../../base/text/text.ts";
import { promptFor } from "../../agents/prompt.ts";
import { CASE, PLAN, type ResultShape } from "../../agents/results.ts";
import type { Harness } from "../../harness/harness.ts";
import { cloneToRead } from "../../jobs/job.ts";
import type { Base } from "../../proof/context.ts";
import { openSession, type SessionEnd } from "../../sessions/session.ts";
import { soulFor, soulsFor } from "../../sessions/souls.ts";
import { tidySteps } from "../../sources/steps/plan.ts";
import { needsDebate } from "../../task/debate.ts";
import { isRetry } from "../../task/ladder.ts";
import { enterPhase, noteOnTask } from "../../task/store.ts";
import type { Plan, Task } from "../../task/task.ts";
import { taskCopy } from "../../task/task-folder.ts";
import type { BuildJournal } from "../journals.ts";
import { buildVariables, taskVariables } from "../task-brief.ts";
import { unmoved } from "../task-run.ts";
import { keyOf } from "./startable.ts";

const MAX_CASE_CHARS = 8000;
export const MAX_PLAN_CHARS = 16_000;
const MAX_ROUTINE = 8;

interface Debate {
  task: Task;
  base: Base;
  journal: BuildJournal;
}

export const failuresText = (task: Task): string =>
  task.failures.length > 0
    ? `Earlier attempts ended like this:\n\n${bullets(task.failures.map((cause) => oneLine(cause, 600)))}`
    : "";

/** One session in a read-only clone of its own, which goes when it ends. */
async function runDebateSession<T>(
  harness: Harness,
  { task, base, journal }: Debate,
  soul: Soul,
  result: ResultShape<T>,
  prompt: (variables: Variables<"director">) => string,
): Promise<SessionEnd<T>> {
  const { revision } = base.project;
  const session = openSession(harness, journal, keyOf(soul), {
    soul,
    task,
    result,
  });
  return (
    session.ended ??
    (await session.run({
      copy: cloneToRead(taskCopy(task.id, `${soul.role}-${soul.name}`), task.repo, revision),
      prompt: prompt({
        ...(await taskVariables(task, revision)),
        ...buildVariables(base, harness.settings.WORKER_TIMEOUT[task.size]),
        PATHS: pathsText(task.paths) || "not known yet",
        EARLIER: paragraphs(
          failuresText(task),
          task.failures.length > 0 &&
            task.plan &&
            `They worked from this:\n\n${quoted(task.plan.text, MAX_PLAN_CHARS)}`,
        ),
      }),
    }))
  );
}

/** The directors speak side by side, so that none anchors another. One that fails is left out. */
async function casesIn(harness: Harness, debate: Debate): Promise<{ by: string; text: string | null }[]> {
  const sessions = soulsFor(harness, "director", debate.task).map(async (soul) => {
    const end = await runDebateSession(harness, debate, soul, CASE, (own) =>
      promptFor(harness.settings, soul, "director", own),
    );
    return { by: soul.name, text: end.ok ? clip(end.result.case, MAX_CASE_CHARS) : null };
  });
  // All run to their end, so that one's wait does not waste the others.
  await Promise.allSettled(sessions);
  return Promise.all(sessions);
}

/** Null if every session fails, which does not cost the task its attempt. */
async function settle(harness: Harness, debate: Debate): Promise<Plan | null> {
  const { task } = debate;
  await enterPhase(harness, task, "debating");
  const cases = await casesIn(harness, debate);
  if (!unmoved(harness, task)) return null;

  await enterPhase(harness, task, "planning");
  const planner = soulFor(harness, "planner", { task });
  const argued = cases.map(({ by, text }) =>
    text ? `The case of ${by}:\n\n${quoted(text, MAX_CASE_CHARS)}` : `${by} made no case, so weigh that side yourself.`,
  );
  const end = await runDebateSession(harness, debate, planner, PLAN, (own) =>
    promptFor(harness.settings, planner, "planner", { ...own, CASES: paragraphs(...argued) || "No director spoke." }),
  );
  if (end.ok) {
    const next = tidySteps(end.result.next ?? []);
    const routine = (end.result.routine ?? []).slice(0, MAX_ROUTINE).map((part) => oneLine(part, 600));
    return {
      text: clip(end.result.plan, MAX_PLAN_CHARS),
      routine: routine.filter(Boolean),
      settled: true,
      ...(next.length > 0 && { next }),
    };
  }
  const unsettled = paragraphs(...cases.map(({ by, text }) => text && `${by}:\n\n${text}`));
  return unsettled ? { text: clip(unsettled, MAX_PLAN_CHARS), routine: [], settled: false } : null;
}

/** The plan that this attempt works from, if it has one. It stays on the task, for a retry and for the owner. */
export async function planFor(harness: Harness, debate: Debate): Promise<Plan | null> {
  const { task, journal } = debate;
  const standing = isRetry(task) ? task.plan : null;
  const plan = needsDebate(task) ? await journal.once("plan", () => settle(harness, debate)) : standing;
  if (plan || task.plan) await noteOnTask(harness, task, { note: "planned", plan });
  return plan;
}
