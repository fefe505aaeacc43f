import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { exclusively } from "../../base/state/edit-lock.ts";
import { logEvent } from "../../base/state/events.ts";
import { listState, readState, writeState } from "../../base/state/state-file.ts";
import type { Store } from "../../base/state/store.ts";
import { maskDeep } from "../../base/text/secrets.ts";
import { opening } from "../../base/text/text.ts";
import { iso } from "../../base/time/time.ts";
import type { Remains } from "./attempt.ts";
import type { Move, Note } from "./events.ts";
import { next } from "./next.ts";
import { isForgettable } from "./notes.ts";
import type { Phase } from "./phase.ts";
import { stillRefused } from "./same-topic.ts";
import {
  type Closed,
  type ForOwner,
  isFinished,
  isRequest,
  Task,
  TaskId,
  type TaskRecord,
  type Topic,
  wouldAnnounce,
} from "./task.ts";

/** A repository's id as a folder name. */
export const repoKey = (repoId: string): string => repoId.replace(/[^\w-]/g, "_");

const liveName = (id: string): string => `tasks/${id}.json`;
const archivedName = (task: Task): string => `archive/${repoKey(task.repoId)}/${task.id}.json`;

const tasksIn = (store: Store, folder: string): Task[] =>
  listState(store, folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readState(store, `${folder}/${name}`, Task) ?? [])
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt) || a.rank - b.rank);

/** Every task that is not archived, oldest first. */
export const liveTasks = (store: Store): Task[] => tasksIn(store, "tasks");

export const unfinishedIn = (store: Store, repoId: string): Task[] =>
  liveTasks(store).filter((task) => task.repoId === repoId && !isFinished(task));

/** The archived tasks of one repository, or of all. They are off the hot path: an ordinary tick never reads them. */
export const archivedTasks = (store: Store, repoId?: string): Task[] =>
  (repoId ? [repoKey(repoId)] : listState(store, "archive")).flatMap((key) => tasksIn(store, `archive/${key}`));

/** All that was ever tried in a repository. */
export function tasksOf(store: Store, repoId: string): Task[] {
  const live = liveTasks(store).filter((task) => task.repoId === repoId);
  return [...archivedTasks(store, repoId).filter((task) => !live.some(({ id }) => id === task.id)), ...live];
}

/** A task by its id, archived or not. */
export function findTask(store: Store, id: string): Task | null {
  if (!TaskId.safeParse(id).success) return null;
  const live = readState(store, liveName(id), Task);
  if (live) return live;
  const names = listState(store, "archive").map((key) => `archive/${key}/${id}.json`);
  const name = names.find((each) => existsSync(join(store.stateDir, each)));
  return name ? readState(store, name, Task) : null;
}

function save(store: Store, task: Task): Task {
  const masked = maskDeep(store.secrets, task);
  const names = [liveName(task.id), archivedName(task)];
  const [home, other] = (task.stage === "archived" ? names.reverse() : names) as [string, string];
  writeState(store, home, masked);
  rmSync(join(store.stateDir, other), { force: true });
  return masked;
}

/** Of each repository. They are counted, so a jump of the clock cannot age them. */
const ARCHIVED_WHOLE = 500;

/** Shortens or deletes the archived tasks of a repository that are past its newest, and no longer refuse anything. */
export async function thinArchive(store: Store, repoId: string): Promise<void> {
  if (listState(store, `archive/${repoKey(repoId)}`).length <= ARCHIVED_WHOLE) return;
  const byEnd = archivedTasks(store, repoId).sort((a, b) => a.movedAt.localeCompare(b.movedAt));
  for (const old of byEnd.slice(0, -ARCHIVED_WHOLE).filter((task) => !stillRefused(task, store.clock.now()))) {
    if (isForgettable(old))
      await exclusively(store, () => rmSync(join(store.stateDir, archivedName(old)), { force: true }));
    else if (!Bun.deepEquals(next(old, { note: "aged" }, old.movedAt), old))
      await noteOnTask(store, old, { note: "aged" });
  }
}

/** The id that a request always gets, so that reading it twice cannot make two tasks. */
export const idFor = (...parts: (string | number)[]): string =>
  new Bun.CryptoHasher("sha256").update(parts.join("\0")).digest("hex").slice(0, 8);

export type NewTask = z.input<typeof Topic> &
  Partial<Pick<TaskRecord, "id" | "rank" | "picked" | "proposal" | "found" | "finding" | "answer" | "editsTests">> & {
    stage: "proposed" | "ready";
    blocked?: ForOwner | null;
  };

/**
 * A pull request would announce a public repository's vulnerability, so the task waits for the owner. Its evidence
 * becomes its `finding`, which no session whose words are posted is given.
 */
const heldBack = (task: NewTask): NewTask => ({
  ...task,
  stage: "ready",
  finding: task.why,
  why: "It mends a security fault.",
  blocked: { kind: "human", reason: `A vulnerability, which a pull request would announce: ${opening(task.why)}` },
});

/** Adds a task, unless there is one with its id, which is then returned. */
export function createTask(store: Store, fields: NewTask, text: string): Promise<Task> {
  return exclusively(store, () => {
    const [at, id] = [iso(store.clock.now()), fields.id ?? idFor(crypto.randomUUID())];
    const held = wouldAnnounce(fields);
    const task = Task.parse({ ...(held ? heldBack(fields) : fields), id, createdAt: at, movedAt: at });
    const existing = findTask(store, id);
    if (existing) return existing;
    const news = held || ((task.decision || isRequest(task)) && task.blocked !== null) || undefined;
    logEvent(store, { type: "created", text, repo: task.repo, task: id, news });
    return save(store, task);
  });
}

const waitsForOwner = (task: Task | null): boolean => task?.blocked?.kind === "human";

/** The event goes first: after a kill it may stand twice, but the mail cannot miss it. */
function logAndSave(
  store: Store,
  before: Task | null,
  task: Task,
  event: { type: string; text: string; news?: boolean },
): Task {
  const needsOwner = waitsForOwner(task) && !waitsForOwner(before) && !task.pull?.handedOver;
  logEvent(store, { ...event, repo: task.repo, task: task.id, news: event.news || needsOwner || undefined });
  return save(store, task);
}

/** Stores a task as the forge shows it. The step and the journal of any older record of it are then void. */
export function adoptTask(store: Store, task: Task, text: string): Promise<Task> {
  return exclusively(store, () => {
    const older = findTask(store, task.id);
    const adopted = older && next(older, { type: "adopt", as: task }, iso(store.clock.now()));
    return logAndSave(store, older, adopted ?? task, { type: "created", text });
  });
}

/** Records a note, which is not logged. Gives the task as it stands now, which may be further on than it was. */
export function noteOnTask(store: Store, known: Task, note: Note): Promise<Task> {
  return exclusively(store, () => {
    const task = findTask(store, known.id) ?? known;
    const after = next(task, note, iso(store.clock.now()));
    return !after || Bun.deepEquals(after, task) ? task : save(store, after);
  });
}

/** Makes a move, and logs it. Null if the task has meanwhile gone where the move does not apply. */
export function moveTask(
  store: Store,
  { id }: Pick<Task, "id">,
  move: Move,
  text: string,
  news = false,
): Promise<Task | null> {
  return exclusively(store, () => {
    const task = findTask(store, id);
    const moved = task && next(task, move, iso(store.clock.now()));
    return moved && logAndSave(store, task, moved, { type: move.type, text, news });
  });
}

export function closeTask(
  store: Store,
  task: Task,
  by: Closed["by"],
  reason: string,
  news = false,
): Promise<Task | null> {
  const closed = { by, reason, at: iso(store.clock.now()) };
  return moveTask(store, task, { type: "close", closed }, `Closed (${by}): ${reason}`, news);
}

export const blockForOwner = (store: Store, task: Task, reason: string): Promise<Task | null> =>
  moveTask(store, task, { type: "block", reason }, reason);

export const failAttempt = (
  store: Store,
  task: Task,
  cause: string,
  how: Remains | "rebuff" = {},
): Promise<Task | null> => {
  const move: Move = how === "rebuff" ? { type: how, cause } : { type: "fail", cause, remains: how };
  return moveTask(store, task, move, `Failed: ${cause}`, true);
};

export async function enterPhase(store: Store, task: Task, phase: Phase | null): Promise<void> {
  await noteOnTask(store, task, { note: "phase", phase, step: task.step });
}

/** For the holder of the work lane, to whom any phase that still stands was left by a kill. */
export async function forgetPhases(store: Store): Promise<void> {
  for (const task of liveTasks(store).filter(({ phase }) => phase)) await enterPhase(store, task, null);
}
