import { rmSync } from "node:fs";
import { join } from "node:path";
import { openTree } from "../../base/git/tree.ts";
import { DAY, HOUR } from "../../base/time/time.ts";
import { briefCommand } from "../task/proof.ts";
import { baseCacheOf, forgetOtherBases, isOlder, lockfilesOf, readCached, writeCached } from "./base-cache.ts";
import { type CheckResult, gist, tally, testsRun, worthTelling } from "./check-result.ts";
import type { Base, BaseReport, Project, ProofContext, Unusable } from "./context.ts";
import { makeRecipe } from "./make-recipe.ts";
import { expireResolved, isResolvedSince } from "./resolved-versions.ts";
import { runChecks } from "./run-checks.ts";
import { expireWarmCache } from "./warm-cache.ts";

const RETRY_UNUSABLE = 6 * HOUR;
/** A check may have been red by chance, or its tool installed since. */
const RETRY_NOT_GREEN = 3 * DAY;

type Obstacle = Pick<Unusable, "cause" | "remedy">;

const recordOf = (context: ProofContext, project: Project): string => join(baseCacheOf(context, project), "base.json");

/** Makes a base commit's recipe and runs it, once. */
export function prepareBase(context: ProofContext, project: Project): Promise<Base | Unusable> {
  const record = recordOf(context, project);
  return context.inTurn(record, async () => {
    let known = readCached<BaseReport>(record);
    const hasNewVersions = expireResolved(context, project) || (known && isResolvedSince(context, project, known.at));
    if (!known || hasNewVersions || isOlder(context, known.at, lifetime(known.value))) {
      const value = await examine(context, project);
      known = { at: context.clock.now(), value };
      writeCached(record, known);
      await forgetOtherBases(baseCacheOf(context, project));
    }
    return { ...known.value, project };
  });
}

/** Makes the next `prepareBase` look again. */
export const forgetBase = (context: ProofContext, project: Project): void =>
  rmSync(recordOf(context, project), { force: true });

function lifetime({ usable, results, missingTools, recipe }: BaseReport): number {
  // What was built before the deadline is in the warm cache now.
  if (results.some(({ lacked }) => lacked === "time")) return RETRY_UNUSABLE;
  if (!usable || recipe.leftOut.some(({ reason }) => reason.endsWith("could not be fetched"))) return RETRY_UNUSABLE;
  const isGreen = missingTools.length === 0 && worthTelling(results).every(({ status }) => status === "passed");
  return isGreen ? Number.POSITIVE_INFINITY : RETRY_NOT_GREEN;
}

async function examine(context: ProofContext, project: Project): Promise<BaseReport> {
  const recipe = await makeRecipe(context, project);
  const unrun = { recipe, results: [], missingTools: [], products: [], checkedAt: context.clock.now() };
  if (await needsLfs(project))
    return {
      ...unrun,
      usable: false,
      cause: `${project.name} keeps files in Git LFS, which heartbeat does not fetch`,
      remedy: `If its tests run without those files, name the command as \`test\` under [repos.${project.name}] in repos.toml. Otherwise set \`skip = true\` there.`,
    };

  context.progress(`${project.name}: setting up`);
  await expireWarmCache(context, project);
  rmSync(lockfilesOf(context, project), { force: true });
  const { revision } = project;
  const request = { project, recipe, products: [], revision, since: revision.sha, timeoutMs: context.proofTimeoutMs };
  const ran = await runChecks(context, { ...request, of: "base" });
  const told = worthTelling(ran.results);
  context.progress(`${project.name}: ${tally(told)}`);
  const obstacle = obstacleIn(project, told);
  const examined = { ...ran, recipe, checkedAt: context.clock.now() };
  return obstacle ? { ...examined, ...obstacle, usable: false } : { ...examined, usable: true };
}

async function needsLfs({ overrides, revision }: Project): Promise<boolean> {
  if (overrides.checks !== undefined || overrides.test !== undefined) return false;
  const tree = await openTree(revision);
  return (
    tree.files.some((path) => path.endsWith(".gitattributes")) &&
    (await tree.grep("^[^#]*filter=lfs", "*.gitattributes")).length > 0
  );
}

/** What stops all work: set-up or the build fails, or no tool is there, and nothing else shows that the code runs. */
function obstacleIn({ name }: Project, results: readonly CheckResult[]): Obstacle | null {
  if (results.some((result) => testsRun(result) > 0 || (result.status === "passed" && result.role !== "lint")))
    return null;
  const culprit =
    results.find(
      ({ role, status, lacked }) =>
        status !== "passed" && (role === "setup" || (role === "build" && lacked !== "tool" && lacked !== "rights")),
    ) ?? (results.every(({ lacked }) => lacked === "tool") ? results[0] : undefined);
  if (!culprit) return null;
  const { command, detail, role, lacked, refusedHosts } = culprit;
  const table = `under [repos.${name}] in repos.toml`;
  const clause = (text: string): string => text.replace(/^It /, "it ").replace(/\.$/, "");
  if (lacked === "tool")
    return {
      cause: `${name} cannot run \`${briefCommand(command)}\`: ${clause(detail)}`,
      remedy: `Install what it needs, or name that in \`tools\` ${table}, for micromamba to fetch. If it is installed, add its folder to PATH in config.env.`,
    };
  const cause = `${name} cannot be ${role === "setup" ? "set up" : "built"}: \`${briefCommand(command)}\` failed: ${clause(gist(detail))}`;
  if (refusedHosts.length > 0)
    return {
      cause,
      remedy: `If you trust ${refusedHosts.join(", ")}, write \`hosts = ${JSON.stringify(refusedHosts)}\` ${table}.`,
    };
  if (detail.includes("(SANDBOX_MEMORY)"))
    return { cause, remedy: `Raise SANDBOX_MEMORY in config.env, or set lighter \`setup\` or \`checks\` ${table}.` };
  if (lacked === "network")
    return { cause, remedy: "Check this machine's network and mirrors. It is tried again by itself." };
  if (lacked === "time") return { cause, remedy: "Raise PROOF_TIMEOUT in config.env." };
  return {
    cause,
    remedy: `Mend the default branch, install what it needs, or set \`setup\`, \`checks\` or \`needs\` ${table}.`,
  };
}
