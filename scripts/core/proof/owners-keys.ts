import { installs } from "./calls.ts";
import type { Overrides } from "./context.ts";
import { ownStep, type Source } from "./make-step.ts";
import { type LeftOut, type Recipe, type RecipeJob, type Role, runsTests, type Step } from "./recipe.ts";

type Checks = Pick<Recipe, "jobs" | "leftOut">;

/**
 * Puts `setup`, `checks` and `test` from repos.toml in place of what was found. The owner's checks join the first job
 * that tests, for its tools and services, and come after `usualSetup`, as they would in a repository with no CI.
 */
export async function withOwnersKeys(
  source: Source,
  { jobs, leftOut }: Checks,
  { setup, checks, test }: Overrides,
  usualSetup: readonly Step[],
): Promise<Checks> {
  const own = (commands: readonly string[], role: Role): Promise<Step[]> =>
    Promise.all(
      commands
        .filter((command) => command.trim())
        .map((command) => ownStep(source, command, "owner", role, role === "setup" ? "*" : undefined)),
    );
  const [setups, linters, tests] = await Promise.all([
    own(setup ?? [], "setup"),
    own(checks ?? [], "lint"),
    own([test ?? ""], "test"),
  ]);
  const main =
    linters.length + tests.length > 0
      ? (jobs.find(runsTests) ?? jobs.find(({ origin }) => origin === "defaults") ?? jobs[0])
      : undefined;
  const replaced: LeftOut[] = [];

  function keyFor(step: Step, job: RecipeJob): string | null {
    if (step.role === "setup")
      return setup && (step.origin === "defaults" ? step.calls.length > 0 : step.calls.some(installs)) ? "setup" : null;
    if (step.role === "test") return test === undefined ? null : "test";
    const preparesTests =
      step.role === "other" && test === undefined && runsTests({ steps: job.steps.slice(job.steps.indexOf(step)) });
    return checks && !preparesTests ? "checks" : null;
  }

  const changed = jobs.map((job): RecipeJob => {
    const steps = job.steps.filter((step) => {
      const key = keyFor(step, job);
      if (key && step.origin === "ci")
        replaced.push({
          what: step.command,
          reason: `\`${key}\` in repos.toml replaces it`,
          job: job.name,
          paths: job.paths,
          tests: false,
          counts: false,
          byOwner: true,
        });
      return !key;
    });
    if (job !== main) return { ...job, steps: [...setups, ...steps] };
    const lacking = setup
      ? setups
      : usualSetup.filter(({ command }) => !steps.some((step) => step.command === command));
    const isNew = ({ command }: Step): boolean => ![...steps, ...tests].some((step) => step.command === command);
    // They stand where the first test did, before any clean-up, and with its variables.
    const firstTest = job.steps.find(({ role }) => role === "test");
    const at = firstTest
      ? steps.filter((step) => job.steps.indexOf(step) < job.steps.indexOf(firstTest)).length
      : steps.length;
    const all = steps.toSpliced(
      at,
      0,
      ...linters.filter(isNew),
      ...tests.map((step) => ({ ...step, env: firstTest?.env ?? {} })),
    );
    const { condition, ...always } = job;
    return { ...always, paths: ["**"], steps: [...lacking, ...all] };
  });

  const isReplaced = ({ tests, what }: LeftOut): boolean =>
    tests ? test !== undefined : checks !== undefined && (what !== "" || test !== undefined);
  // A job whose checks were all replaced has no more use for its set-up.
  const isEmptied = (job: RecipeJob, at: number): boolean =>
    job.origin === "ci" &&
    job.steps.every(({ role }) => role === "setup") &&
    (checks !== undefined || jobs[at]?.steps.some(({ role }) => role !== "setup") === true) &&
    !(job.gives && changed.some(({ takes }) => takes));
  const useful = changed.filter((job, at) => !isEmptied(job, at));
  return {
    jobs: useful,
    leftOut: [...leftOut.map((entry) => ({ ...entry, counts: entry.counts && !isReplaced(entry) })), ...replaced],
  };
}
