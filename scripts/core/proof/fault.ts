import { changedPaths } from "../../base/git/diff.ts";
import type { Revision } from "../../base/git/revision.ts";
import { code, pathsText } from "../../base/text/text.ts";
import { belongsToTests, definesChecks, mixesChecks } from "../ecosystems/index.ts";
import type { Proof } from "../task/proof.ts";
import { startsOn } from "../workflows/event.ts";
import { type CheckResult, testsRun } from "./check-result.ts";
import { isWorse, newlyFailing } from "./compare.ts";
import type { CheckEdits } from "./old-tests.ts";
import { type Diff, mixedFiles, overlay, withPatch } from "./overlay.ts";
import { byKey, type ProofRun, type Results } from "./proof-run.ts";
import { stepsOf } from "./recipe.ts";

type FaultSeen = Required<Pick<Proof, "catches" | "faultSeen">>;

export const untried = (why: string): FaultSeen => ({
  catches: null,
  faultSeen: `The planted fault is no evidence: ${why}.`,
});

/** Why a run says nothing of what its tests catch, if it does not. */
function whySilent({ lacked, status, broken }: CheckResult, without: CheckResult | undefined): string | null {
  if (lacked === "time") return "the proof ran out of time before it was tried";
  if (lacked) return "the tests cannot be set up with it";
  if (status === "timeout") return "the tests do not finish with it";
  return broken && !without?.broken ? "the code does not compile or import with it" : null;
}

/** The checks that run tests, and that say something without the fault. A linter that finds it is no test. */
function testsAmong(head: Results, flaky: Results): CheckResult[] {
  const all = [...head.values()].filter(({ role }) => role !== "setup");
  const ofTests = all.filter((result) => result.role === "test" || testsRun(result) > 0);
  return (ofTests.length > 0 ? ofTests : all.filter(({ role }) => role === "other")).filter(
    (result) => !flaky.has(result.key) && (result.status === "passed" || testsRun(result) > 0),
  );
}

/** How the base went in the steps that the change did not start, and that an edit to these files might. */
function unstarted({ base, before }: ProofRun, head: Results, paths: readonly string[]): Results {
  const steps = stepsOf({ jobs: base.recipe.jobs.filter((job) => startsOn(paths, job.paths)) });
  const unrun = steps.filter(
    ({ key, mayFail }) => !mayFail && (!head.has(key) || head.get(key)?.lacked === "condition"),
  );
  return byKey(unrun.flatMap(({ key }) => before.get(key) ?? []));
}

/**
 * Plants a fault in the new code, and runs the change's tests on that and then the base's.
 * `head` is how the change's tests went without it, and `old` how the base's did.
 */
export async function tryFault(
  proofRun: ProofRun,
  diff: Diff,
  edits: CheckEdits,
  fault: string,
  { head, old }: { head: Results; old: Results },
): Promise<FaultSeen> {
  const faulty = await withPatch(diff.head, fault);
  if (!faulty) return untried("it does not apply");
  const paths = await changedPaths(diff.head, faulty);
  if (paths.length === 0) return untried("it changes nothing");
  const isCheck = (path: string): boolean =>
    edits.whole.includes(path) || belongsToTests(path) || (definesChecks(path) && !mixesChecks(path));
  if (paths.some(isCheck) || (await mixedFiles({ ...diff, paths }, faulty, diff.head)).size > 0)
    return untried("it edits the tests or the checks, and not the code alone");
  const tests = testsAmong(head, proofRun.flaky);
  if (tests.length === 0) return untried("no test command passes steadily without it");
  const others = unstarted(proofRun, head, paths);
  const oldTests = [...new Set([...tests, ...testsAmong(new Map([...head, ...others]), proofRun.flaky)])];

  /** The first check whose tests notice the fault, or else why some check could not tell, or else null. */
  async function catcherOn(
    revision: Revision,
    checks: CheckResult[],
    without: Results,
  ): Promise<CheckResult | string | null> {
    const { results } = await proofRun.check(revision, checks);
    const ran = results.filter(
      ({ key, lacked }) => checks.some((check) => check.key === key) && !(lacked === "condition" && others.has(key)),
    );
    const silence = (result: CheckResult): string | null => whySilent(result, without.get(result.key));
    const catcher = ran.find((result) => !silence(result) && isWorse(without.get(result.key), result, true));
    return catcher ?? ran.map(silence).find(Boolean) ?? null;
  }

  const planted = `a fault planted in ${pathsText(paths, 3)}`;
  const byNew = await catcherOn(faulty, tests, head);
  if (typeof byNew === "string") return untried(byNew);
  if (!byNew) return { catches: false, faultSeen: `The new tests miss ${planted}.` };
  if (testsRun(head.get(byNew.key) ?? byNew) > 0 && byNew.status === "failed" && !byNew.tests?.counts.failed)
    return untried("a check fails with it, but no test was seen to fail");

  const mixed = await mixedFiles({ ...diff, paths: [...edits.mixed.keys()] }, faulty, diff.fork);
  const withOldTests = await overlay({ ...diff, head: faulty }, edits.whole, mixed);
  let byOld = await catcherOn(withOldTests, oldTests, new Map([...proofRun.before, ...old, ...others]));
  // What was taken for code may hold a new test, such as a doctest or a row of data. The base itself holds none.
  const needsBase = edits.changesCode && byOld !== null && typeof byOld !== "string";
  if (needsBase) {
    const faultyBase = await withPatch(diff.fork, fault);
    if (!faultyBase)
      return untried("the tests catch it, but it does not apply to the base, so whether the old ones would is unknown");
    byOld = await catcherOn(faultyBase, oldTests, proofRun.before);
  }
  if (typeof byOld === "string") return untried(byOld.replace("the tests", "the old tests"));
  if (byOld) return { catches: false, faultSeen: `The old tests already catch ${planted}.` };
  const [test] = newlyFailing(head.get(byNew.key), byNew);
  return {
    catches: true,
    faultSeen: `The new tests catch ${planted}, which the old ones miss${needsBase ? " on the base" : ""}${test ? `: ${code(test)} fails` : ""}.`,
  };
}
