import type { PullRequest, Repo } from "../../forge/forge.ts";
import { git, isAncestor, resolveCommit } from "../../git/git.ts";
import type { Revision } from "../../git/revision.ts";
import type { Harness } from "../../harness/harness.ts";
import { needsRework, placeOf, type Task } from "../../rules/task.ts";
import { logEvent } from "../../state/events.ts";
import { moveTask } from "../../state/tasks.ts";

// After a force push, a pull request's branch still holds what was purged from the default branch, and merging it
// would bring that back. The merge base cannot tell that from the pull request's own change.

/** The commit that a pull request was made on. Null where that is plainly on the default branch, or is not on record. */
async function ownBase(
  harness: Harness,
  repo: Repo,
  task: Task,
  pull: PullRequest,
  main: Revision,
): Promise<string | null> {
  const { gitDir } = main;
  if (task.handedOver) return task.base && (await isAncestor(gitDir, task.base, pull.head)) ? task.base : null;
  const ahead = (await git(gitDir, ["rev-list", "--first-parent", pull.head, `^${main.sha}`])).split("\n");
  if (ahead.length < 2) return null;
  // Only a pull request from before this program can have more than one commit of its own.
  if (task.source !== "adopted") return ahead[1] ?? null;
  const own = (await harness.forge.pullCommits(repo, pull.number)).filter(({ ours }) => ours).map(({ sha }) => sha);
  return ahead.slice(1).find((sha) => !own.includes(sha)) ?? null;
}

/** The commit that a pull request was made on, if the default branch no longer has it. Otherwise null. */
export async function lostBase(
  harness: Harness,
  repo: Repo,
  task: Task,
  pull: PullRequest,
  main: Revision,
): Promise<string | null> {
  const elsewhere = (pull.target ?? repo.defaultBranch) !== repo.defaultBranch;
  if (elsewhere || !(await resolveCommit(main.gitDir, pull.head))) return null;
  const base = await ownBase(harness, repo, task, pull, main);
  return base && !(await isAncestor(main.gitDir, base, main.sha)) ? base : null;
}

/** Sends a pull request whose base is lost to be rebased, once. Where heartbeat may not do that, it warns the owner. */
export async function sendBackStranded(harness: Harness, repo: Repo, task: Task): Promise<string | null> {
  const text = `${repo.defaultBranch} was rewritten, and this branch still holds commits that were taken out of it.`;
  if (task.feedback.some((item) => item.text === text)) return null;
  const after = await moveTask(harness, task, "send-back", {
    text,
    facts: ({ feedback }) => ({ feedback: [...feedback, { from: "conflict", text }] }),
  });
  if (after && needsRework(after) && !after.handedOver) return `to rework: ${text}`;
  const warning = `${placeOf(task)}: ${text} Merging it as it is would bring them back.`;
  logEvent(harness, { type: "ask", text: warning, repo: task.repo, url: task.pull?.url, news: true });
  return `waits for you: ${text}`;
}
