import { makeRoom } from "./lib/bounds/room.ts";
import { noteStopIsOver } from "./lib/bounds/stopped.ts";
import { forgetUnusedAgents } from "./lib/harness/agent-health.ts";
import { alertOnDamage } from "./lib/harness/damage.ts";
import type { Harness } from "./lib/harness/harness.ts";
import { mailAlerts } from "./lib/harness/mail-alerts.ts";
import { closeLane, openLane } from "./lib/harness/timetable.ts";
import { watchToken } from "./lib/harness/token-life.ts";
import type { Lane } from "./lib/rules/acts.ts";
import { MINUTE } from "./lib/rules/time.ts";
import { endOrphans } from "./lib/sandbox/orphans.ts";
import { claimCache } from "./lib/settings/cache-folder.ts";
import { soulOfAct } from "./lib/settings/souls.ts";
import { logEvent } from "./lib/state/events.ts";
import { lockHolder, tryLock } from "./lib/state/kernel-lock.ts";
import { tidyLedger } from "./lib/state/ledger.ts";
import { orgMemory } from "./lib/state/org-memory.ts";
import { forgetPhases } from "./lib/state/phases.ts";
import { forgetUnwatched } from "./lib/watch/conditions.ts";
import type { Outcome } from "./run-act.ts";

/** Mails each alert that has started or ended, and delivers whatever waits in the outbox. */
async function sendMail(harness: Harness): Promise<Outcome[]> {
  await alertOnDamage(harness);
  const cause = await mailAlerts(harness);
  return cause
    ? [
        {
          act: "mail",
          result: "waiting",
          lines: [`${cause} It waits in the outbox.`],
          lookAgainAt: harness.clock.now() + 4 * MINUTE,
        },
      ]
    : [];
}

/** Runs acts under a lane's lock, and then tells the owner what they must know. Null if another process has the lane. */
export async function inLane(
  outer: Harness,
  lane: Lane,
  who: string | undefined,
  acts: () => Promise<Outcome[]>,
): Promise<Outcome[] | null> {
  // What is logged between the acts is not the owner's doing, but that of the soul who reports.
  const harness = { ...outer, actor: { act: "tick", soul: soulOfAct(outer.settings.souls, "digest") } };
  using lock = tryLock(harness, lane, who);
  if (!lock) return null;
  const full = await makeRoom(harness, lane);
  if (full) return [{ act: "mail", result: "failed", lines: full }];
  const opening = await openLane(harness, lane);
  if (lane === "work") {
    claimCache(harness.settings.CACHE_DIR, harness.stateDir);
    if (await endOrphans(harness.settings.CACHE_DIR))
      logEvent(harness, { type: "note", text: "Ended a sandbox that a killed tick had left running" });
    await tidyLedger(harness);
    await forgetPhases(harness);
    await forgetUnusedAgents(harness);
    await watchToken(harness);
    // Reading shows the damage, as it has just done for the live tasks. No act may take these for absent.
    orgMemory.read(harness);
    await alertOnDamage(harness);
  } else await forgetUnwatched(harness);
  const outcomes = await acts();
  if (lane === "work") await (await import("./lib/cycle/requests/tasks-file.ts")).reportToTasksFile(harness);
  outcomes.push(...(await sendMail(harness)));
  await closeLane(harness, opening, outcomes);
  if (lane === "work") await noteStopIsOver(harness);
  return outcomes;
}

/** Why `inLane` gave null, to follow "the". */
export const heldBy = (harness: Harness, lane: Lane): string =>
  `${lane} lane is held by ${lockHolder(harness, lane) ?? "another process"}`;
