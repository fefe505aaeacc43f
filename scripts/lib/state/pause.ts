import { iso, spoken } from "../rules/time.ts";
import { followClock } from "./clock-jumps.ts";
import { logEvent } from "./events.ts";
import { currentPause, holds } from "./holds.ts";
import { schedule, wake } from "./schedule.ts";
import type { Store } from "./store.ts";

/** Makes whatever waits for a gate, rather than for its cadence, look again at the next tick. */
async function lookAgain(store: Store): Promise<void> {
  await schedule.edit(store, ({ acts }) => {
    for (const entry of Object.values(acts)) if (entry.early) entry.dueAt = iso(store.clock.now());
  });
  await wake(store);
}

/** Pauses for `ms`, or until `resume` if that is null. Gives the end. */
export async function pause(store: Store, ms: number | null): Promise<string | null> {
  const now = store.clock.now();
  const until = ms === null ? null : iso(now + ms);
  // Or a jump that no tick has seen yet would be applied to this pause too.
  await followClock(store);
  await holds.edit(store, (file) =>
    Object.assign(file, { pause: { setAt: iso(now), until }, pauses: file.pauses + 1 }),
  );
  logEvent(store, { type: "pause", text: ms === null ? "Paused" : `Paused for ${spoken(ms)}`, data: { until } });
  await lookAgain(store);
  return until;
}

/** Gives whether there was a pause to end. */
export async function resume(store: Store): Promise<boolean> {
  if (!currentPause(store)) return false;
  await holds.edit(store, (file) => Object.assign(file, { pause: null }));
  logEvent(store, { type: "resume", text: "Resumed" });
  await lookAgain(store);
  return true;
}
