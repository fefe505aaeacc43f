import { z } from "zod";
import { Wait } from "../../base/problem.ts";
import { lastEvents } from "../../base/state/events.ts";
import { stateFile } from "../../base/state/state-file.ts";
import type { Store } from "../../base/state/store.ts";
import { Appointment, hasCome } from "../../base/time/appointments.ts";
import { DAY, iso, SECOND } from "../../base/time/time.ts";
import { windowCovers } from "../agents/agents.ts";

/** A reason to start no session for a while. */
export const Hold = Appointment.extend({
  code: z.string(),
  /** Null holds every agent. */
  agent: z.string().nullable(),
  /** The fingerprint of the credential that met it, and the model or the subscription's window. Left out, it holds all. */
  credential: z.string().optional(),
  model: z.string().optional(),
  window: z.string().optional(),
  /** The one machine of several whose agent does not start or is not logged in. */
  machine: z.string().optional(),
  reason: z.string(),
  /** Whether the owner may have mended it, so that it is tried again when they ask or change a setting. */
  mendable: z.boolean(),
});
export type Hold = z.infer<typeof Hold>;

/** How much of a subscription's window was used. It is void once `dueAt`, the window's reset, has come. */
const Reading = Appointment.extend({
  agent: z.string(),
  credential: z.string().optional(),
  window: z.string(),
  usedPercent: z.number(),
});

type Scope = Pick<Hold, "agent" | "credential" | "model" | "window" | "machine">;

/** Whether a hold or a reading is about this credential and model. */
export const belongsTo = (
  scope: Scope,
  to: { agent: string; credential: string; model?: string; machine?: string },
): boolean =>
  (scope.agent ?? to.agent) === to.agent &&
  (scope.credential ?? to.credential) === to.credential &&
  (scope.model ?? to.model) === to.model &&
  (scope.machine ?? to.machine) === to.machine &&
  windowCovers(to.agent, scope.window ?? "", to.model ?? "");

const Pause = z.object({
  setAt: z.iso.datetime(),
  /** Null for one with no end. */
  until: z.iso.datetime().nullable(),
  /** Set where the owner may never have paused, but the file that would say so was damaged. */
  assumed: z.boolean().optional(),
});
type Pause = z.infer<typeof Pause>;

const Outage = z.object({
  since: z.iso.datetime(),
  triedAt: z.iso.datetime(),
  message: z.string(),
  remedy: z.string(),
  /** The kind of job that it was lost in. */
  job: z.string().optional(),
  /** Other work has come back since, so it is on record only in case the same job is lost again. */
  answers: z.boolean().optional(),
});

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
    /** The fingerprint of a token that lasts a year, and the earliest time at which config.env is known to have held it. */
    token: z.object({ credential: z.string(), heldAt: z.iso.datetime() }).optional(),
    /** The runners that give no answer, by a hash of their command. */
    runners: z.record(z.string(), Outage).optional(),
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

const KEY = ["code", "agent", "credential", "model", "window", "machine"] as const;

export const putHold = (store: Store, hold: Hold): Promise<void> =>
  holds.edit(store, (file) => {
    const others = file.holds.filter((each) => KEY.some((field) => each[field] !== hold[field]));
    file.holds = [...others.filter((each) => !hasCome(each, store.clock.now())), hold];
  });

/** Gives those that were in force. The reading of a used-up window goes with its hold, or it would keep the gate shut. */
export const liftHolds = (store: Store, which: (hold: Hold) => boolean): Promise<Hold[]> =>
  holds.edit(store, (file) => {
    const lifted = file.holds.filter(which);
    const limited = lifted.filter(({ code }) => code === "agent-limit" || code === "agent-overage");
    file.holds = file.holds.filter((hold) => !which(hold));
    file.quota = file.quota.filter(
      ({ agent, usedPercent }) => usedPercent < 100 || !limited.some((it) => it.agent === agent),
    );
    return lifted.filter((hold) => !hasCome(hold, store.clock.now()));
  });

export const liftMendableHolds = (store: Store): Promise<Hold[]> => liftHolds(store, (hold) => hold.mendable);

/** The pause, if one is on. */
export function currentPause(store: Store): Pause | null {
  const { pause } = holds.read(store);
  return pause && (pause.until === null || Date.parse(pause.until) > store.clock.now()) ? pause : null;
}

/** Throws a Wait during the owner's pause. `resume` wakes the schedule, so an endless one needs no end here. */
export function obeyPause(store: Store): void {
  const pause = currentPause(store);
  if (!pause) return;
  const until = pause.until ? Date.parse(pause.until) : store.clock.now() + DAY;
  const why = pause.assumed ? ", since holds.json was damaged and may have held a pause" : "";
  throw new Wait(`heartbeat is paused${why} (\`heartbeat resume\` ends that)`, until);
}
