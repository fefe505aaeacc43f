import { messageOf, Problem, type ProblemCode, Wait } from "../../base/problem.ts";
import { dropJournal } from "../../base/state/journal.ts";
import { oneLine } from "../../base/text/text.ts";
import { MINUTE } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import type { Report } from "../schedule/act.ts";
import type { Remains } from "../task/attempt.ts";
import { MAX_ATTEMPTS } from "../task/ladder.ts";
import { blockForOwner, failAttempt, findTask, moveTask, noteOnTask } from "../task/store.ts";
import { isUnbuilt, needsRework, type Task } from "../task/task.ts";
import { requireFreeDisk } from "../upkeep/low-disk.ts";
import { tellsOfFullDisk } from "../upkeep/machine.ts";
import { refusedHostsLine } from "../views/text/proof-text.ts";
import { afterTaskStep } from "./hooks.ts";
import { isFailure, lineFor, outcomeText, type TaskOutcome } from "./outcome.ts";

/** Trouble that would meet every task alike. */
const SHARED: ProblemCode[] = ["forge-login", "forge-outage", "forge-permission", "sandbox", "state"];

export const isNobodysFault = (error: unknown): boolean =>
  error instanceof Wait ||
  (error instanceof Problem && SHARED.includes(error.code)) ||
  tellsOfFullDisk(messageOf(error));

export async function failed(
  harness: Harness,
  task: Task,
  cause: string,
  how?: Remains | "rebuff",
): Promise<TaskOutcome> {
  const brief = oneLine(cause, 600);
  const after = await failAttempt(harness, task, brief, how);
  return { is: "failed", cause: brief, blocked: after?.blocked?.kind === "human" };
}

/**
 * Runs one step of a task, so that whatever goes wrong with it stays with it. The start is counted beforehand, which
 * bounds even a step that kills the process. Only trouble that is nobody's fault is thrown on.
 */
async function attempt(
  harness: Harness,
  found: Task,
  work: (task: Task) => Promise<TaskOutcome>,
): Promise<TaskOutcome> {
  requireFreeDisk(harness);
  if (found.unfinished >= MAX_ATTEMPTS) {
    const reason = `heartbeat was killed ${found.unfinished} times while it worked on this. The machine may be short of memory.`;
    await blockForOwner(harness, found, reason);
    dropJournal(harness, found.id);
    return { is: "crashed", reason };
  }
  const phase = isUnbuilt(found) || needsRework(found) ? "preparing" : "reviewing";
  const task = await noteOnTask(harness, found, { note: "step-began", phase });
  try {
    return await work(task);
  } catch (error) {
    const rebuffed = task.pull && error instanceof Problem && error.code === "forge-refused";
    if (!isNobodysFault(error)) return await failed(harness, task, messageOf(error), rebuffed ? "rebuff" : undefined);
    await moveTask(harness, task, { type: "postpone" }, `Waits: ${messageOf(error)}`);
    throw error;
  } finally {
    const after = await noteOnTask(harness, task, { note: "step-ended" });
    if (after.step !== task.step) dropJournal(harness, task.id);
  }
}

/** The task as it stands now, if it has not moved on since it was found. */
export function unmoved(harness: Harness, found: Task): Task | null {
  const task = findTask(harness, found.id);
  return task?.step === found.step ? task : null;
}

/** One act's pass over its tasks, which gathers a line for each. */
export interface TaskRun {
  /** Does nothing if the task has moved on. A Wait is noted, and other tasks may still get through. */
  step(task: Task, work: (task: Task) => Promise<TaskOutcome>): Promise<void>;
  say(task: Task, text: string): void;
  report(): Report;
}

export function taskRun(harness: Harness): TaskRun {
  const lines: string[] = [];
  const outcomes: TaskOutcome[] = [];
  const waits: Wait[] = [];
  const say = (task: Task, text: string): void => {
    const now = findTask(harness, task.id) ?? task;
    const hosts = refusedHostsLine(now.refusedHosts.filter((host) => !task.refusedHosts.includes(host)));
    lines.push(lineFor(now, hosts ? `${text}\n  ${hosts}` : text));
  };
  return {
    say,
    async step(found, work) {
      const task = unmoved(harness, found);
      if (!task) return;
      try {
        const outcome = await attempt(harness, task, work);
        outcomes.push(outcome);
        say(task, outcomeText(outcome));
      } catch (error) {
        if (!(error instanceof Wait)) throw error;
        waits.push(error);
      }
      for (const hook of afterTaskStep.all()) await hook(harness);
    },
    report() {
      const retry = outcomes.some(isFailure) ? [harness.clock.now() + 5 * MINUTE] : [];
      const times = [...retry, ...waits.map((wait) => wait.until)];
      const [wait] = waits;
      return {
        lines:
          wait && (wait.broken || lines.length > 0 || harness.asked)
            ? [...lines, `The rest waits: ${wait.message}`]
            : lines,
        failed: waits.some(({ broken }) => broken) || (outcomes.length > 0 && outcomes.every(isFailure)),
        lookAgainAt: times.length > 0 ? Math.min(...times) : undefined,
      };
    },
  };
}
