export type Outcome = "passed" | "failed" | "skipped";
export type Counts = Record<Outcome, number>;

export interface TestReport {
  /** Empty where the runner names only its failures. */
  passed: string[];
  /** Has a name once for each time that it failed. A file that could not be loaded counts as a test. */
  failed: string[];
  counts: Counts;
}

/** What a reader tells of the output. Every reader sees every line, and many runners print `✔ name`. */
export interface Run {
  /** A run has begun. If the output ends before `finish`, that is a failure under this name. */
  begin(name: string): void;
  /** A result that counts only once this runner's own summary shows whose output it was. */
  hold(outcome: Outcome, name: string): void;
  /** The summary. Where it gives no count, the held results are counted. */
  finish(counts?: Partial<Counts>): void;
  /** A result that no other runner could have printed. */
  add(outcome: Outcome, name: string): void;
  /** The name of a failure that the summary has already counted. */
  nameFailure(name: string): void;
}

/** Makes the reader of one test runner's output. Its lines come without colours or trailing space. */
export type Runner = (run: Run) => (line: string) => void;

export const nested = (...names: (string | undefined)[]): string => names.filter(Boolean).join(" › ");

const WORDS: [RegExp, Outcome][] = [
  [/^(pass|passed)$/, "passed"],
  [/^(fail|failed|failures?|errors?|timed|exec)$/, "failed"],
  [/^(skip|skips|skipped|ignored|pending|todo|xfailed)$/, "skipped"],
];

/** The totals in a line such as `3 passed, 1 failed`. */
export function countsIn(line: string): Counts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const [, n, word = ""] of line.matchAll(/(\d+) ([a-z]+)/g)) {
    const outcome = WORDS.find(([pattern]) => pattern.test(word))?.[1];
    if (outcome) counts[outcome] += Number(n);
  }
  return counts;
}

/** For a summary that gives the total in place of the passes. */
export const outOf = (total: unknown, { failed, skipped }: Omit<Counts, "passed">): Counts => ({
  passed: Math.max(0, Number(total) - failed - skipped),
  failed,
  skipped,
});

/** Ends the name under which a run that broke off counts as one failed test. */
export const UNFINISHED = " did not finish";
