import { pathsOverlap } from "../../../base/files/paths.ts";
import { type Caps, pullsLeft } from "../../org/pull-caps.ts";
import { isRepeat, sameTopic } from "../../task/same-topic.ts";
import {
  isFinished,
  isInFlight,
  isUnbuilt,
  pathsOf,
  SIZES,
  type Size,
  stepBefore,
  type Task,
  type Topic,
  wouldAnnounce,
} from "../../task/task.ts";
import { tooManyAsked } from "../backlog/decision.ts";
import { settledBy, twinOf } from "../backlog/entries.ts";

export type Slots = Record<Size, number>;

/** The slots that are left once the waiting tasks, the owner's requests among them, have had theirs. */
export function freeSlots(slate: Slots, tasks: readonly Task[]): Slots {
  const free = { ...slate };
  for (const task of tasks.filter(isUnbuilt)) {
    // Only a large task fills the large slot.
    const size = [task.size, "medium" as const, "small" as const].find((each) => free[each] > 0);
    if (size) free[size]--;
  }
  return free;
}

/** Why unfinished tasks keep a topic waiting, if they do. */
function heldUpBy(topic: Topic, tasks: readonly Task[]): string | null {
  const before = stepBefore(topic, tasks);
  if (before) return `the step before it, task ${before.id}, is not merged`;
  for (const task of tasks.filter((each) => each.repoId === topic.repoId && each.stage !== "proposed")) {
    if (isFinished(task)) continue;
    if (topic.vulnerability ? twinOf(topic, [task]) : sameTopic(topic, task))
      return `task ${task.id} is about the same thing`;
    if (!wouldAnnounce(topic) && isInFlight(task) && pathsOverlap(topic.paths, pathsOf(task)))
      return `task ${task.id} holds those paths`;
  }
  return null;
}

/** Why past and present tasks rule a topic out, if they do. */
export const ruledOut = (topic: Topic, tasks: readonly Task[], now: number): string | null =>
  settledBy(topic, tasks, now) ?? heldUpBy(topic, tasks);

export interface Slate<T extends Topic> {
  /** Each says why it was picked. */
  picked: (T & { picked: string })[];
  /**
   * `crowdedOut`: it was good enough, but its slot was full, a cap was reached or its paths were reserved.
   * `canWait`: it is that, or it collided with other work, so a later slate may take it.
   */
  passed: { topic: T; reason: string; crowdedOut: boolean; canWait: boolean }[];
  /** Slots that stay empty, since the slate is never padded. */
  empty: Slots;
}

interface Judgement {
  /** Higher is picked first. */
  score: number;
  /** Why it is left off the slate this time, if it is. */
  whyLeftOff: string | null;
  /** The kind, if it got through only to see whether the owner's taste has changed. */
  longShot: string | null;
  why: string;
}

/** Judges the topic at this place, from 0, in the orchestrator's order. Asked again, it says the same. */
export type Judge = (topic: Topic, place: number) => Judgement;

export const AS_GIVEN: Judge = (_, place) => ({ score: -place, whyLeftOff: null, longShot: null, why: "" });

/**
 * Fills the slots from topics that come best first, in the order that `judge` makes of that. Vulnerabilities go
 * first, then the large topic, in case a cap is near, and fixers last, so that they yield their paths.
 */
export function composeSlate<T extends Topic>(
  ranked: readonly T[],
  tasks: readonly Task[],
  limits: { slate: Slots; caps: Caps; reserved?: (topic: T) => string | null },
  now: number,
  judge: Judge = AS_GIVEN,
): Slate<T> {
  const slate: Slate<T> = { picked: [], passed: [], empty: freeSlots(limits.slate, tasks) };
  const inFlight: Topic[] = tasks.filter(isInFlight);
  const building: T[] = [];
  const clash = (topic: T): string | null => {
    const near = (other: T): boolean => other.repoId === topic.repoId;
    if (slate.picked.some((other) => isRepeat(topic, other))) return "it is on the slate already";
    if (wouldAnnounce(topic)) return null;
    if (building.filter(near).some((other) => pathsOverlap(other.paths, topic.paths)))
      return "another topic holds those paths";
    return topic.decision && !topic.vulnerability ? tooManyAsked(tasks, slate.picked) : null;
  };
  const slotFor = ({ size, vulnerability }: T): Size | undefined =>
    [size, ...(vulnerability ? SIZES : [])].find((each) => slate.empty[each] > 0);
  const full = (topic: T): string | null => {
    if (!slotFor(topic)) return `no ${topic.size} slot is left`;
    return pullsLeft(inFlight, limits.caps, topic.repoId) === 0 ? "the cap on open pull requests is reached" : null;
  };
  const turn = (topic: T): number => (topic.vulnerability ? 0 : topic.fixer ? 3 : topic.size === "large" ? 1 : 2);

  const judged = ranked.map((topic, place) => ({ topic, ...judge(topic, place) }));
  judged.sort((a, b) => turn(a.topic) - turn(b.topic) || b.score - a.score);
  const longShots = new Set<string | null>();

  for (const { topic, whyLeftOff, longShot, why } of judged) {
    const rival = longShot && longShots.has(longShot) ? "one long shot of its kind is enough" : null;
    // The owner hears of a vulnerability whatever its odds. A public one is not built yet, so it takes no slot and meets no cap.
    const unwanted = topic.vulnerability || topic.insteadOf ? null : (whyLeftOff ?? rival);
    const held = wouldAnnounce(topic);
    const [reserved, noPlace] = held ? [] : [limits.reserved?.(topic), full(topic)];
    const reason = ruledOut(topic, tasks, now) ?? reserved ?? unwanted ?? clash(topic) ?? noPlace;
    if (reason) {
      const canWait = !unwanted && !settledBy(topic, tasks, now);
      slate.passed.push({ topic, reason, crowdedOut: reason === reserved || reason === noPlace, canWait });
      continue;
    }
    slate.picked.push({ ...topic, picked: why });
    if (held) continue;
    longShots.add(longShot);
    slate.empty[slotFor(topic) ?? topic.size]--;
    // A question fills its slot, so that no substitute is looked for, and holds nothing while it waits.
    if (topic.decision) continue;
    building.push(topic);
    inFlight.push(topic);
  }
  return slate;
}

export const slotCount = (slots: Slots): number => Math.sumPrecise(Object.values(slots));
