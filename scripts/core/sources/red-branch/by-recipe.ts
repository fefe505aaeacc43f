import type { Revision } from "../../../base/git/revision.ts";
import { checkBase, projectAt } from "../../cycle/base.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import { type CheckResult, worthTelling } from "../../proof/check-result.ts";
import type { Base, Fix, Unusable } from "../../proof/context.ts";
import { illEquipped } from "../../proof/gaps.ts";
import { briefCommand } from "../../task/proof.ts";
import { mayLook } from "../ci-watch.ts";
import { endBreakage, type Look, takeRed, unexplained } from "./breakage.ts";
import type { Failure } from "./brief.ts";
import { latestCi, readCi } from "./by-ci.ts";
import { branchOf, keepBranch } from "./memory.ts";

/** Without what only this machine can be to blame for: a host, a tool, its memory, or a check that never was in time. */
function redIn({ branch }: Look, { results, recipe, missingTools }: Base | Unusable): CheckResult[] {
  const lackedTools = illEquipped(recipe, missingTools);
  return results.filter(
    ({ key, status, refusedHosts, detail }) =>
      (status === "failed" || (status === "timeout" && branch.green.recipe)) &&
      refusedHosts.length === 0 &&
      !lackedTools.includes(key) &&
      !detail.includes("(SANDBOX_MEMORY)"),
  );
}

const failuresIn = (results: readonly CheckResult[]): Failure[] =>
  [...new Map(results.map(({ command, detail }) => [briefCommand(command), detail]))].map(([name, detail]) => ({
    name,
    output: async () => detail,
  }));

/** Where there is CI, that alone says whether the branch is red. Nor can a recipe say, if it lacks a private sibling. */
async function recipeDecides(look: Look, at: Revision): Promise<boolean> {
  const { checks } = await latestCi(look, await readCi(look, at.sha));
  return checks.length === 0 && (await projectAt(look.harness, look.repo, at)).withheld.length === 0;
}

/** Ends the breakages that a run of the recipe no longer shows. Another starts only where `mayOpen` says so. */
export async function judgeRecipe(
  look: Look,
  base: Base | Unusable,
  mayOpen: (red: readonly CheckResult[]) => boolean,
): Promise<void> {
  const { harness, branch } = look;
  const at = base.project.revision;
  const notGreen = worthTelling(base.results).filter(({ status }) => status !== "passed");
  for (const standing of branch.standing.filter(({ by }) => by === "recipe"))
    if (base.usable && !notGreen.some(({ command }) => standing.checks.includes(briefCommand(command))))
      await endBreakage(look, standing, at.sha);
  const red = redIn(look, base);
  if (base.usable && red.length === 0 && notGreen.length < base.results.length) branch.green.recipe = at.sha;

  const first = failuresIn(red);
  const fresh = unexplained(branch, "recipe", first);
  const isSuspect = fresh.length > 0 && mayOpen(red) && (await recipeDecides(look, at));
  const second = isSuspect ? failuresIn(redIn(look, await checkBase(harness, base.project, true))) : [];
  const failures = first.filter((each) => !fresh.includes(each) || second.some(({ name }) => name === each.name));
  await takeRed(look, { by: "recipe", at, failures, lastGreen: async () => branch.green.recipe ?? null });
}

/** For a sweep, which has just run the recipe on the default branch, and knows what the fixers can do for nothing. */
export async function noticeRedRecipe(
  harness: Harness,
  repo: OrgRepo,
  base: Base | Unusable,
  fixes: readonly Fix[],
): Promise<void> {
  if (!mayLook(harness)) return;
  const look = { harness, repo, branch: branchOf(harness, repo.id), lines: [] };
  const hasFixer = fixes.some(({ kind }) => kind === "lint");
  await judgeRecipe(look, base, (red) => !(hasFixer && red.every(({ role }) => role === "lint")));
  await keepBranch(harness, repo.id, look.branch);
}
