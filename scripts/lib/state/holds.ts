import { z } from "zod";
import { hasCome } from "../rules/schedule.ts";
import { iso, SECOND } from "../rules/time.ts";
import { lastEvents } from "./events.ts";
import { stateFile } from "./state-file.ts";
import type { Store } from "./store.ts";

export const Appointment = z.object({ setAt: z.iso.datetime(), dueAt: z.iso.datetime() });

/** A reason to start no session for a while. */
export const Hold = Appointment.extend({
  code: z.string(),
  /** Null holds every agent. */
  agent: z.string().nullable(),
  reason: z.string(),
  /** Whether the owner may have mended it, so that it is tried again when they ask or change a setting. */
  mendable: z.boolean(),
});
export type Hold = z.infer<typeof Hold>;

/** How much of a subscription's window was used. It is void once `dueAt`, the window's reset, has come. */
const Reading = Appointment.extend({ agent: z.string(), window: z.string(), usedPercent: z.number() });

const Pause = z.object({
  setAt: z.iso.datetime(),
  /** Null for one with no end. */
  until: z.iso.datetime().nullable(),
  /** Set where the owner may never have paused, but the file that would say so was damaged. */
  assumed: z.boolean().optional(),
});
type Pause = z.infer<typeof Pause>;

function pauseInLog(store: Store): Pause | null {
  const [last] = lastEvents(store, 1, ({ type }) => type === "pause" || type === "resume");
  if (last?.type !== "pause") return null;
  return { setAt: last.at, until: Pause.shape.until.catch(null).parse(last.data?.until) };
}

export const holds = stateFile(
  "holds.json",
  z.object({
    holds: z.array(Hold).default([]),
    quota: z.array(Reading).default([]),
    pause: Pause.nullable().default(null),
    /** Counts the pauses, which tells one from the next. */
    pauses: z.number().default(0),
  }),
  {
    rebuild(store, was) {
      const now = store.clock.now();
      const pause = was === "damaged" ? { setAt: iso(now), until: null, assumed: true } : pauseInLog(store);
      // The count is lost too, and must not come to a number that it has had.
      return pause ? { pause, pauses: Math.floor(now / SECOND) } : {};
    },
  },
);

export const putHold = (store: Store, hold: Hold): Promise<void> =>
  holds.edit(store, (file) => {
    const others = file.holds.filter((each) => each.code !== hold.code || each.agent !== hold.agent);
    file.holds = [...others.filter((each) => !hasCome(each, store.clock.now())), hold];
  });

export const liftMendableHolds = (store: Store): Promise<void> =>
  holds.edit(store, (file) => {
    file.holds = file.holds.filter((hold) => !hold.mendable);
  });

/** The pause, if one is on. */
export function currentPause(store: Store): Pause | null {
  const { pause } = holds.read(store);
  return pause && (pause.until === null || Date.parse(pause.until) > store.clock.now()) ? pause : null;
}
