import { builtInActNames } from "../../base/settings/cadences.ts";
import { cycleGap } from "../../base/time/appointments.ts";
import { DAY, iso, MINUTE, SECOND } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import type { ActOutcome } from "./act.ts";
import { actNamed, type Lane, laneOrder } from "./acts.ts";
import { endAlerts } from "./alerts.ts";
import { followClock } from "./clock-jumps.ts";
import { liftMendableHolds } from "./holds.ts";
import { appointment, earlierSchedules, laneIsDue, rebased, type Schedule, schedule } from "./schedule.ts";

/** Whether a tick should run this act now. One that runs when ready is always asked whether it has work. */
export function actIsDue(harness: Harness, act: string): boolean {
  const cadence = harness.settings.cadences[act];
  if (cadence === "off") return false;
  const entry = schedule.read(harness).acts[act];
  return cadence === "ready" || !entry || Date.parse(entry.dueAt) <= harness.clock.now();
}

/** It runs all day and spends nothing, so to run it twice costs less than to record each run by itself. */
export const isRoutine = ({ settings }: Harness, act: string): boolean =>
  act === "reconcile" || actNamed(settings, act).lane === "watch";

/** Whether an earlier tick should have run it, and so may have died of it. */
export function isOverdue(harness: Harness, act: string): boolean {
  const { acts, unfinished } = schedule.read(harness);
  const dueAt = acts[act]?.dueAt;
  return act in unfinished || !dueAt || Date.parse(dueAt) < harness.clock.now() - 10 * MINUTE;
}

/** Whether its next run is left for `closeLane` to record, which keeps a quiet tick off the disk. */
export const canWait = (harness: Harness, { act, result }: ActOutcome): boolean =>
  builtInActNames().includes(act) && (isRoutine(harness, act) || (result === "idle" && act !== "sweep"));

/** Sets when an act that has a cadence is next due: at `at`, or its usual gap after `from`. */
function putNextRun({ settings, random }: Harness, file: Schedule, act: string, from: number, at?: number): void {
  const cadence = settings.cadences[act];
  if (cadence === "ready" || cadence === "off" || cadence === undefined) return;
  // A little short, or an act that runs every 5m would miss every other tick of a cron that does.
  const gap =
    cadence === "cycle"
      ? cycleGap(settings.CYCLE_MIN_SECONDS, settings.CYCLE_JITTER_SECONDS, random)
      : cadence - Math.min(cadence / 10, 30 * SECOND);
  // Times are stored in whole seconds, and the gap between cycles must never come out shorter than it was set.
  const due = at ?? (gap === 0 ? from : Math.ceil((from + gap) / SECOND) * SECOND);
  file.acts[act] = { ...appointment(from, due), early: at !== undefined };
}

/** After an act that was idle it may stay in memory, since to look again early repeats nothing. */
export function setNextRun(harness: Harness, act: string, outcome?: ActOutcome): Promise<void> {
  const put = (file: Schedule): void => putNextRun(harness, file, act, harness.clock.now(), outcome?.lookAgainAt);
  const mayLag = outcome?.result === "idle" && builtInActNames().includes(act);
  return mayLag ? schedule.postpone(harness, put) : schedule.edit(harness, put);
}

/** What `closeLane` has to know of how the lane was opened. */
export interface Opening {
  lane: Lane;
  at: number;
  wakes: number;
}

/**
 * Mends the timetable after a jump of the clock or a change of settings. The lane stays due until it is closed, so a
 * kill is followed by another look.
 */
export async function openLane(harness: Harness, lane: Lane): Promise<Opening> {
  const { settings, clock, asked } = harness;
  const now = clock.now();
  const changed = schedule.read(harness).stamp !== settings.config.stamp;
  const retry = asked !== null || changed;
  await followClock(harness);
  if (retry) await liftMendableHolds(harness);
  // No run will end the alert of a tenant that was removed, or of an act that was switched off.
  const isGone = (act: string): boolean => !settings.cadences[act] || (changed && settings.cadences[act] === "off");
  await endAlerts(harness, ({ code, endsWith }) =>
    endsWith ? isGone(endsWith) : code === "control-public" && !settings.CONTROL_REPO,
  );
  const early = !laneIsDue(harness, lane);
  const earlier = schedule.read(harness).stamp
    ? []
    : await Promise.all(earlierSchedules.all().map((read) => read(settings, now)));
  return schedule.edit(harness, (file) => {
    if (!file.stamp) file.acts = Object.assign({}, ...earlier, file.acts);
    if (file.stamp !== settings.config.stamp) file.lanes = {};
    file.stamp = settings.config.stamp;
    if (early || asked) delete file.lanes[lane];
    for (const [act, entry] of Object.entries(file.acts)) {
      const cadence = settings.cadences[act];
      const longest =
        typeof cadence === "number" ? cadence : settings.CYCLE_MIN_SECONDS + settings.CYCLE_JITTER_SECONDS;
      const { setAt, dueAt } = rebased(entry, now);
      // What only waits for a gate looks again at once. What waits out its cadence waits no longer than that now is.
      const forGate = retry && asked !== "act" ? now : Number.POSITIVE_INFINITY;
      const latest = entry.early ? forGate : Date.parse(setAt) + longest + SECOND;
      Object.assign(entry, appointment(Date.parse(setAt), Math.min(Date.parse(dueAt), latest)));
    }
    if (asked === "cycle" && lane === "work") {
      for (const act of ["reconcile", "sweep"]) delete file.acts[act];
      file.cycles.begun = file.cycles.asked;
    }
    if (asked) file.unfinished = {};
    return { lane, at: now, wakes: file.wakes };
  });
}

/** Records the next runs that could wait, and when the lane next has anything to look at. */
export async function closeLane(
  harness: Harness,
  { lane, at, wakes }: Opening,
  outcomes: readonly ActOutcome[],
): Promise<void> {
  // The clock may have jumped while the lane was held.
  await followClock(harness);
  const now = harness.clock.now();
  await schedule.postpone(harness, (file) => {
    file.seenAt = iso(now);
    for (const { act, lookAgainAt } of outcomes.filter((outcome) => canWait(harness, outcome)))
      putNextRun(harness, file, act, at, lookAgainAt);
    // One act may leave work for another, so after an act by hand the next tick looks at them all.
    if (harness.asked === "act" || file.wakes !== wakes) return;
    const timed = laneOrder(harness.settings, lane).filter(
      (act) => !["ready", "off"].includes(String(harness.settings.cadences[act])),
    );
    const dues = timed.map((act) => Date.parse(file.acts[act]?.dueAt ?? "") || now);
    const looks = outcomes.flatMap(({ lookAgainAt }) => lookAgainAt ?? []);
    file.lanes[lane] = appointment(now, Math.min(now + DAY, ...dues, ...looks));
  });
}
