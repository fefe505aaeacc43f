import { z } from "zod";
import { stateFile } from "../../../base/state/state-file.ts";
import type { Store } from "../../../base/state/store.ts";
import { unfinishedIn } from "../../task/store.ts";
import { Breakage } from "../../task/task.ts";
import { Watched } from "../ci-watch.ts";

/** A breakage that has not been seen to end. It outlasts its task, so that a no or a diagnosis is not met with another. */
const Standing = Breakage.extend({
  task: z.string(),
  /** The last commit on which it was seen. */
  head: z.string(),
  /** The owner has heard that its task was merged in vain. */
  told: z.boolean().optional(),
});
export type Standing = z.infer<typeof Standing>;

const Branch = z.object({
  /** The forge's stamp at the last look. */
  stamp: z.string().optional(),
  watched: Watched.optional(),
  /** Whether CI has reported on it lately. */
  hasCi: z.boolean().default(false),
  /** The last commit on which all of the recipe was seen to pass. */
  green: z.object({ recipe: z.string() }).partial().default({}),
  /** The same for each of CI's checks, by its name. A nightly one has not run on most commits. */
  passedOn: z.array(z.tuple([z.string(), z.string()])).default([]),
  standing: z.array(Standing).default([]),
});
export type Branch = z.infer<typeof Branch>;

const branches = stateFile("branches.json", z.object({ repos: z.record(z.string(), Branch).default({}) }));

export const lastSeen = (store: Store, repoId: string): Branch =>
  branches.read(store).repos[repoId] ?? Branch.parse({});

/** With the breakages of the tasks that it has not heard of, after a kill or once it was lost. */
export function branchOf(store: Store, repoId: string): Branch {
  const branch = lastSeen(store, repoId);
  for (const task of unfinishedIn(store, repoId)) {
    if (!task.breakage || branch.standing.some((each) => each.task === task.id)) continue;
    // Another try takes the place of the first.
    const others = branch.standing.filter(({ checks }) => !checks.some((name) => task.breakage?.checks.includes(name)));
    branch.standing = [...others, { ...task.breakage, task: task.id, head: task.base ?? "" }];
  }
  return branch;
}

export const keepBranch = (store: Store, repoId: string, branch: Branch): Promise<void> =>
  branches.mend(store, ({ repos }) => {
    repos[repoId] = branch;
  });
