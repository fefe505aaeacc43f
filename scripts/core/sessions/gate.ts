import { Problem, Wait } from "../../base/problem.ts";
import { ceilingsFor, type Settings } from "../../base/settings/settings.ts";
import type { Soul } from "../../base/settings/souls.ts";
import { readNumber } from "../../base/settings/values.ts";
import type { Store } from "../../base/state/store.ts";
import { oneLine, withFullStop } from "../../base/text/text.ts";
import { hasCome, untilHours } from "../../base/time/appointments.ts";
import { HOUR } from "../../base/time/time.ts";
import { startLimit } from "../agents/quota.ts";
import type { Harness } from "../harness/harness.ts";
import { runOwnerCommand } from "../harness/owner-command.ts";
import { machineOf, type Place, placesIn } from "../jobs/place.ts";
import { runJobAt } from "../jobs/run-job.ts";
import { endAlert, raiseAlert } from "../schedule/alerts.ts";
import { followClock } from "../schedule/clock-jumps.ts";
import { belongsTo, type Hold, holds, obeyPause, putHold } from "../schedule/holds.ts";
import { appointment } from "../schedule/schedule.ts";
import { accountOf } from "./account.ts";
import { atBest, ceilingReached } from "./budget.ts";
import { ledger } from "./ledger.ts";

/** With `AGENT=none` nothing may spend, whatever a soul says. */
export const agentOf = (settings: Settings, soul: Pick<Soul, "agent">): string =>
  settings.AGENT === "none" ? "none" : (soul.agent ?? settings.AGENT);

export const agentsInUse = (settings: Settings): string[] => [
  ...new Set([...settings.souls, ...settings.tenants].map((user) => agentOf(settings, user))),
];

/** Why no session of this agent and tier may start, going by what is stored. It only reads. */
export function shutGate(
  store: Store,
  settings: Settings,
  agent: string,
  tier?: Soul["tier"],
  machine?: string,
): Wait | null {
  if (agent === "none") return null;
  const now = store.clock.now();
  const account = { ...accountOf(store, settings, agent, tier), machine };
  const stored = holds.read(store);
  const hold = stored.holds.find((each) => belongsTo(each, account) && !hasCome(each, now));
  if (hold) return new Wait(hold.reason, Date.parse(hold.dueAt));

  const most = startLimit(settings.QUOTA_RESERVE);
  const full = stored.quota.find((each) => belongsTo(each, account) && each.usedPercent >= most && !hasCome(each, now));
  if (full) {
    const reason = `${Math.round(full.usedPercent)}% of the subscription's ${full.window} window is used, and QUOTA_RESERVE leaves you the rest`;
    return new Wait(reason, Date.parse(full.dueAt));
  }
  const { sessions, spent } = ledger.read(store);
  if (spent && Date.parse(spent.dueAt) > now)
    return new Wait(
      "the record of the last day's sessions is lost, so the day counts as spent",
      Date.parse(spent.dueAt),
    );
  // A running session's charge may yet shrink, so it shuts the gate only when its successor is booked.
  const ceiling = ceilingReached(atBest(sessions), ceilingsFor(settings, agent), now);
  return ceiling && new Wait(ceiling.reason, ceiling.until);
}

/** For an act's `find`: throws the Wait that a session of this soul would meet. */
export function expectOpenGate(harness: Harness, soul: Soul, machine?: string): void {
  const shut = shutGate(harness, harness.settings, agentOf(harness.settings, soul), soul.tier, machine);
  if (shut) throw shut;
}

/** The subject of an alert about an agent, which on one machine of several only a session there can end. */
export const agentSubject = (agent: string, machine?: string): string => (machine ? `${agent} on ${machine}` : agent);

/** Stops sessions for a while, with one alert however often it happens. No task is blamed. */
export async function holdSessions(
  harness: Harness,
  problem: Problem,
  agent: string | null,
  ms: number,
  { subject, ...scope }: Pick<Hold, "credential" | "model" | "machine"> & { subject?: string } = {},
): Promise<Wait> {
  const now = harness.clock.now();
  const { code, message, remedy } = problem;
  await putHold(harness, { ...appointment(now, now + ms), code, agent, ...scope, reason: message, mendable: true });
  await raiseAlert(harness, { code, subject: subject ?? agentSubject(agent ?? "", scope.machine), message, remedy });
  return new Wait(`${withFullStop(message)} ${remedy}`, now + ms, true);
}

/** Runs the owner's USAGE_CHECK_CMD, outside the sandbox since it needs their login. */
export async function readPace(settings: Settings, command: string): Promise<{ pace: number } | { fault: string }> {
  const said = await runOwnerCommand(settings, command, settings.USAGE_CHECK_TIMEOUT);
  if ("fault" in said) return said;
  const pace = readNumber(said.stdout.trim());
  return pace === undefined ? { fault: `printed "${oneLine(said.stdout, 60)}", which is not a number` } : { pace };
}

async function checkPace(harness: Harness): Promise<void> {
  const { settings, clock } = harness;
  const reading = settings.USAGE_CHECK_CMD ? await readPace(settings, settings.USAGE_CHECK_CMD) : null;
  if (reading && "fault" in reading)
    throw await holdSessions(harness, new Problem("usage-command", `USAGE_CHECK_CMD ${reading.fault}.`), null, HOUR);
  await endAlert(harness, "usage-command");
  if (!reading || reading.pace <= settings.PACE_THRESHOLD) return;
  const reason = `the usage pace is ${reading.pace}, over PACE_THRESHOLD (${settings.PACE_THRESHOLD})`;
  const until = clock.now() + HOUR;
  await putHold(harness, { ...appointment(clock.now(), until), code: "pace", agent: null, reason, mendable: true });
  throw new Wait(reason, until);
}

/**
 * Throws a Wait, or a Problem, unless a session of this soul may start now. It spends nothing.
 * Without a `place`, the sandbox and the agent are tried only if all jobs run in one.
 */
export async function passGate(harness: Harness, soul: Soul, place?: Place): Promise<void> {
  await followClock(harness);
  obeyPause(harness);
  const [runner = null, ...others] = place ? [place.runner] : placesIn(harness.settings);
  const machine = place && machineOf(harness.settings, runner);
  expectOpenGate(harness, soul, machine);
  async function tryOnce(agent: string | null): Promise<void> {
    const check = async (): Promise<void> =>
      void (await runJobAt(harness, runner, { is: "ready", agent, beside: place?.copy }));
    if (others.length === 0) await harness.once(`${agent} at ${runner}`, check);
  }
  await tryOnce(null);
  const agent = agentOf(harness.settings, soul);
  if (agent === "none") return;
  await harness.inTurn("pace", () => checkPace(harness));
  try {
    await tryOnce(agent);
  } catch (error) {
    throw error instanceof Problem ? await holdSessions(harness, error, agent, HOUR, { machine }) : error;
  }
}

/** Throws a Wait until WORK_HOURS begin. */
export function expectWorkHours({ settings, clock }: Harness): void {
  const closed = untilHours(settings.WORK_HOURS, clock.now());
  if (closed > 0) throw new Wait("it is outside WORK_HOURS", clock.now() + closed);
}
