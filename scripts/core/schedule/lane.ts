import { Problem } from "../../base/problem.ts";
import { soulOfAct } from "../../base/settings/souls.ts";
import { lockHolder, tryLock } from "../../base/state/kernel-lock.ts";
import { MINUTE } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import { closeRunners } from "../jobs/place.ts";
import { freeDiskSpace } from "../upkeep/low-disk.ts";
import { migrateState } from "../upkeep/migration.ts";
import { endStopAlert } from "../upkeep/stop-alert.ts";
import { sendAlerts } from "../views/mail/alert-mail.ts";
import type { ActOutcome } from "./act.ts";
import { actNamed, LANES, type Lane, laneChores } from "./acts.ts";
import { alertOnDamage } from "./damage.ts";
import { runAct } from "./run-act.ts";
import { closeLane, openLane } from "./timetable.ts";

/** Mails each alert that has started or ended, and delivers whatever waits in the outbox. */
async function sendMail(harness: Harness): Promise<ActOutcome[]> {
  await alertOnDamage(harness);
  const cause = await sendAlerts(harness);
  if (!cause) return [];
  const lookAgainAt = harness.clock.now() + 4 * MINUTE;
  return [{ act: "mail", result: "waiting", lines: [`${cause} It waits in the outbox.`], lookAgainAt }];
}

/** Runs acts under a lane's lock, and then tells the owner what they must know. Null if another process has the lane. */
export async function inLane(
  outer: Harness,
  lane: Lane,
  who: string | undefined,
  acts: () => Promise<ActOutcome[]>,
): Promise<ActOutcome[] | null> {
  // Events between the acts are logged under the soul that sends the mail, not under the owner.
  const harness = { ...outer, actor: { act: "tick", soul: soulOfAct(outer.settings.souls, "digest") } };
  using lock = tryLock(harness, lane, who);
  if (!lock) return null;
  const full = await freeDiskSpace(harness, lane);
  if (full) return [{ act: "mail", result: "failed", lines: full }];
  if (!(await migrateState(harness, harness.settings, lane))) return null;
  const opening = await openLane(harness, lane);
  if (lane === "work") await (await import("./tidy-work-lane.ts")).tidyWorkLane(harness);
  for (const chore of laneChores.all()) if (chore.lane === lane) await chore.run(harness);
  const outcomes = await acts().finally(() => closeRunners(harness));
  if (lane === "work") await (await import("../sources/requests/tasks-file.ts")).reportToTasksFile(harness);
  outcomes.push(...(await sendMail(harness)));
  await closeLane(harness, opening, outcomes);
  if (lane === "work") await endStopAlert(harness);
  return outcomes;
}

/** Names the lane that kept `inLane` out, and the process that holds it. A migration needs the other lane too. */
export function heldBy(harness: Harness, wanted: Lane): string {
  const lane = [wanted, ...LANES].find((each) => lockHolder(harness, each)) ?? wanted;
  return `${lane} lane is held by ${lockHolder(harness, lane) ?? "another process"}`;
}

/** Runs a command that is no act of a tick under the work lane's lock, or names its holder. */
export async function inWorkLane<T>(harness: Harness, work: () => Promise<T>): Promise<T> {
  let done: { result: T } | undefined;
  const ran = await inLane(harness, "work", `\`heartbeat ${harness.actor.act}\``, async () => {
    done = { result: await work() };
    return [];
  });
  if (done) return done.result;
  if (ran) throw new Problem("state", ran[0]?.lines[0] ?? "The disk is full.");
  throw new Problem("busy", `The ${heldBy(harness, "work")}.`);
}

/** Runs acts whatever their cadence, under their lanes' locks and behind the same gates as a tick. */
export async function byHand(
  harness: Harness,
  acts: readonly string[],
  tell: (outcome: ActOutcome) => void,
): Promise<ActOutcome[]> {
  const outcomes: ActOutcome[] = [];
  for (const lane of LANES) {
    const own = acts.filter((act) => actNamed(harness.settings, act).lane === lane);
    if (own.length === 0) continue;
    const ran = await inLane(harness, lane, `\`heartbeat ${own[0]}\``, async () => {
      const done: ActOutcome[] = [];
      for (const act of own) {
        const outcome = await runAct(harness, act);
        done.push(outcome);
        tell(outcome);
      }
      return done;
    });
    if (!ran) throw new Problem("busy", `The ${heldBy(harness, lane)}.`);
    ran.filter(({ act }) => act === "mail").forEach(tell);
    outcomes.push(...ran);
  }
  return outcomes;
}
