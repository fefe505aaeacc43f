import { code, count, oneLine } from "../../base/text/text.ts";
import { briefCommand, type Gap, isRed } from "../task/proof.ts";
import { type CheckResult, type ChecksResult, gist, testsRun } from "./check-result.ts";
import type { LeftOut, Recipe, Suite } from "./recipe.ts";
import { suitesFor } from "./suites.ts";

const MAX_NAMED = 3;

/** Keeps a repository's words from being read as markup. */
const inert = (text: string): string =>
  oneLine(text, 300)
    .replace(/[<[*_@#]/g, "\\$&")
    .replace(/\.$/, "");

/** One sentence for each job and reason. */
export function leftOutText(entries: readonly LeftOut[]): Gap[] {
  return [...Map.groupBy(entries, ({ job, reason }) => `${job}\n${reason}`).values()].map((same) => {
    const { job, reason } = same[0] as LeftOut;
    const names = same.flatMap(({ what }) => (what ? code(briefCommand(what)) : []));
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
    const subject =
      names.length > 0
        ? `${names.slice(0, MAX_NAMED).join(", ")}${more} in CI's job ${code(oneLine(job))}`
        : `CI's job ${code(oneLine(job))}`;
    return { text: `${subject} ${names.length > 1 ? "are" : "is"} not run here: ${inert(reason)}.`, job };
  });
}

/** The name on the forge of the job that runs this step there. */
const jobOf = ({ jobs }: Recipe, key: string): string | null =>
  jobs.find(({ steps }) => steps.some((step) => step.key === key && step.origin === "ci"))?.name ?? null;

/** The checks that are not green, though not through the change. */
export function checkGaps(
  recipe: Recipe,
  results: readonly CheckResult[],
  before: ReadonlyMap<string, CheckResult>,
): Gap[] {
  return results
    .filter(({ status }) => status !== "passed")
    .map((result) => {
      const { key, command, status, detail, tests, refusedHosts } = result;
      const failing =
        tests && tests.counts.passed > 0 && `${tests.counts.failed} of ${count(testsRun(result), "test")}`;
      const which = ` (${failing || code(gist(detail))})`;
      const refused = refusedHosts.length > 0 ? `, and the sandbox refused ${refusedHosts.join(", ")}` : "";
      const how = isRed(status)
        ? `${before.get(key)?.status === "skipped" ? "is red, and could not be run on the base" : "is red on the base too"}${which}${refused}`
        : `did not run: ${inert(result.lacked === "network" ? gist(detail) : detail).replace(/^It/, "it")}`;
      return { text: `${code(briefCommand(command))} ${how}.`, job: jobOf(recipe, key) };
    });
}

/** Such a version moves by itself, so no repository can depend on which one it is. */
const FLOATING = /=(stable|latest|current|node|lts\W*)$/i;

type MissingTool = ChecksResult["missingTools"][number];

/** A tool that is simply absent shows in the check that calls it. A library, or another version, would not. */
const isUnseen = ({ tool, instead }: MissingTool): boolean => Boolean(instead) || tool.startsWith("apt:");

/** The keys of the steps that ran without the tools that their job asks for, and so may be red only here. */
export function illEquipped({ jobs }: Recipe, missing: readonly MissingTool[]): string[] {
  const lacking = missing.filter((each) => isUnseen(each) && !FLOATING.test(each.tool)).map(({ job }) => job);
  return jobs.filter(({ name }) => lacking.includes(name)).flatMap(({ steps }) => steps.map(({ key }) => key));
}

export function toolGaps(recipe: Recipe, missing: readonly MissingTool[]): (Gap & { counts: boolean })[] {
  return [...new Map(missing.filter(isUnseen).map((each) => [each.tool, each])).values()].map(
    ({ tool, instead, reason, job }) => {
      const what = instead
        ? `${code(instead)} stood in for ${code(tool)}`
        : `${code(tool.replace("apt:", ""))}, which CI installs with apt-get, is left out`;
      const isCi = recipe.jobs.some(({ name, origin }) => name === job && origin === "ci");
      return { text: `${what}: ${inert(reason)}.`, job: isCi ? job : null, counts: !FLOATING.test(tool) };
    },
  );
}

/** The suites that have tests which a change to these files needs, and that no check was seen to run. */
export function unrunSuites(recipe: Recipe, results: readonly CheckResult[], paths: readonly string[]): Suite[] {
  const ran = new Set(results.flatMap(({ suites }) => suites));
  const tested = recipe.suites.filter(({ hasTests }) => hasTests);
  const wanting = paths
    .map((path) => suitesFor(path, tested))
    .filter((suites) => !suites.some(({ id }) => ran.has(id)));
  return [...new Set(wanting.flat())];
}

export function suiteText({ dir, ecosystem, extension }: Suite): string {
  const where = dir === "." ? "" : ` of ${code(`${dir}/`)}`;
  return `the ${ecosystem ?? code(`*${extension}`)} tests${where}`;
}

/** A job of CI can make up for unrun tests only if it is one whose tests did not run here. */
export function suiteGaps(
  recipe: Recipe,
  results: readonly CheckResult[],
  leftOut: readonly LeftOut[],
  unrun: readonly Suite[],
): Gap[] {
  return unrun.map((suite) => {
    const steps = recipe.jobs
      .flatMap((job) => job.steps)
      .filter(({ suites }) => [...suites.startsIn, ...suites.names].includes(suite.id));
    const stopped = results.find(
      ({ key, role, status }) =>
        role === "test" && status !== "passed" && steps.some((step) => step.key === key) && jobOf(recipe, key),
    );
    const job = stopped
      ? jobOf(recipe, stopped.key)
      : suite.dir === "."
        ? leftOut.find(({ tests }) => tests)?.job
        : null;
    return { text: `No check was seen to run ${suiteText(suite)}.`, job: job ?? null };
  });
}
