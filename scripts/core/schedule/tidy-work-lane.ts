import { claimCache } from "../../base/settings/cache-folder.ts";
import { logEvent } from "../../base/state/events.ts";
import type { Harness } from "../harness/harness.ts";
import { forgetUnusedRunners } from "../jobs/runner/outage.ts";
import { endOrphans } from "../jobs/sandbox/orphans.ts";
import { orgMemory } from "../org/org-memory.ts";
import { forgetUnusedAgents } from "../sessions/agent-health.ts";
import { tidyLedger } from "../sessions/ledger.ts";
import { watchToken } from "../sessions/token-life.ts";
import { forgetPhases } from "../task/store.ts";
import { alertOnDamage } from "./damage.ts";

/** For the work lane's new holder, before any act: clears what a kill or a change of settings has left. */
export async function tidyWorkLane(harness: Harness): Promise<void> {
  claimCache(harness.settings.CACHE_DIR, harness.stateDir);
  if (await endOrphans(harness.settings.CACHE_DIR))
    logEvent(harness, { type: "note", text: "Ended a sandbox that a killed tick had left running" });
  await tidyLedger(harness);
  await forgetPhases(harness);
  await forgetUnusedAgents(harness);
  await forgetUnusedRunners(harness);
  await watchToken(harness);
  // A damaged file is noticed only when it is read, and no act may mistake it for an empty one.
  orgMemory.read(harness);
  await alertOnDamage(harness);
}
