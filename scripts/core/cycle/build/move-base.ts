import { removeFolder } from "../../../base/files/folders.ts";
import { isAncestor } from "../../../base/git/git.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { dropJournal } from "../../../base/state/journal.ts";
import { StaleBase } from "../../forges/commit-parts.ts";
import type { Harness } from "../../harness/harness.ts";
import { headOf, type OrgRepo } from "../../org/org.ts";
import { noteOnTask } from "../../task/store.ts";
import type { Task } from "../../task/task.ts";
import { taskFolder } from "../../task/task-folder.ts";
import { baseFor, baseOf } from "../base.ts";
import type { Assessed, BuildJournal, Made } from "../journals.ts";
import { carryOver, isWhole } from "../rework/carry-over.ts";
import { assess } from "./assess.ts";
import { scratchOf } from "./work.ts";

// A change is moved before it is published if a force push has taken its base out of the default branch, since
// publishing would bring that back, or if the forge refuses that base as stale.

/** The change on the default branch as that is now, and proved again. Null if scripts cannot do that. */
export async function moveOnto(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  made: Made,
  main: Revision,
): Promise<Made | null> {
  const base = baseFor(task, await baseOf(harness, repo, main));
  if (!base.usable) return null;
  const purged = !(await isAncestor(main.gitDir, made.base, main.sha));
  const carried = await carryOver(harness, task, base, made.proved.sha, purged ? made.base : null);
  if (!isWhole(carried)) return null;
  const revision = { gitDir: scratchOf(harness, task), sha: carried.sha };
  const assessment = await assess(harness, task, base, revision, made.proved.change);
  if (assessment.refused !== null || assessment.change.proof.outcome === "failed") return null;
  return { proved: assessment, base: main.sha };
}

/** The default branch, if `error` is the forge's refusal of a base which that has left behind. */
export async function newerBase(
  harness: Harness,
  repo: OrgRepo,
  error: unknown,
  base: string,
): Promise<Revision | null> {
  const main = error instanceof StaleBase ? await headOf(harness, repo, "fresh") : null;
  return main?.sha === base ? null : main;
}

/** The change on a base that the default branch still has. Null if scripts cannot move it to one. */
export async function onLivingBase(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  journal: BuildJournal,
  proved: Assessed,
): Promise<Made | null> {
  const kept = journal.recall("moved");
  const made = kept === undefined ? { proved, base: task.base as string } : kept;
  // What is pushed already is `reconcile`'s to move.
  if (!made || journal.recall("branch")) return made;
  const main = await headOf(harness, repo, "fresh");
  if (main && (main.sha === made.base || (await isAncestor(main.gitDir, made.base, main.sha)))) return made;
  return main && journal.keep("moved", await moveOnto(harness, repo, task, made, main));
}

/** Drops all that was built on the task's base, so that it starts from the default branch as that is now. */
export async function forgetBase(harness: Harness, task: Task): Promise<Task> {
  await removeFolder(taskFolder(harness, task.id));
  dropJournal(harness, task.id);
  return noteOnTask(harness, task, { note: "base-lost" });
}
