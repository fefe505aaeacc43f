import { isAncestor } from "../../git/git.ts";
import type { Harness } from "../../harness/harness.ts";
import { headOf, type OrgRepo } from "../../harness/org.ts";
import type { Task } from "../../rules/task.ts";
import { removeFolder } from "../../sandbox/folders.ts";
import { dropJournal, type Journal } from "../../state/journal.ts";
import { noteOnTask } from "../../state/tasks.ts";
import { baseOf, taskFolder } from "../base.ts";
import { carryOver, isWhole } from "../rework/carry-over.ts";
import { type Assessed, assess } from "./assess.ts";
import { scratchOf } from "./work.ts";

// A force push can take a task's base out of the default branch while it is built. Publishing would bring that back.

interface Made {
  proved: Assessed;
  base: string;
}

/** The change on a base that the default branch still has. Null if scripts cannot move it to one. */
export async function onLivingBase(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  journal: Journal,
  proved: Assessed,
): Promise<Made | null> {
  const made = journal.recall<Made>("moved") ?? { proved, base: task.base as string };
  // What is pushed already is `reconcile`'s to move.
  if (journal.recall("branch")) return made;
  const main = await headOf(harness, repo, "fresh");
  if (main && (await isAncestor(main.gitDir, made.base, main.sha))) return made;
  const base = main && (await baseOf(harness, repo, main));
  if (!main || !base?.usable) return null;
  const carried = await carryOver(harness, task, base, made.proved.sha, made.base);
  if (!isWhole(carried)) return null;
  const revision = { gitDir: scratchOf(harness, task), sha: carried.sha };
  const assessment = await assess(harness, task, base, revision, proved.change);
  if (assessment.refused !== null || assessment.change.proof.outcome === "failed") return null;
  return journal.keep("moved", { proved: assessment, base: main.sha });
}

/** Drops all that was built on the task's base, so that it starts from the default branch as that is now. */
export async function forgetBase(harness: Harness, task: Task): Promise<Task> {
  await removeFolder(taskFolder(harness, task.id));
  dropJournal(harness, task.id);
  return noteOnTask(harness, task, { base: null });
}
