import { posix } from "node:path";
import type { Tree } from "../../base/git/tree.ts";
import { oneLine } from "../../base/text/text.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { inDir, shellLine } from "../jobs/shell.ts";
import { briefCommand } from "../task/proof.ts";
import { settled, shown, type Text } from "../workflows/expressions.ts";
import type { CiStep } from "../workflows/steps.ts";
import { type CallTree, callsOf, flatten, roleOf, testCalls } from "./calls.ts";
import { type Origin, prepares, type RecipeJob, type Role, type Step, type Suite } from "./recipe.ts";
import { suitesOfCalls } from "./suites.ts";

/** The base's files, and the suites among them. */
export interface Source {
  tree: Tree;
  suites: Suite[];
}

/** Variables that only suit a hosted runner, or that would undo the sandbox's own. */
const RUNNER_ONLY = [
  /^(HOME|(HTTPS?|NO|ALL)_PROXY|.*COLORS?)$/i,
  ...ECOSYSTEMS.flatMap(({ commands }) => commands.runnerOnly ?? []),
];

export const withoutRunnerOnly = <T>(env: Record<string, T>): Record<string, T> =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => /^[A-Za-z_][\w-]*$/.test(name) && !RUNNER_ONLY.some((pattern) => pattern.test(name)),
    ),
  );

/** A step's folder from the top of the repository, as far as that is known before the run. */
export function folderOf(dir: Text, checkout: Text): string {
  const [path = "", root = ""] = [dir, checkout].map((text) =>
    posix.join("/", shown(text).replace(/^\$\{\{ \(?env\.GITHUB_WORKSPACE\)? \}\}/, "")),
  );
  const inside = posix.relative(root, path) || ".";
  return inside.startsWith("..") ? "." : inside;
}

const MAX_VARIABLES_IN_LINE = 60;

/** A script of many lines or many variables starts with a comment that names it, since such scripts often start alike. */
function commandOf(step: CiStep, dir: string, job: JobOfStep): string {
  const script = shown(step.script).trim();
  const variables = Object.entries({ ...job.env, ...step.env }).flatMap(([name, text]) => {
    const value = settled(text);
    // A shell cannot set a name such as `cache-key`.
    return value && /^(?!INPUT_)[a-z_]\w*$/i.test(name) ? `${name}=${shellLine([value])}` : [];
  });
  const set = variables.length > 0 && variables.join(" ");
  if (!script.includes("\n") && variables.join(" ").length <= MAX_VARIABLES_IN_LINE)
    return inDir(dir, `${!set ? "" : /[;&|$]/.test(script) ? `export ${set}; ` : `${set} `}${script}`);
  const title = `# ${oneLine(step.name ?? briefCommand(script))} (${oneLine(job.name)})`;
  return [title, dir !== "." && inDir(dir, "").replace(/ && $/, ""), set && `export ${set}`, script]
    .filter(Boolean)
    .join("\n");
}

type JobOfStep = Pick<RecipeJob, "name" | "env"> & { checkout: Text };

/** `own` are the commands of the script itself, without those that they lead to. */
export async function ciStep(
  { tree, suites }: Source,
  given: CiStep,
  job: JobOfStep,
): Promise<{ step: Step; own: CallTree[] }> {
  const step = { ...given, env: withoutRunnerOnly(given.env) };
  const dir = folderOf(step.dir, job.checkout);
  const isShell = /^\S*sh\b/.test(step.shell);
  const calls = step.chore || !isShell ? [] : await callsOf(shown(step.script), dir, tree);
  const role = isShell ? roleOf(calls) : "other";
  const made: Step = {
    ...step,
    key: "",
    command: step.chore ?? commandOf(step, dir, job),
    origin: "ci",
    role,
    ...(!/^\.$|\$/.test(dir) && tree.under(dir).files.length === 0 && { inMadeFolder: true }),
    calls: flatten(calls).map(({ dir, line }) => ({ dir, line })),
    suites: await suitesOfCalls(role === "setup" || step.seesBase ? [] : testCalls(calls), suites, tree),
  };
  return { step: made, own: calls };
}

/** A command that does not come from CI. It runs in `sh`, at the top of the repository. */
export async function ownStep(
  source: Source,
  command: string,
  origin: Origin,
  role: Role,
  inPackage?: string,
): Promise<Step> {
  const { step } = await ciStep(
    source,
    { script: [command], shell: "sh {0}", dir: [], env: {} },
    { name: origin, env: {}, checkout: [] },
  );
  // One of the owner's `checks` may be a test, or may build what the tests need.
  const own =
    origin === "owner" && role === "lint" && step.role !== "lint" ? (step.role === "test" ? "test" : "other") : role;
  return { ...step, command, origin, role: own, ...(inPackage && { package: inPackage }) };
}

/** What makes two steps the same, whichever job or row each stands in. */
export const identityOf = (
  { script, shell, dir, env, condition }: Step,
  job: Pick<RecipeJob, "env" | "services">,
  role: Role,
): string =>
  JSON.stringify([
    shown(script).trim(),
    shell.split(" ")[0],
    posix.normalize(shown(dir)),
    { ...job.env, ...env },
    condition,
    role === "setup" ? [] : job.services.map(({ kind }) => kind),
  ]).replace(/steps\['[^']*\//g, "steps['");

/** Gives each step its key, which stands for the step and all that prepared for it. */
export function withKeys(job: RecipeJob): RecipeJob {
  let history = "";
  const seen = new Set<string>();
  const steps = job.steps.map((step) => {
    let identity = history + identityOf(step, job, step.role);
    while (seen.has(identity)) identity += "again";
    seen.add(identity);
    const key = Bun.hash(identity).toString(36);
    if (prepares(step)) history = key;
    return { ...step, key };
  });
  return { ...job, steps };
}
