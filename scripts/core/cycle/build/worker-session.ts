import type { Revision } from "../../../base/git/revision.ts";
import type { Soul } from "../../../base/settings/souls.ts";
import { Work } from "../../agents/results.ts";
import type { Harness } from "../../harness/harness.ts";
import type { CopyOnBase } from "../../jobs/job.ts";
import { runJob } from "../../jobs/run-job.ts";
import type { Base } from "../../proof/context.ts";
import { type OpenSession, openSession, type SessionEnd, type SessionSpec } from "../../sessions/session.ts";
import { keepNoticed } from "../../sources/backlog/noticed.ts";
import { enterPhase } from "../../task/store.ts";
import type { Task } from "../../task/task.ts";
import { taskCopy } from "../../task/task-folder.ts";
import { workerHooks } from "../hooks.ts";
import type { WorkJournal } from "../journals.ts";

/** Who works on which task, and on what base. */
export interface Assignment {
  task: Task;
  base: Base;
  soul: Soul;
  journal: WorkJournal;
}

/** A task has one copy for its workers, which lasts from one session to the next. */
export const workersCopy = (task: Task, base: Base, revision: Revision = base.project.revision): CopyOnBase => ({
  name: taskCopy(task.id, "work"),
  base,
  revision,
  forChange: true,
});

export async function layOutForWorker(harness: Harness, task: Task, copy: CopyOnBase): Promise<void> {
  await enterPhase(harness, task, "preparing");
  await runJob(harness, { is: "lay-out", copy });
}

/** `openSession` for a worker, inside the features' hooks. The caller lays out its copy. */
export async function openWorkerSession(
  harness: Harness,
  { task, base, soul, journal }: Assignment,
  key: "worker" | "repair",
  spec: Pick<SessionSpec<Work>, "timeoutMs" | "subagents">,
): Promise<OpenSession<Work>> {
  const hooks = workerHooks.all();
  const run = { harness, task, soul, journal, key };
  const schema = Work.extend(Object.fromEntries(hooks.flatMap(({ resultFields }) => Object.entries(resultFields))));
  const result = { asked: schema, read: schema.pipe(Work.loose()) };
  const sections = (): Promise<string[]> => Promise.all(hooks.map((hook) => hook.before(run)));
  const session = openSession(harness, journal, key, { ...spec, task, soul, role: "worker", result, sections });
  async function afterHooks(end: SessionEnd<Work>): Promise<SessionEnd<Work>> {
    for (const hook of hooks) await hook.after(run, end.ok ? end.result : null);
    const { revision, overrides } = base.project;
    if (end.ok)
      await keepNoticed(
        harness,
        { task, by: "worker", key, base: revision, protect: overrides.protect },
        end.result.noticed,
      );
    return end;
  }
  return {
    ended: session.ended && (await afterHooks(session.ended)),
    async run(input) {
      await enterPhase(harness, task, key === "repair" ? "repairing" : task.pull ? "reworking" : "building");
      return afterHooks(await session.run({ ...input, laidOut: true }));
    },
  };
}
