import { holdingPaths } from "../lib/crew/holding-paths.ts";
import { sideBySide } from "../lib/cycle/build/side-by-side.ts";
import { waitsForRelease } from "../lib/cycle/reconcile/candidate-standing.ts";
import { taskRun } from "../lib/cycle/task-run.ts";
import type { Idle, Report, Waiting } from "../lib/harness/act.ts";
import type { Harness } from "../lib/harness/harness.ts";
import { needsRework, placeOf, type Task } from "../lib/rules/task.ts";
import { isMissing } from "../lib/state/missing-repos.ts";
import { liveTasks } from "../lib/state/tasks.ts";

const fromOwner = (task: Task): number => Number(task.feedback.some(({ from }) => from === "owner"));

export async function find(harness: Harness): Promise<Waiting<Task[]> | Idle> {
  const wanted = liveTasks(harness).filter(
    (task) => needsRework(task) && (harness.asked || !isMissing(harness, task.repoId)),
  );
  const tasks = wanted.filter((task) => !waitsForRelease(harness, task)).sort((a, b) => fromOwner(b) - fromOwner(a));
  if (wanted.length === 0) return { idle: "no pull request has feedback, red CI or a conflict" };
  if (tasks.length === 0) return { idle: "what was left out of a release is reworked once that release has ended" };
  return {
    work: tasks,
    lines: tasks.map(
      (task) => `rework ${placeOf(task)} (${[...new Set(task.feedback.map(({ from }) => from))].join(", ")})`,
    ),
  };
}

export async function run(harness: Harness, tasks: Task[]): Promise<Report> {
  // Loaded here, since `find` runs at every tick of the work lane.
  const { reworkTask } = await import("../lib/cycle/rework/rework-task.ts");
  const pass = taskRun(harness);
  await sideBySide(harness, tasks, (task) =>
    pass.step(task, (fresh) => holdingPaths(harness, fresh, () => reworkTask(harness, fresh))),
  );
  return pass.report();
}
