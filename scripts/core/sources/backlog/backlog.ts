import { logEvent } from "../../../base/state/events.ts";
import type { Store } from "../../../base/state/store.ts";
import { iso } from "../../../base/time/time.ts";
import { mayBeFinding } from "../../task/same-topic.ts";
import { createTask, findTask, liveTasks, moveTask, tasksOf, thinArchive } from "../../task/store.ts";
import { type Found, isSpare, type Task, type Topic, wouldAnnounce } from "../../task/task.ts";
import { knownAs, settledBy, surplusOf, twinOf } from "./entries.ts";

/** Takes an entry out of the backlog. That is no news, and refuses nothing. */
export async function dropEntry(store: Store, task: Task, reason: string): Promise<void> {
  const closed = { by: "obsolete", reason, at: iso(store.clock.now()) } as const;
  await moveTask(store, task, { type: "drop", closed }, `Dropped from the backlog: ${reason}`);
  await thinArchive(store, task.repoId);
}

export async function trimBacklog(store: Store): Promise<void> {
  for (const { task, reason } of surplusOf(liveTasks(store), store.clock.now())) await dropEntry(store, task, reason);
}

/** A vulnerability, which is to be the task `id`, takes the place of an entry that may be the same fault with no flag. */
export async function dropUnflagged(store: Store, topic: Topic, id: string): Promise<void> {
  if (!topic.vulnerability) return;
  for (const task of liveTasks(store).filter(isSpare))
    if (!task.vulnerability && mayBeFinding(topic, task))
      await dropEntry(store, task, `It is a vulnerability, and task ${id} stands for it.`);
}

/** Call this before a topic becomes the task `id`, so that the next mail cannot miss a vulnerability. */
export async function flagVulnerability(store: Store, topic: Topic, id: string): Promise<void> {
  if (!topic.vulnerability || findTask(store, id)) return;
  await dropUnflagged(store, topic, id);
  // It will wait for the owner, and the mail names all that do.
  if (wouldAnnounce(topic)) return;
  const text = `A vulnerability in ${topic.repo} goes ahead of other topics: ${topic.title} (\`heartbeat task show ${id}\`)`;
  logEvent(store, { type: "note", text, repo: topic.repo, news: true });
}

/** Adds a topic to the backlog, unless it is known or was refused. Repeated after a kill, it adds no other. */
export async function keepTopic(
  store: Store,
  topic: Topic,
  entry: { id: string; rank: number; found: Found },
  text: string,
): Promise<void> {
  const history = tasksOf(store, topic.repoId);
  if (history.some(({ id }) => id === entry.id)) return;
  const twin = twinOf(topic, history);
  const reason = twin ? knownAs(twin) : settledBy(topic, history, store.clock.now());
  if (reason) {
    logEvent(store, { type: "passed-over", text: `"${topic.title}": ${reason}`, repo: topic.repo });
    return;
  }
  await flagVulnerability(store, topic, entry.id);
  await createTask(store, { ...topic, ...entry, stage: "proposed" }, text);
}
