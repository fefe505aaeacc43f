import type { Revision } from "../../lib/git/revision.ts";
import type { Proof } from "../../lib/rules/proof.ts";
import { HOUR } from "../../lib/rules/time.ts";
import { forgetBase } from "./base.ts";
import { changedPaths, forkPoint } from "./changed-paths.ts";
import type { Base, ProofContext } from "./context.ts";
import { isOlder } from "./memory.ts";
import { ecosystemsOf, type Plan } from "./plan.ts";
import { proveRegression } from "./regression.ts";
import { type CheckResult, gist, runCheck, runChecks } from "./run-check.ts";
import { layOut, type SetupFailure, setUp, withScratch } from "./working-copy.ts";

export interface Change {
  revision: Revision;
  kind: string;
  /** The test files that show a bug, as the model names them. */
  tests: readonly string[];
}

/** Runs the base's checks on a clean checkout of a change. */
export function prove(context: ProofContext, base: Base, change: Change): Promise<Proof> {
  return withScratch(context, base.project, async (folder) => {
    const head = change.revision;
    const copy = await layOut(context, base, head, folder);
    const failure = await setUp(context, base, copy);
    if (failure) return notSetUp(base, change, failure, await baseSetsUp(context, base, folder));
    const verdicts = await runChecks(context, copy, base.plan.checks);
    const before = await baseVerdicts(context, base, verdicts, folder);
    const worse = verdicts.find((verdict, at) => isWorse(verdict, before[at]));

    const fork = await forkPoint(base.project.revision, head);
    const paths = await changedPaths(fork, head);
    const fix = { head, fork, paths, tests: change.tests, verdicts };
    const regression = async (): Promise<Proof["regression"]> =>
      worse
        ? { proven: false, reason: "The checks fail with the change." }
        : proveRegression(context, { ...base, checks: before }, fix, folder);
    return {
      outcome: worse ? "failed" : isCovered(base.plan, verdicts, paths) ? "passed" : "unchecked",
      checks: verdicts.map((verdict, at) => ({
        command: verdict.command,
        base: before[at]?.status ?? "skipped",
        // A tool that the base had is one that the change took away.
        head: verdict.status === "skipped" && isWorse(verdict, before[at]) ? "failed" : verdict.status,
        detail: verdict.detail,
      })),
      regression: change.kind === "bug" ? await regression() : null,
      cause: worse
        ? `\`${worse.command}\` ${worse.broken ? "no longer builds" : "fails"}: ${gist(worse.detail)}`
        : null,
      refusedHosts: [...new Set(verdicts.flatMap(({ refusedHosts }) => refusedHosts))],
    };
  });
}

/** Red on the base is not held against a change, unless the change stops it from even compiling. */
function isWorse(head: CheckResult, base: CheckResult | undefined): boolean {
  if (head.status === "passed" || !base) return false;
  return base.status === "passed" || (base.status === "failed" && head.broken && !base.broken);
}

/** Where there are tests, only passing tests vouch for a change: those of each language that it touches. */
function isCovered(plan: Plan, verdicts: readonly CheckResult[], paths: readonly string[]): boolean {
  const passed = plan.checks.filter((_, at) => verdicts[at]?.status === "passed");
  const tests = plan.checks.filter(({ role }) => role === "test");
  const touched = ecosystemsOf(plan).filter(({ sources }) => paths.some((path) => sources.test(path)));
  const groups = [
    tests,
    ...touched.map(({ name }) => tests.filter(({ ecosystem }) => [name, "make", null].includes(ecosystem))),
  ];
  return (
    passed.length > 0 && groups.every((group) => group.length === 0 || group.some((check) => passed.includes(check)))
  );
}

/** Before a change is blamed, an old verdict on the base is taken again: a toolchain may have been upgraded since. */
async function baseVerdicts(
  context: ProofContext,
  base: Base,
  head: readonly CheckResult[],
  folder: string,
): Promise<CheckResult[]> {
  const suspect = head.findLastIndex((verdict, at) => isWorse(verdict, base.checks[at]));
  if (suspect < 0 || !isOlder(context, base.checkedAt, HOUR)) return base.checks;
  const copy = await layOut(context, base, base.project.revision, folder);
  if (await setUp(context, base, copy)) return base.checks;
  const now = [...base.checks];
  for (const [at, check] of base.plan.checks.slice(0, suspect + 1).entries())
    now[at] = await runCheck(context, copy, check);
  if (now.some(({ status }, at) => status !== base.checks[at]?.status)) forgetBase(context, base.project);
  return now;
}

/** A registry's outage fails the base's set-up too, and is not the change's fault. */
async function baseSetsUp(context: ProofContext, base: Base, folder: string): Promise<boolean> {
  const failure = await setUp(context, base, await layOut(context, base, base.project.revision, folder));
  if (failure) forgetBase(context, base.project);
  return !failure;
}

function notSetUp(base: Base, change: Change, { command, detail, refusedHosts }: SetupFailure, blamed: boolean): Proof {
  return {
    outcome: blamed ? "failed" : "unchecked",
    checks: [
      { command, base: blamed ? "passed" : "failed", head: "failed", detail },
      ...base.checks.map((check) => ({
        command: check.command,
        base: check.status,
        head: "skipped" as const,
        detail: "set-up failed",
      })),
    ],
    regression: change.kind === "bug" ? { proven: false, reason: "The change cannot be set up." } : null,
    cause: blamed ? `\`${command}\` fails: ${gist(detail)}` : null,
    refusedHosts,
  };
}
