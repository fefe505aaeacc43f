import { rmSync } from "node:fs";
import { join } from "node:path";
import { openTree, type Tree } from "../../lib/git/tree.ts";
import { isRed } from "../../lib/rules/proof.ts";
import { DAY, HOUR } from "../../lib/rules/time.ts";
import { readWithin } from "../../lib/sandbox/folders.ts";
import type { Base, Project, ProofContext, Unusable, WorkingCopy } from "./context.ts";
import { forgetOtherBases, isOlder, memoryOf, recall, remember } from "./memory.ts";
import { findPackages, makePlan, type Plan } from "./plan.ts";
import { type CheckResult, gist, runChecks, runIn, tally } from "./run-check.ts";
import { expireWarmCache, keepWarmCache } from "./warm-cache.ts";
import { layOut, lockfilesOf, type SetupFailure, setUp, withScratch } from "./working-copy.ts";

const RETRY_UNUSABLE = 6 * HOUR;
/** A check may have been red by chance, or its tool installed since. */
const RETRY_NOT_GREEN = 3 * DAY;
/** How the package managers tell of the proxy's 502, or of no network at all. */
const UNREACHABLE = /\b502\b|Bad Gateway|Could not resolve host|\b(ENOTFOUND|EAI_AGAIN)\b/;

type Known = Omit<Base, "project"> | Unusable;

const recordOf = (context: ProofContext, project: Project): string => join(memoryOf(context, project), "base.json");

/** Detects, sets up and checks a base commit, once. */
export function prepareBase(context: ProofContext, project: Project): Promise<Base | Unusable> {
  const record = recordOf(context, project);
  return context.inTurn(record, async () => {
    let known = recall<Known>(record);
    if (!known || isOlder(context, known.at, lifetime(known.value))) {
      const value = await withScratch(context, project, (folder) => examine(context, project, folder));
      known = { at: context.clock.now(), value };
      remember(record, known);
      await forgetOtherBases(memoryOf(context, project));
    }
    return known.value.usable ? { ...known.value, project } : known.value;
  });
}

/** Makes the next `prepareBase` look again. */
export const forgetBase = (context: ProofContext, project: Project): void =>
  rmSync(recordOf(context, project), { force: true });

function lifetime(known: Known): number {
  if (!known.usable) return RETRY_UNUSABLE;
  return known.checks.every(({ status }) => status === "passed") ? Number.POSITIVE_INFINITY : RETRY_NOT_GREEN;
}

async function examine(context: ProofContext, project: Project, folder: string): Promise<Known> {
  const tree = await openTree(project.revision);
  const packages = await findPackages(tree);
  const plan = makePlan(tree, packages, project.overrides, (program) => context.sandbox.which(program) !== null);
  const obstacle = await obstacleTo(project, tree, plan);
  if (obstacle) return obstacle;

  context.progress(`${project.name}: setting up`);
  await expireWarmCache(context, project);
  rmSync(lockfilesOf(context, project), { force: true });
  const recipe = { project, plan, products: [] };
  const copy = await layOut(context, recipe, project.revision, folder);
  const failure = await setUp(context, recipe, copy);
  if (failure) return unusable(project, "set up", failure);
  const generated = plan.lockfiles
    .filter((path) => !tree.has(path))
    .map((path) => [path, readWithin(folder, join(copy.cwd, path))] as const)
    .filter(([, text]) => text !== null);

  const checks = await runChecks(context, copy, plan.checks);
  context.progress(`${project.name}: ${tally(checks)}`);
  const products = [
    ...generated.map(([path]) => path),
    ...(plan.checks.length > 0 ? await untracked(context, copy) : []),
  ];
  // Even a build that ran out of time leaves the next attempt less to do.
  await keepWarmCache(context, project, plan, tree, copy);
  const unbuilt = failedBuild(plan, checks);
  if (unbuilt) return unusable(project, "built", unbuilt);

  remember(lockfilesOf(context, project), { at: context.clock.now(), value: Object.fromEntries(generated) });
  const ecosystems = [...new Set(packages.map(({ label }) => label))];
  return { usable: true, ecosystems, checks, plan, products, checkedAt: context.clock.now() };
}

async function obstacleTo({ name, overrides }: Project, tree: Tree, plan: Plan): Promise<Unusable | null> {
  const missing = [...new Set(plan.checks.map((check) => check.missing))];
  if (missing.length > 0 && missing.every(Boolean))
    return {
      usable: false,
      cause: `${name} needs ${missing.join(" and ")}, which the sandbox cannot find`,
      remedy: `Install ${missing.join(" and ")}. If it is installed, add its folder to PATH in config.env.`,
    };
  const ownChecks = overrides.checks !== undefined || overrides.test !== undefined;
  const hasAttributes = tree.files.some((path) => path.endsWith(".gitattributes"));
  if (!ownChecks && hasAttributes && (await tree.grep("^[^#]*filter=lfs", "*.gitattributes")).length > 0)
    return {
      usable: false,
      cause: `${name} keeps files in Git LFS, which heartbeat does not fetch`,
      remedy: `If its tests run without those files, name the command as \`test\` under [repos.${name}] in repos.toml. Otherwise set \`skip = true\` there.`,
    };
  return null;
}

/** A red build check, in an ecosystem where nothing else shows that the code compiles. */
function failedBuild(plan: Plan, verdicts: readonly CheckResult[]): CheckResult | undefined {
  const compiles = (ecosystem: string | null): boolean =>
    plan.checks.some(
      (check, at) =>
        [ecosystem, null].includes(check.ecosystem) &&
        ["build", "test"].includes(check.role) &&
        verdicts[at]?.status === "passed",
    );
  return verdicts.find(
    ({ status }, at) => isRed(status) && plan.checks[at]?.role === "build" && !compiles(plan.checks[at].ecosystem),
  );
}

function unusable({ name }: Project, what: string, { command, detail, refusedHosts }: SetupFailure): Unusable {
  const cause = `${name} cannot be ${what}: \`${command}\` failed: ${gist(detail)}`;
  const hosts = refusedHosts.join(", ");
  if (hosts)
    return {
      usable: false,
      cause: `${cause} (the sandbox refused ${hosts})`,
      remedy: `If you trust ${hosts}, add that to SANDBOX_HOSTS in config.env.`,
    };
  if (detail.includes("(SANDBOX_MEMORY)"))
    return {
      usable: false,
      cause,
      remedy: `Raise SANDBOX_MEMORY in config.env, or set lighter \`setup\` or \`checks\` under [repos.${name}] in repos.toml.`,
    };
  if (UNREACHABLE.test(detail))
    return {
      usable: false,
      cause,
      remedy:
        "A package registry could not be reached. Check this machine's network and mirrors. It is tried again by itself.",
    };
  return {
    usable: false,
    cause,
    remedy: `Mend the default branch, install what it needs, or set \`setup\`, \`checks\` or \`needs\` under [repos.${name}] in repos.toml.`,
  };
}

async function untracked(context: ProofContext, copy: WorkingCopy): Promise<string[]> {
  const paths: string[] = [];
  const command =
    "git -c core.quotePath=false ls-files -o --directory --no-empty-directory --exclude-standard 2>/dev/null | head -n 1000";
  await runIn(context, copy, command, { network: { registries: false }, onLine: (line) => paths.push(line) });
  return paths;
}
