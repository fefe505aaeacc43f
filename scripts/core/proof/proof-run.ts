import type { Revision } from "../../base/git/revision.ts";
import { HOUR } from "../../base/time/time.ts";
import { forgetBase } from "./base.ts";
import { isOlder } from "./base-cache.ts";
import type { CheckResult, ChecksResult } from "./check-result.ts";
import { failsOnlyInUnseen, inViewOf, isWorse, newlyFailing, type TestTexts } from "./compare.ts";
import type { Base, ProofContext } from "./context.ts";
import { type RecipeJob, stepsOf } from "./recipe.ts";
import { isResolvedSince } from "./resolved-versions.ts";
import { runChecks } from "./run-checks.ts";

export type Results = Map<string, CheckResult>;
/** A step, or its result. */
type Keyed = { key: string };
type Steps = Pick<RecipeJob, "steps">;

export const byKey = (results: readonly CheckResult[]): Results =>
  new Map(results.map((result) => [result.key, result]));

/** The runs of one proof, which share one deadline and what is known of the base. */
export class ProofRun {
  /** How each step goes on the base, as last seen. */
  readonly before: Results;
  /** The checks that failed once and then did not. */
  readonly flaky: Results = new Map();
  outOfTime = false;
  private readonly rechecked = new Set<string>();
  private readonly deadline: number;

  constructor(
    private readonly context: ProofContext,
    readonly base: Base,
    private readonly fork: Revision,
    private readonly testTexts: TestTexts,
  ) {
    this.before = byKey(base.results);
    this.deadline = performance.now() + context.proofTimeoutMs;
  }

  /** Runs these checks, and what prepares for them. */
  async check(revision: Revision, checks: readonly Keyed[]): Promise<ChecksResult> {
    const isBase = revision === this.base.project.revision;
    const ran = await runChecks(this.context, {
      ...this.base,
      revision,
      since: isBase ? revision.sha : this.fork.sha,
      only: checks.map(({ key }) => key),
      timeoutMs: this.deadline - performance.now(),
      of: isBase ? "base" : "change",
    });
    this.outOfTime ||= performance.now() >= this.deadline && ran.results.some(({ lacked }) => lacked === "time");
    return ran;
  }

  /** Runs these checks on the base again, unless this proof has done so. */
  async recheck(checks: readonly Keyed[]): Promise<void> {
    const wanted = checks.filter(({ key }) => !this.rechecked.has(key));
    const { results } = await this.check(this.base.project.revision, wanted);
    for (const result of results.filter(({ lacked }) => lacked !== "time")) {
      if (result.status !== this.before.get(result.key)?.status) forgetBase(this.context, this.base.project);
      this.before.set(result.key, result);
      this.rechecked.add(result.key);
    }
  }

  /** Whether a check fails only in what the base did not run, so that it is neither blamed nor excused. */
  isUndecided(result: CheckResult): boolean {
    return failsOnlyInUnseen(this.before.get(result.key), result, this.testTexts);
  }

  /**
   * The checks that are worse on this commit than on the base, twice running. Nothing is excused by an old verdict on
   * the base. A result that the second run did not bear out is replaced in `results`. Given `jobs`, it takes them in
   * turn and stops at the first that is worse.
   */
  async worseChecks(
    revision: Revision,
    results: Results,
    sameTests: boolean,
    jobs: readonly Steps[] = [{ steps: stepsOf(this.base.recipe) }],
  ): Promise<CheckResult[]> {
    const cleared = new Set<string>();
    const isBlamed = (result: CheckResult): boolean =>
      isWorse(this.before.get(result.key), result, sameTests) && !this.isUndecided(result);
    const confirmIn = async ({ steps }: Steps): Promise<CheckResult[]> => {
      const suspects = (): CheckResult[] =>
        steps
          .flatMap(({ key }) => results.get(key) ?? [])
          .filter((result) => !cleared.has(result.key) && isBlamed(result));
      // A toolchain may have been upgraded since the base was checked, or a registry may be down.
      const { project, checkedAt } = this.base;
      const stale = isOlder(this.context, checkedAt, HOUR) || isResolvedSince(this.context, project, checkedAt);
      const doubtful = suspects().filter(
        ({ key, role, lacked }) => stale || lacked || role === "setup" || this.before.get(key)?.status !== "passed",
      );
      await this.recheck(doubtful);
      const firsts = suspects();
      const seconds = byKey((await this.check(revision, firsts)).results);
      return firsts.flatMap((first) => {
        const [before, second = first] = [this.before.get(first.key), seconds.get(first.key)];
        const [once, twice] = [newlyFailing(before, first), newlyFailing(before, second)];
        const isOtherTest =
          before?.status !== "passed" &&
          once.length > 0 &&
          twice.length > 0 &&
          !twice.some((name) => once.includes(name));
        if (isBlamed(second) && !isOtherTest) return [first];
        cleared.add(first.key);
        results.set(first.key, second);
        if (second.lacked !== "time" && !first.lacked) this.flaky.set(first.key, first);
        return [];
      });
    };

    const confirm = async (): Promise<CheckResult[]> => {
      for (const job of jobs) {
        const worse = await confirmIn(job);
        if (worse.length > 0) return worse;
      }
      return [];
    };

    let worse = await confirm();
    if (worse.length === 0) {
      const red = [...results.values()].filter(({ status, ownDetail }) => status === "failed" || ownDetail);
      await this.recheck(
        red.filter(({ key, status }) => {
          const before = this.before.get(key)?.status;
          return status === "failed" ? before !== "passed" : before === "failed";
        }),
      );
      worse = await confirm();
    }
    // Only now, since the base too may have lost its tool or its host when it was run again.
    for (const [key, result] of results) results.set(key, inViewOf(this.before.get(key), result));
    return worse.flatMap(({ key }) => results.get(key) ?? []);
  }
}
