import { removeLeftovers } from "../../base/files/write-atomically.ts";
import { messageOf, Problem, Wait } from "../../base/problem.ts";
import { soulOfAct } from "../../base/settings/souls.ts";
import { since } from "../../base/time/appointments.ts";
import { HOUR, iso, MINUTE } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import { MAX_ATTEMPTS } from "../task/ladder.ts";
import { requireFreeDisk } from "../upkeep/low-disk.ts";
import type { ActOutcome, FoundWork, Idle, Report } from "./act.ts";
import { actNamed } from "./acts.ts";
import { endAlerts, raiseAlert } from "./alerts.ts";
import { obeyPause } from "./holds.ts";
import { schedule } from "./schedule.ts";
import { canWait, isOverdue, isRoutine, setNextRun } from "./timetable.ts";

const RETRY_AFTER = 15 * MINUTE;
/** More than a task gets, so that a task which kills the process is set aside before its whole act is. */
const MAX_CRASHES = MAX_ATTEMPTS + 2;
const CRASH_REST = 12 * HOUR;

const asAct = (harness: Harness, act: string): Harness => ({
  ...harness,
  actor: { act, soul: soulOfAct(harness.settings.souls, act) },
});

/** What the act has found to do, as a function that does it. */
async function findWork(harness: Harness, act: string): Promise<FoundWork<() => Promise<Report>> | Idle> {
  harness.stopping.throwIfAborted();
  const row = actNamed(harness.settings, act);
  const shut = await row.whyShut?.(harness);
  if (shut) return { idle: shut };
  if (!row.whilePaused) obeyPause(harness);
  const script = await row.load();
  const found = await script.find(harness);
  if ("idle" in found) return found;
  if (row.lane === "work" && !row.onLowDisk) requireFreeDisk(harness);
  return { lines: found.lines, work: () => script.run(harness, found.work) };
}

const waiting = (act: string, wait: Wait): ActOutcome => ({
  act,
  result: wait.broken ? "failed" : "waiting",
  lines: [wait.message],
  lookAgainAt: wait.until,
});

/** `find` alone. */
export async function previewAct(outer: Harness, act: string): Promise<ActOutcome> {
  try {
    const found = await findWork(asAct(outer, act), act);
    return "idle" in found
      ? { act, result: "idle", lines: [found.idle] }
      : { act, result: "would-run", lines: found.lines };
  } catch (error) {
    if (error instanceof Wait) return waiting(act, error);
    throw error;
  }
}

/** Counts a run before it starts, so that one which kills the process every time comes to rest, with an alert. */
async function counted<R>(harness: Harness, act: string, run: () => Promise<R>): Promise<R> {
  if (isRoutine(harness, act) && !isOverdue(harness, act)) return run();
  const now = harness.clock.now();
  const { runs = 0, at = iso(now) } = schedule.read(harness).unfinished[act] ?? {};
  if (runs >= MAX_CRASHES && since(at, now) < CRASH_REST) {
    const message = `${act} was killed ${runs} times in a row, and now runs only twice a day.`;
    await raiseAlert(harness, {
      code: "crash-loop",
      subject: act,
      message,
      remedy: `Run \`heartbeat ${act}\` by hand to see why.`,
      endsWith: act,
    });
    throw new Wait(message, Date.parse(at) + CRASH_REST);
  }
  if (runs > 0) removeLeftovers(harness.stateDir);
  await schedule.edit(harness, ({ unfinished }) =>
    Object.assign(unfinished, { [act]: { runs: runs + 1, at: iso(now) } }),
  );
  try {
    return await run();
  } finally {
    await schedule.edit(harness, ({ unfinished }) => delete unfinished[act]);
  }
}

async function failure(harness: Harness, act: string, error: unknown): Promise<ActOutcome> {
  const problem = error instanceof Problem ? error : new Problem("unexpected", `${act} stopped: ${messageOf(error)}`);
  const { code, message, remedy } = problem;
  // An act that is off was run by hand: its owner reads this, and no tick would end the alert.
  if (harness.settings.cadences[act] !== "off")
    await raiseAlert(harness, { code, subject: code === "unexpected" ? act : "", message, remedy, endsWith: act });
  // A failed sweep has spent its sessions, so it waits for the next cycle.
  return {
    act,
    result: "failed",
    lines: [message, remedy],
    lookAgainAt: code === "sweep" ? undefined : harness.clock.now() + RETRY_AFTER,
  };
}

async function findAndRun(harness: Harness, act: string): Promise<ActOutcome> {
  try {
    const found = await findWork(harness, act);
    const ended = "idle" in found ? found : await counted(harness, act, found.work);
    await endAlerts(harness, ({ endsWith }) => endsWith === act);
    const { lookAgainAt } = ended;
    if ("idle" in ended) return { act, result: "idle", lines: [ended.idle], lookAgainAt };
    return { act, result: ended.failed ? "failed" : "done", lines: ended.lines, lookAgainAt };
  } catch (error) {
    return error instanceof Wait ? waiting(act, error) : failure(harness, act, error);
  }
}

/** Runs one act in a lane that the caller holds. What goes wrong becomes an alert, and the next act goes on. */
export async function runAct(outer: Harness, act: string): Promise<ActOutcome> {
  const harness = asAct(outer, act);
  harness.progress(act, "act");
  const outcome = await findAndRun(harness, act);
  if (!canWait(harness, outcome)) await setNextRun(harness, act, outcome);
  return { ...outcome, lines: outcome.lines.map(harness.secrets.mask) };
}
