import { z } from "zod";
import { isRed, type Proof } from "./proof.ts";

/** `transcript` is its file under transcripts/, until that is pruned. */
export const SessionRef = z.object({ name: z.string(), role: z.string(), transcript: z.string() });
export type SessionRef = z.infer<typeof SessionRef>;

/** What a failed attempt left to read. */
export const Remains = z.object({
  /** What its worker says that it did, and the files that it changed. */
  tried: z.object({ title: z.string(), summary: z.string(), paths: z.array(z.string()) }).optional(),
  /** The checks that it broke. `tests` is empty where the runner names none. */
  failing: z.array(z.object({ command: z.string(), tests: z.array(z.string()), output: z.string() })).optional(),
  /** The probe that showed its refactor to change behaviour. */
  probe: z.string().optional(),
});
export type Remains = z.infer<typeof Remains>;

/** An attempt that failed. */
export const Attempt = Remains.extend({
  number: z.number(),
  at: z.iso.datetime(),
  cause: z.string(),
  sessions: z.array(SessionRef),
});
export type Attempt = z.infer<typeof Attempt>;

/** A probe is run only once the checks are through, so where it ran, it is what failed the proof. */
const failedByProbe = ({ outcome, comparison, noComparison }: Proof): boolean =>
  outcome === "failed" && Boolean(comparison || noComparison);

/** The checks to blame for a failed proof. Those that were red anyway count only if nothing else explains it. */
export function brokenChecks(proof: Proof): Proof["checks"] {
  const { checks, oldTestsFailing = [] } = proof;
  const red = failedByProbe(proof) ? [] : checks.filter(({ head, detail }) => isRed(head) && detail);
  const worse = red.filter(({ base, newlyFailing }) => !isRed(base) || newlyFailing?.length);
  return worse.length > 0 || oldTestsFailing.length > 0 ? worse : red;
}
