import { listFiles, type Revision } from "../../lib/git/revision.ts";
import type { Gap, Proof } from "../../lib/rules/proof.ts";
import { briefCommand } from "../../lib/rules/proof.ts";
import { code } from "../../lib/rules/text.ts";
import { spoken } from "../../lib/rules/time.ts";
import { startsOn } from "../workflows/event.ts";
import { changedPaths, forkPoint } from "./changed-paths.ts";
import { type CheckResult, gist, notRun, testsRun, worthTelling } from "./check-result.ts";
import { newlyFailing, newlySwallowed, testsPassed } from "./compare.ts";
import type { Base, ProofContext } from "./context.ts";
import { checkGaps, leftOutText, suiteGaps, toolGaps, unrunSuites } from "./gaps.ts";
import { checkEdits, runOldTests } from "./old-tests.ts";
import type { Diff } from "./overlay.ts";
import { checksOf, type LeftOut, type Step } from "./recipe.ts";
import { proveByGreen, proveByTest, unproven } from "./regression.ts";
import { byKey, Trial } from "./trial.ts";

export interface Change {
  revision: Revision;
  kind: string;
  /** The test files that show a bug, as the model names them. */
  tests: readonly string[];
}

const MAX_TESTS_NAMED = 50;

async function diffOf(base: Base, head: Revision): Promise<Diff> {
  const fork = await forkPoint(base.project.revision, head);
  const [paths, before] = await Promise.all([changedPaths(fork, head), listFiles(fork)]);
  return { fork, head, paths, added: new Set(paths).difference(new Set(before)) };
}

/** What CI would start for these files. If that leaves no tests, as for a change to the docs, all of it is taken. */
function startedBy({ recipe }: Base, paths: readonly string[]): { checks: Step[]; leftOut: LeftOut[] } {
  const starts = (each: { paths: string[] }): boolean => startsOn(paths, each.paths);
  const checks = checksOf({ jobs: recipe.jobs.filter(starts) });
  return checks.some(({ role }) => role === "test")
    ? { checks, leftOut: recipe.leftOut.filter(starts) }
    : { checks: checksOf(recipe), leftOut: recipe.leftOut };
}

/** A check that hung on the base, or whose whole job could not run there, would only cost time. */
function canTell({ recipe, results }: Base, checks: readonly Step[]): Step[] {
  const before = byKey(results);
  const ran = ({ key }: Step): boolean =>
    /passed|failed/.test(before.get(key)?.status ?? "") || before.get(key)?.lacked === "condition";
  const inWorkingJob = new Set(
    checksOf({ jobs: recipe.jobs.filter((job) => checksOf({ jobs: [job] }).some(ran)) }).map(({ key }) => key),
  );
  const hung = ({ key }: Step): boolean => before.get(key)?.status === "timeout";
  const testsRan = checks.some((check) => check.role === "test" && ran(check));
  return checks.filter((check) => (hung(check) ? !testsRan : inWorkingJob.has(check.key)));
}

function causeOf(worse: CheckResult, before: CheckResult | undefined): string {
  const name = code(briefCommand(worse.command));
  const swallowed = newlySwallowed(before, worse);
  if (swallowed) return `${name} exits with 0, but tells of a failed test: ${swallowed}`;
  if (worse.status === "passed") return `${name} no longer runs any test`;
  const [test] = before?.status === "failed" ? newlyFailing(before, worse) : [];
  if (test) return `${name} fails in a test that passes on the base: ${test}`;
  return `${name} ${worse.broken ? "no longer builds" : "fails"}: ${gist(worse.detail)}`;
}

/** Runs the base's recipe on a clean checkout of a change, and then each experiment that can tell something more. */
export async function prove(context: ProofContext, base: Base, change: Change): Promise<Proof> {
  const { recipe } = base;
  const diff = await diffOf(base, change.revision);
  const edits = await checkEdits(recipe, diff);
  const trial = new Trial(context, base, diff.fork);
  const { checks, leftOut } = startedBy(base, diff.paths);

  const ran = await trial.run(
    diff.head,
    canTell(base, checks).map(({ key }) => key),
  );
  const head = byKey(ran.results);
  const worse = await trial.blame(diff.head, head, !edits.altersChecks);
  for (const check of checks.filter(({ key }) => !head.has(key))) {
    const { lacked, detail = "", refusedHosts = [] } = trial.before.get(check.key) ?? {};
    head.set(check.key, {
      ...notRun(check, lacked ?? "time", lacked ? detail : "it does not finish on the base"),
      refusedHosts,
    });
  }

  const needsOldTests = worse.length === 0 && edits.altersChecks && edits.changesCode;
  const old = needsOldTests ? await runOldTests(trial, diff, edits, checks) : null;
  const oldTestsFailing = old?.failing.slice(0, MAX_TESTS_NAMED) ?? [];

  async function regression(): Promise<Proof["regression"]> {
    if (worse.length > 0) return unproven("The checks fail with the change.");
    const byGreen =
      edits.changesCode && oldTestsFailing.length === 0 && (await proveByGreen(trial, old?.results ?? head));
    return byGreen || proveByTest(trial, diff, change.tests, head);
  }
  const shown = change.kind === "bug" ? await regression() : null;

  const told = worthTelling([...head.values()]);
  const unrun = unrunSuites(recipe, told, diff.paths);
  const fewer = [...(old?.results ?? (edits.altersChecks ? new Map<string, CheckResult>() : head)).values()].filter(
    (result) => result.status === "passed" && testsPassed(result) < testsPassed(trial.before.get(result.key)),
  );
  const tools = toolGaps(recipe, ran.missingTools);
  const own = (text: string): Gap => ({ text, job: null });
  const anyGreen = told.some((result) => result.status === "passed" || result.suites.length > 0);
  const gaps = [
    ...(trial.outOfTime
      ? [own(`The proof ran out of time after ${spoken(context.proofTimeoutMs)} (PROOF_TIMEOUT).`)]
      : []),
    ...(told.length === 0 && leftOut.every(({ counts }) => !counts)
      ? [own("This repository has no checks that heartbeat could find.")]
      : []),
    ...(oldTestsFailing.length > 0 ? [own("The base's own tests or checks fail on the new code.")] : []),
    ...suiteGaps(recipe, told, leftOut, unrun),
    ...fewer.map((result) =>
      own(
        `${code(briefCommand(result.command))} passes ${testsPassed(result)} of the base's tests, where the base passes ${testsPassed(trial.before.get(result.key))}.`,
      ),
    ),
    ...checkGaps(recipe, told),
    ...leftOutText(leftOut.filter(({ counts }) => counts)),
    ...tools.filter(({ counts }) => counts).map(({ text, job }) => ({ text, job })),
  ];

  const [first] = worse;
  const cause = first
    ? causeOf(first, trial.before.get(first.key))
    : change.kind === "refactor" && oldTestsFailing.length > 0
      ? `a refactor has to pass the tests as they were, and these fail: ${oldTestsFailing.slice(0, 5).join("; ")}`
      : null;
  const outcome = cause
    ? "failed"
    : trial.outOfTime || unrun.length > 0 || !anyGreen
      ? "unchecked"
      : gaps.length > 0
        ? "partial"
        : "passed";
  return {
    outcome,
    checks: told.map((result) => {
      const before = trial.before.get(result.key);
      const blamed = worse.includes(result);
      const failing = blamed ? newlyFailing(before, result).slice(0, MAX_TESTS_NAMED) : [];
      return {
        command: result.command,
        base: before?.status ?? "skipped",
        // A tool that the base had is one that the change took away.
        head: blamed && result.status !== "timeout" && result.lacked !== "setup" ? "failed" : result.status,
        detail: blamed && result.status === "passed" ? `${causeOf(result, before)}.` : result.detail,
        ...(failing.length > 0 && { newlyFailing: failing }),
      };
    }),
    regression: shown,
    cause,
    refusedHosts: [...new Set(told.flatMap(({ refusedHosts }) => refusedHosts))],
    gaps: cause ? [] : gaps,
    notes: [
      ...recipe.notes,
      ...tools.filter(({ counts }) => !counts).map(({ text }) => text),
      ...[...trial.flaky.values()].map(
        ({ command }) =>
          `${code(briefCommand(command))} failed once with this change, and not in the same way when it was run again.`,
      ),
      ...leftOutText(
        leftOut.filter(({ counts, what, reason }) => !counts && (!what || reason.includes("repos.toml"))),
      ).map(({ text }) => text),
    ],
    ...(oldTestsFailing.length > 0 && { oldTestsFailing }),
    hasTests:
      recipe.suites.some(({ hasTests }) => hasTests) ||
      told.some((result) => result.role === "test" || testsRun(result) > 0),
  };
}
