import { join, posix } from "node:path";
import type { Revision } from "../../base/git/revision.ts";
import { shellWord } from "../jobs/shell.ts";
import { briefCommand } from "../task/proof.ts";
import { evaluate, render, type Text } from "../workflows/expressions.ts";
import { type CheckResult, notRun, testsRun } from "./check-result.ts";
import { type Checkout, runScript } from "./checkout.ts";
import type { Project, ProofContext } from "./context.ts";
import { RUNNER, runnerVariables } from "./hosted-runner.ts";
import { TIDY } from "./lay-out.ts";
import { withoutRunnerOnly } from "./make-step.ts";
import { ecosystemsNamed } from "./packages.ts";
import type { Recipe, RecipeJob, Step } from "./recipe.ts";
import { type ReadyStep, runStep, type StepRun } from "./run-step.ts";

/** What the jobs of one run share. */
export interface Run {
  project: Project;
  recipe: Recipe;
  revision: Revision;
  since: string;
  /** For `hashFiles`. */
  files: readonly string[];
  /** By `performance.now`. */
  deadline: number;
  stopsAtHang: boolean;
  results: Map<string, CheckResult>;
  /** The `steps` context of every job. */
  steps: Record<string, { outputs: Record<string, string>; outcome: string }>;
}

type Variables = Record<string, string>;

/** How a shell tells of a missing folder, and pytest of a missing plugin. */
const ABSENT = /can't cd|error: unrecognized arguments/;

const outOfTime = (step: Step): StepRun => ({ result: notRun(step, "time", "there was no time left for it") });
const passedOver = (step: Step): StepRun => ({ result: notRun(step, "condition", "its `if` is false") });
const unready = (step: Step, setup: string): StepRun => ({ result: notRun(step, "setup", `set-up failed: ${setup}`) });

/** An expression can fail, as `fromJSON` does on the output of a step that failed. */
function evaluated<T>(work: () => T): T | Error {
  try {
    return work();
  } catch (error) {
    return error as Error;
  }
}

/** Of a step that several jobs run, a failure stands, and any result stands over none. */
function record({ steps, results }: Run, step: Step, { result, handover }: StepRun): void {
  const outcome = result.lacked === "condition" ? "skipped" : result.status === "passed" ? "success" : "failure";
  if (step.id) steps[step.id] = { outputs: handover?.outputs ?? {}, outcome };
  const earlier = results.get(step.key);
  const isNews = !earlier || (earlier.status !== "failed" && result.lacked !== "time" && result.lacked !== "condition");
  if (!step.mayFail && isNews) results.set(step.key, result);
}

/** Records a job that is not to be started, and says whether this is one. */
export function passOver(run: Run, job: RecipeJob): boolean {
  const isLate = performance.now() >= run.deadline;
  const { condition } = job;
  const holds = !condition || evaluated(() => evaluate(condition, { steps: run.steps }, run.files));
  if (!isLate && holds) return false;
  for (const step of job.steps) record(run, step, isLate ? outOfTime(step) : passedOver(step));
  return true;
}

/** A variable that points a tool at its cache is not replaced. Flags are joined. */
function withVariables(own: Variables, more: Variables): Variables {
  const flags = Object.keys(more).filter((name) => name in own && name.endsWith("FLAGS"));
  return { ...more, ...own, ...Object.fromEntries(flags.map((name) => [name, `${own[name]} ${more[name]}`])) };
}

const isOwnSetup = (step?: Step): boolean => step?.role === "setup" && step.origin !== "ci" && step.calls.length > 0;

/** Runs one job's steps in order. A step that fails stops only those that cannot do without it. */
export async function runSteps(context: ProofContext, run: Run, checkout: Checkout, job: RecipeJob): Promise<void> {
  const { project, recipe, steps, files } = run;
  const { copy, shell, done } = checkout;
  const inside = context.sandbox.inside(copy.folder);
  const clone = join(inside, copy.cwd);
  const workspace = job.checkout ? join(inside, RUNNER, "workspace") : clone;
  const fixed = runnerVariables(run, inside, workspace);
  const rendered = (env: Record<string, Text>, known: Variables): Variables =>
    Object.fromEntries(Object.entries(env).map(([name, text]) => [name, render(text, { steps, env: known }, files)]));
  const handed = { env: {} as Variables, path: [] as string[] };
  const ecosystems = ecosystemsNamed(recipe.ecosystems).map(({ commands }) => commands);
  // Relative too, for a step that goes on to a package's own folder.
  const installedBySetup = ecosystems.flatMap(({ programsIn }) =>
    programsIn ? [programsIn, join(clone, programsIn)] : [],
  );
  /** The first set-up that failed, by its package. CI's own belongs to none. */
  const failedSetup = new Map<string | undefined, string>();

  /** In the folder of a clone that failed, a package manager would find this repository above it, and test that. */
  let failedClone: string | undefined;
  /** A build that lacked a tool or a host, so that later steps may look in vain for its files. */
  let unrunBuild: string | undefined;

  /** Null if its `if` is false. */
  function ready(step: Step): Omit<ReadyStep, "timeoutMs"> | null {
    const ofJob = { ...rendered(job.env, fixed), ...handed.env };
    const declared = { ...ofJob, ...rendered(step.env, { ...ofJob, ...fixed }) };
    const contexts = { steps, env: { ...declared, ...fixed } };
    if (step.condition && !evaluate(step.condition, contexts, files)) return null;
    const isCi = step.origin === "ci";
    const verbose = step.role === "test" ? ecosystems.map(({ testEnv = {} }) => testEnv) : [];
    return {
      step,
      script: copy.shortened?.get(step.key) ?? render(step.script, contexts, files),
      dir: posix.resolve(isCi ? workspace : clone, render(step.dir, contexts, files)),
      env: {
        ...[...verbose, declared].reduce(withVariables, copy.env),
        ...(isCi || step.calls.length === 0 ? fixed : {}),
        CI: declared.CI ?? "true",
      },
      path: [
        ...(isCi ? [join(inside, RUNNER, "bin")] : []),
        ...(!isCi || job.steps.some(isOwnSetup) ? installedBySetup : []),
        ...handed.path,
      ],
    };
  }

  async function attempt(step: Step): Promise<StepRun> {
    const blocker =
      failedSetup.get("*") ?? (step.package ? failedSetup.get(step.package) : step.inMadeFolder && failedClone);
    const timeoutMs = Math.min(context.checkTimeoutMs, run.deadline - performance.now());
    if (blocker) return unready(step, blocker);
    if (timeoutMs <= 0) return outOfTime(step);
    const made = evaluated(() => ready(step));
    if (!made) return passedOver(step);
    if (made instanceof Error)
      return { result: notRun(step, "setup", `one of its expressions failed: ${made.message}`) };
    if (step.role !== "setup") context.progress(`${project.name}: ${briefCommand(step.command)}`);

    const ran = await runStep(shell, clone, recipe.suites, { ...made, timeoutMs });
    const { result } = ran;
    if (result.status === "timeout" && timeoutMs < context.checkTimeoutMs) return outOfTime(step);
    if (result.status === "timeout" && run.stopsAtHang) run.deadline = 0;
    const absent = result.lacked === "tool" ? copy.tools.missing.filter(({ instead }) => !instead) : [];
    result.detail = [result.detail, ...absent.map(({ tool, reason }) => `${tool}: ${reason}`)].join("; ");
    // What is missing after a failed install says nothing of the code.
    const misses = result.lacked || result.broken || result.missing.length > 0 || ABSENT.test(result.detail);
    const install = misses && testsRun(result) === 0 && failedSetup.get(undefined);
    if (install) return unready(step, install);
    const unbuilt = result.missing.length > 0 && !result.lacked && testsRun(result) === 0 && unrunBuild;
    return unbuilt ? { result: notRun(step, "tool", `a file is missing, and ${unbuilt} did not run`) } : ran;
  }

  if (job.checkout) {
    const link = posix.resolve(workspace, render(job.checkout, { env: fixed }));
    await runScript(
      checkout,
      `mkdir -p ${shellWord(posix.dirname(link))} && ln -sfn ${shellWord(clone)} ${shellWord(link)}`,
    );
  }
  checkout.jobs.push(job);
  for (const [at, step] of job.steps.entries()) {
    const earlier = done.get(step.key);
    const ran = earlier ?? (await attempt(step));
    done.set(step.key, ran);
    record(run, step, ran);
    Object.assign(handed.env, withoutRunnerOnly(ran.handover?.env ?? {}));
    handed.path.unshift(...(ran.handover?.path ?? []));
    const failed = ran.result.status !== "passed" && ran.result.lacked !== "condition" && ran.result.lacked !== "time";
    if (step.role === "setup" && failed && !step.mayFail && !failedSetup.has(step.package))
      failedSetup.set(step.package, briefCommand(step.command));
    if (failed && !step.mayFail && step.calls.some(({ line }) => /^git (clone|fetch) /.test(line)))
      failedClone ??= briefCommand(step.command);
    if (step.role === "build" && failed && ran.result.lacked) unrunBuild ??= briefCommand(step.command);
    if (!earlier && isOwnSetup(step) && !isOwnSetup(job.steps[at + 1])) await runScript(checkout, TIDY);
  }
}
