import { buildJournal } from "../../cycle/journals.ts";
import type { UpdatePull } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import { isRetry } from "../../task/ladder.ts";
import { closeTask, liveTasks, noteOnTask } from "../../task/store.ts";
import { hasOpenPull, isRequest, type Task } from "../../task/task.ts";
import { isGreen } from "../ci-watch.ts";
import { sayOn } from "../say-on.ts";
import { keepUpdates, knownUpdates } from "./memory.ts";
import { obstacleTo, readUpdate, topicOf } from "./update.ts";

/** Says once, on the bot's pull request, that a task's replaces it. */
export async function announce(harness: Harness, repo: OrgRepo, task: Task): Promise<void> {
  const { announced } = knownUpdates(harness, repo.id);
  if (!task.update || !hasOpenPull(task) || announced.includes(task.id)) return;
  const text = `#${task.pull.number} holds this update together with the changes that it needs, and can be merged in its place.`;
  await sayOn(harness, repo, task.update.number, `${task.id}-replaces`, text);
  const live = liveTasks(harness).map(({ id }) => id);
  await keepUpdates(harness, repo.id, { announced: [...announced.filter((id) => live.includes(id)), task.id] });
}

/**
 * Drops a task that has no pull request once the bot's needs none, or else brings it up to date with that. Gives the
 * reason if it was dropped. One that has a pull request stays, since the owner may well close the bot's in its favour.
 */
export async function followBot(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  pull: UpdatePull | undefined,
): Promise<string | null> {
  const read = pull && (await readUpdate(harness, repo, pull));
  const moot = read && isGreen(read.checks) ? "is green now" : read?.isShared && "has someone else's commits now";
  const needless = pull ? !isRequest(task) && moot : "was merged or closed";
  const obstacle = read && obstacleTo(repo, read);
  const journal = buildJournal(harness, task);
  // Once a branch is pushed, a pull request may be open that the task has not heard of.
  if ((needless || obstacle) && !journal.recall("branch")) {
    const reason = `The bot's pull request #${task.update?.number} ${needless ? `${needless}.` : `cannot be replaced. ${obstacle}`}`;
    await closeTask(harness, task, "obsolete", reason, isRequest(task) || task.blocked !== null);
    return reason;
  }
  // A working copy that is carried on with holds the update as it was.
  const carriesOn = task.base && (journal.recall("begun") || isRetry(task));
  if (read && read.pull.head !== task.update?.head && !carriesOn) {
    const { title, why, paths, update } = await topicOf(harness, repo, read);
    // Until CI has run on the new head, the old lines are the best that there are.
    const old = read.red.length === 0 && title === task.title && task.update;
    const topic = old ? { paths, update: { ...old, head: read.pull.head } } : { title, why, paths, update };
    await noteOnTask(harness, task, { note: "restated", topic });
  }
  return null;
}
