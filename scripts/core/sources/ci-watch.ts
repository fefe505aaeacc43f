// What the sources that go by the forge's CI have in common.
import { z } from "zod";
import { since } from "../../base/time/appointments.ts";
import { iso } from "../../base/time/time.ts";
import { CI_PATIENCE } from "../cycle/reconcile/ci.ts";
import type { CiCheck } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";
import type { OrgRepo } from "../org/org.ts";
import { currentPause } from "../schedule/holds.ts";
import { hasAgentFor } from "../sessions/souls.ts";
import { lowDisk } from "../upkeep/machine.ts";

/** The checks of a commit. One that was cancelled has no result yet, so it neither starts a task nor ends one. */
export async function checksOn({ forge }: Harness, repo: OrgRepo, sha: string): Promise<CiCheck[]> {
  const checks = await forge.ci(repo, sha, repo.settings.ignore_checks);
  return checks.map((check) => (check.cancelled ? { ...check, state: "pending" } : check));
}

export const isGreen = (checks: readonly CiCheck[]): boolean =>
  checks.length > 0 && checks.every(({ state }) => state === "passed");

/** A commit whose CI was read. Until that has `settled`, it is read again at every look. */
export const Watched = z.object({ head: z.string(), since: z.iso.datetime(), settled: z.boolean() });
export type Watched = z.infer<typeof Watched>;

export function watched(
  { clock, settings, forge }: Harness,
  last: Watched | undefined,
  head: string,
  checks: readonly CiCheck[],
): Watched {
  const first = last?.head === head ? last.since : iso(clock.now());
  const patience = checks.some(({ state }) => state === "pending") ? CI_PATIENCE : settings.CI_WAIT;
  return { head, since: first, settled: !forge.hasCi || since(first, clock.now()) >= patience };
}

/** A look may fetch, run checks and comment, and is of use only to a worker. */
export const mayLook = (harness: Harness): boolean =>
  hasAgentFor(harness, "worker") && !currentPause(harness) && !lowDisk(harness.settings);
