import { z } from "zod";
import { oneLine } from "../../base/text/text.ts";

const Status = z.enum(["passed", "failed", "timeout", "skipped"]);

/** Something that a proof does not show. */
const Gap = z.object({
  /** One sentence of markdown, with a repository's own words in code spans. */
  text: z.string(),
  /** The name of the forge's check that would run what is missing. Null if no job of CI would. */
  job: z.string().nullable(),
});

/** A case that went differently. A side that did not print it is null. */
const Difference = z.object({ input: z.string(), before: z.string().nullable(), after: z.string().nullable() });
export type Difference = z.infer<typeof Difference>;

/** What a probe printed on the base, against what it printed on the head. */
const Comparison = z.object({
  cases: z.number(),
  changed: z.number(),
  /** A few of the changed cases, chosen to show each sort of difference. */
  rows: z.array(Difference),
  /** How many more were dropped, since two runs of the same code disagree on them. */
  unstable: z.number().optional(),
  /** How many more were dropped, since they look unchanged but hold U+FFFD, which may stand for different bytes. */
  unreadable: z.number().optional(),
  /** The last case was dropped, since the lines after it differ, which may be part of its result or not. */
  lastInDoubt: z.boolean().optional(),
});
export type Comparison = z.infer<typeof Comparison>;

/** How a probe went. A `reason` follows "The probe is no evidence: ", with a repository's words in code spans. */
export const Probed = z.discriminatedUnion("is", [
  z.object({ is: z.literal("compared"), comparison: Comparison }),
  z.object({
    is: z.literal("no-evidence"),
    reason: z.string(),
    /** It ran on the base, so the change may be what broke it. */
    onlyOnHead: z.literal(true).optional(),
  }),
]);
export type Probed = z.infer<typeof Probed>;

/** What the harness itself saw when it ran a repository's checks on a change. */
export const Proof = z.object({
  /** See docs/proof.md. Only `passed` is ever shown as a pass. */
  outcome: z.enum(["passed", "partial", "unchecked", "failed"]),
  checks: z.array(
    z.object({
      command: z.string(),
      base: Status,
      head: Status,
      /** The end of its output where it failed, or the reason that it was skipped. */
      detail: z.string(),
      /** The tests that fail with the change and not on the base, where the runner names them. */
      newlyFailing: z.array(z.string()).optional(),
    }),
  ),
  /** For a bug fix: whether its test fails on the base and passes on the head. */
  regression: z.object({ proven: z.boolean(), reason: z.string() }).nullable(),
  /** Why the outcome is `failed`, in one line. */
  cause: z.string().nullable(),
  refusedHosts: z.array(z.string()),
  /** Why the outcome is `partial` or `unchecked`. */
  gaps: z.array(Gap),
  /** Sentences that do not bear on the outcome, such as a job for Windows that was not run, or a flaky check. */
  notes: z.array(z.string()),
  /** The base's own tests, or else its check commands, that fail on the new code once the change's edits to them are undone. */
  oldTestsFailing: z.array(z.string()).optional(),
  /** False if the repository has no tests at all. */
  hasTests: z.boolean(),
  /** What the worker's probe showed. */
  comparison: Comparison.nullish(),
  /** Why its probe is no evidence, if it gave one and there is no comparison. */
  noComparison: z.string().optional(),
  /** Whether the new tests catch a planted fault that the old ones miss. Null if that is not known. */
  catches: z.boolean().nullish(),
  /** What was seen of that fault, or that there is none, in a sentence. */
  faultSeen: z.string().optional(),
});
export type Proof = z.infer<typeof Proof>;
export type Gap = z.infer<typeof Gap>;
export type CheckStatus = z.infer<typeof Status>;

export const isRed = (status: CheckStatus): boolean => status === "failed" || status === "timeout";

/** A check may be a whole script. That is named by the comment that it opens with, or else its first line. */
export function briefCommand(command: string): string {
  const [first = "", ...more] = command.trim().split("\n");
  return first.startsWith("# ") ? oneLine(first.slice(2), 100) : oneLine(first, 100) + (more.length > 0 ? " …" : "");
}
