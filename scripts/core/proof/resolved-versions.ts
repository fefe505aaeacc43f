// Where no lockfile pins them, the registry decides a repository's versions. It is asked once a week, and every base and
// change in between gets that answer.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../base/time/time.ts";
import { buildsOf, readCached, writeCached } from "./base-cache.ts";
import type { Project, ProofContext } from "./context.ts";

const MAX_AGE = 7 * DAY;

const recordOf = (context: ProofContext, project: Project): string => join(buildsOf(context, project), "resolved.json");

/** When the present week began. The first to ask begins it. */
export function resolvedAt(context: ProofContext, project: Project): number {
  const known = readCached(recordOf(context, project));
  const at = known?.at ?? context.clock.now();
  if (!known) writeCached(recordOf(context, project), { at, value: true });
  return at;
}

/** Whether what ran at that time had other versions than a clone gets now. */
export const isResolvedSince = (context: ProofContext, project: Project, time: number): boolean =>
  (readCached(recordOf(context, project))?.at ?? time) > time;

/** Ends a week that is over, or that the clock has jumped back from, and says whether it did. */
export function expireResolved(context: ProofContext, project: Project): boolean {
  const now = context.clock.now();
  const age = now - (readCached(recordOf(context, project))?.at ?? now);
  if (age >= 0 && age < MAX_AGE) return false;
  rmSync(recordOf(context, project));
  return true;
}
