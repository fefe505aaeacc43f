import { extensionPoint } from "../../base/extensions.ts";
import type { FileDiff } from "../../base/git/diff.ts";
import type { Revision } from "../../base/git/revision.ts";
import type { Harness } from "../harness/harness.ts";
import type { OrgRepo } from "../org/org.ts";
import type { Base } from "../proof/context.ts";
import type { Task } from "../task/task.ts";

/** Where a source looks for work. */
export interface Search {
  /** Every repository that heartbeat works on. */
  org: readonly OrgRepo[];
  /** Those that may get a task now. In the others, an open pull request might be unknown, and be made twice. */
  repos: readonly OrgRepo[];
  /** Whether to look also at what can change with no push, such as CI that is run again. That costs requests. */
  thorough: boolean;
  /** Calls `take` for each of `repos`. Trouble with one is raised later, once the others have had their turn. */
  eachRepo(take: (repo: OrgRepo) => Promise<string[]>): Promise<string[]>;
}

/** What a source adds to the building of its own tasks. */
export interface TaskRules {
  /** Brings the task in line with its cause, which may close it. It is called before an attempt, and round publishing. */
  follow(harness: Harness, repo: OrgRepo, task: Task): Promise<unknown>;
  /** Set if its base is to be checked as it was, with no session to write a better recipe first. */
  keepsRecipe?: boolean;
  /** Throws a Wait while it is unknown whether a session is needed. */
  expectNeeded?(harness: Harness, task: Task, base: Base): void;
  /** The commit on the base that the worker starts from, and what it is told of that. */
  startFrom?(harness: Harness, task: Task, base: Base): Promise<{ revision: Revision; text: string } | null>;
  /** One more guard: why this change may not be published. */
  refusal(task: Task, base: Base, revision: Revision, files: readonly FileDiff[]): Promise<string | null>;
  /** For a task that a worker cannot close by declining it: what the owner is told, given the worker's reason. */
  leftToOwner?(repo: OrgRepo, reason: string): string;
  /** The pull request on which someone asked for it, and is answered if the worker declines. */
  askedOn?(task: Task): number | undefined;
}

/** Work that is already waiting somewhere, such as a labelled issue. */
export interface TaskSource {
  /**
   * Makes a task of what is new, closes those that are no longer wanted, and gives lines for the report. `reconcile`
   * calls it, also during a pause, so it starts no session. A task's id follows from its cause (`idFor`), so that a
   * call which is repeated after a kill makes no other.
   */
  take(harness: Harness, search: Search): Promise<string[]>;
  /** Null for a task that is not its own. */
  rulesFor?(task: Task): Promise<TaskRules | null>;
}

export const taskSources = extensionPoint<TaskSource>();

export const rulesFor = async (task: Task): Promise<TaskRules | undefined> =>
  (await Array.fromAsync(taskSources.all(), (source) => source.rulesFor?.(task))).find(Boolean) ?? undefined;
