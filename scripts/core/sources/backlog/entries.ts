// The backlog is the proposed tasks: whatever was found and is not being built yet.
import { isWithin } from "../../../base/time/appointments.ts";
import { isRepeat, mayBeFinding, refuses, SOFT_NO, sameFinding, sameTopic } from "../../task/same-topic.ts";
import { type Found, isFinished, isSpare, type Task, type Topic } from "../../task/task.ts";

export const MAX_PER_REPO = 20;
const MAX_IN_ALL = 100;

/** A topic, which has an id if it is in the backlog already. */
export type Candidate = Topic & { id?: string; createdAt?: string; found?: Found };

/** Best first: vulnerabilities, then by the place that its finder gave each, and then the oldest. */
export const backlogOf = (tasks: readonly Task[]): Task[] =>
  tasks
    .filter((task) => task.stage === "proposed" && !task.blocked && !task.campaign)
    .sort(
      (a, b) =>
        Number(Boolean(b.vulnerability)) - Number(Boolean(a.vulnerability)) ||
        a.rank - b.rank ||
        a.createdAt.localeCompare(b.createdAt),
    );

/** Why a finished task keeps a topic from being built, if one does. */
export function settledBy(topic: Candidate, tasks: readonly Task[], now: number): string | null {
  for (const task of tasks.filter(({ repoId }) => repoId === topic.repoId)) {
    // A vulnerability is not given up for a mere likeness, but new words do not bring back one that the owner refused.
    const mayBeRefused = !topic.createdAt && (task.closed?.by === "owner" || task.pull?.reverted);
    if (topic.vulnerability && !(mayBeRefused ? mayBeFinding : sameFinding)(topic, task)) continue;
    if (refuses(task, topic, now)) return `it was closed before (${task.closed?.by}, task ${task.id})`;
    if (task.pull?.reverted && sameTopic(topic, task)) return `it was merged and then reverted (task ${task.id})`;
    const merged = task.shippedAt !== null && isWithin(task.shippedAt, now, SOFT_NO);
    if (merged && !topic.fixer && !topic.series && isRepeat(topic, task)) return `task ${task.id} has done it`;
  }
  return null;
}

/** The unfinished task that stands for this very finding. One that nobody flagged does not stand for a vulnerability. */
export const twinOf = (topic: Topic, tasks: readonly Task[]): Task | undefined =>
  tasks.find(
    (task) =>
      !isFinished(task) &&
      (topic.vulnerability ? isRepeat(topic, task) && (task.vulnerability || task.pull) : sameFinding(topic, task)),
  );

/** For the log, on a topic that is left out for its twin. */
export const knownAs = (twin: Task): string => `it is taken to be the same as task ${twin.id}`;

/** The entries that are too old, or that the backlog has no room for. A vulnerability is never among them. */
export function surplusOf(tasks: readonly Task[], now: number): { task: Task; reason: string }[] {
  const kept: Task[] = [];
  return backlogOf(tasks)
    .filter(isSpare)
    .filter((task) => !task.vulnerability)
    .flatMap((task) => {
      if (!isWithin(task.found.at, now, SOFT_NO)) return { task, reason: "No slate took it in 30 days." };
      if (kept.length === MAX_IN_ALL || kept.filter(({ repoId }) => repoId === task.repoId).length === MAX_PER_REPO)
        return { task, reason: "The backlog is full of better topics." };
      kept.push(task);
      return [];
    });
}
