import { posix } from "node:path";
import { shellLine } from "../jobs/shell.ts";
import { type StandIn, standInFor } from "./actions.ts";
import {
  type Binding,
  evaluate,
  expressionOf,
  later,
  literal,
  mentions,
  render,
  resolve,
  resolveCondition,
  type Scope,
  settled,
  shown,
  Template,
  type Text,
  textOf,
  type Value,
  valueUnder,
} from "./expressions.ts";
import { type Fields, fields, items } from "./fields.ts";

/** One script of a job, with all that is known before the run filled in. */
export interface CiStep {
  name?: string;
  script: Text;
  /** A command line, in which `{0}` is the script's file. */
  shell: string;
  /** From the workspace. */
  dir: Text;
  env: Record<string, Text>;
  /** Under which later steps find its outputs, in the `steps` context. */
  id?: string;
  /** An `if` that only the run can decide. */
  condition?: string;
  /** `continue-on-error` */
  mayFail?: true;
  /** What it does, if it only moves files about. */
  chore?: string;
  /** Its job checks out the base too, so what it tests may not be the change. */
  seesBase?: true;
}

/** A step that is not run. */
interface Omitted {
  what: string;
  reason: string;
  /** Its script, if it has one, which tells whether it checks anything. */
  script?: string;
}

/** One `actions/checkout` of the job's own repository. */
interface OwnCheckout {
  /** How many of the job's steps come before it. */
  at: number;
  path: Text;
  of: "change" | "base" | "other";
  condition?: string;
}

/** What a `ref` names. One that only the run can tell is taken to be the change. */
function refKind(ref: Text, baseBranch: string): OwnCheckout["of"] {
  const text = shown(ref).replace(/^(refs\/heads|origin)\//, "");
  if (text === baseBranch || text.includes("HEARTBEAT_BASE_SHA")) return "base";
  return /^$|\$\{\{|^(refs\/pull|heartbeat)\/|^1\/merge$/.test(text) ? "change" : "other";
}

/** What a job's steps come to. */
export interface Steps {
  steps: CiStep[];
  omitted: Omitted[];
  tools: string[];
  services: NonNullable<StandIn["services"]>;
  /** Where the repository is checked out, from the workspace. */
  checkout: Text;
  checkouts: OwnCheckout[];
  /** The action by which it publishes, if any. */
  publishes?: string;
}

/** Where a list of steps stands: in a job, or in a local action that the job uses. */
export interface Place {
  /** Makes its steps' ids unique among all jobs. */
  prefix: string;
  scope: Scope;
  /** The variables that the workflow and the job declare. */
  jobEnv: Fields;
  /** Whether some step may set a variable for those after it. */
  setsVariable(name: string): boolean;
  defaults: Fields;
  read(path: string): Promise<string>;
  repository: string;
  /** What the step that uses this action adds to each of its steps. */
  inherited: { env: Fields; conditions: string[]; mayFail: boolean; depth: number };
}

const MAX_DEPTH = 9;
const MAX_STEPS = 1000;
export const BASH = "bash --noprofile --norc -eo pipefail {0}";
const SHELLS: Record<string, string> = {
  "": "bash -e {0}",
  bash: BASH,
  sh: "sh -e {0}",
  python: "python3 {0}",
};
const UNKNOWN: Binding = { outputs: (): Binding => later("unknown.output"), outcome: later("unknown.outcome") };

const knownText = (value: Value | undefined): string => settled(textOf(value)) ?? "";

/** Carries an expression through the plain strings of a stand-in. */
const marked = (part: Text[number]): string =>
  typeof part === "string" ? part : `\0${encodeURIComponent(part.expression)}\0`;
const unmarked = (text: string): Text =>
  text.split("\0").map((part, at) => (at % 2 ? { expression: decodeURIComponent(part) } : part));

/** The variables of a repository's settings on GitHub are as unknown here as its secrets, and go the same way. */
export function needOf(what: unknown): string {
  const text = JSON.stringify(what);
  if (text.includes("secrets.variable-")) return "it needs a variable that is set on GitHub";
  return /secrets\.(?!GITHUB_TOKEN)/i.test(text) ? "it needs a secret" : "it needs a GitHub token";
}

const isEmptySecret = (text: Text): boolean =>
  text.some((part) => mentions([part], "secrets") && render([part]) === "");

const inputVariables = (inputs: Fields, dash = "_"): Fields =>
  Object.fromEntries(
    Object.entries(inputs).map(([name, value]) => [
      `INPUT_${name.replace(/-/g, dash).replace(/ /g, "_").toUpperCase()}`,
      value,
    ]),
  );

/** Adds a list of steps to `job`, and gives the scope that holds after the last. */
export async function addSteps(job: Steps, list: Value | undefined, place: Place): Promise<Scope> {
  const known: Record<string, Binding> = {};
  const scopeWith = (env: Fields): Scope => ({
    ...place.scope,
    contexts: {
      ...place.scope.contexts,
      steps: known,
      env: (name) =>
        valueUnder(env, name) ??
        (place.setsVariable(name) ? later(`env[${literal(name)}]`) : valueUnder(place.jobEnv, name)),
    },
  });
  for (const [at, step] of items(list).map(fields).entries()) {
    const env = { ...place.inherited.env, ...fields(resolve(step.env, scopeWith(place.inherited.env))) };
    if (job.steps.length + job.omitted.length > MAX_STEPS) throw new Error(`it has over ${MAX_STEPS} steps`);
    const id = knownText(step.id);
    const result = await addStep(job, step, `${place.prefix}/${id || at}`, env, { ...place, scope: scopeWith(env) });
    if (id) known[id] = result;
  }
  return scopeWith(place.inherited.env);
}

/** Gives what the step is to later expressions. */
async function addStep(job: Steps, step: Fields, id: string, env: Fields, place: Place): Promise<Binding> {
  const { scope, inherited, defaults } = place;
  const condition = resolveCondition(step.if, scope);
  if (condition === false) return { outcome: "skipped", conclusion: "skipped" };
  const uses = knownText(step.uses);
  const script = textOf(resolve(step.run, scope));
  const omit = (reason: string): Binding => {
    job.omitted.push({
      what: uses.replace(/@.*/, "").replace(/^\.\/$/, "./action.yml") || shown(script),
      reason,
      ...(!uses && { script: shown(script) }),
    });
    return UNKNOWN;
  };
  const inputs = fields(resolve(step.with, scope));
  const standIn = /^(\.\/|actions\/checkout@|$)/.test(uses)
    ? undefined
    : standInFor(uses, (name) => textOf(valueUnder(inputs, name)).map(marked).join(""));
  const conditions = [...inherited.conditions];
  if (condition !== true && !expressionOf(condition).includes("unknown.filter")) {
    const expression = expressionOf(condition);
    const waitsForRun = mentions(condition.parts, "steps") || mentions(condition.parts, "env");
    const skip = (reason: string): Binding => (standIn && (!standIn.script || standIn.chore) ? UNKNOWN : omit(reason));
    if (mentions(condition.parts, "unknown")) return skip("it depends on a step that is not run");
    if (!waitsForRun && !evaluate(expression)) return skip(needOf(expression));
    conditions.push(`(${expression})`);
  }
  const mayFail = inherited.mayFail || resolve(step["continue-on-error"], scope) === true;

  const add = (own: Pick<CiStep, "script" | "shell" | "dir" | "chore">, variables: Fields = {}): Binding => {
    const texts = Object.fromEntries(
      Object.entries({ ...env, ...variables }).map(([name, value]) => [name, textOf(value)]),
    );
    if ([own.script, own.dir, ...Object.values(texts)].some((text) => mentions(text, "unknown")))
      return own.chore ? UNKNOWN : omit("it depends on a step that is not run");
    // GitHub's own token is mostly given only to lift a rate limit, and a registry's only to install.
    const named = Object.entries(place.jobEnv).filter(([name]) => !(name in texts) && shown(own.script).includes(name));
    const needed = [...Object.entries(texts), ...named.map(([name, value]) => [name, textOf(value)] as const)].filter(
      ([name]) => !/^(GITHUB|GH|NPM|NODE_AUTH|TURBO|NX_CLOUD_ACCESS|CODECOV)_TOKEN$/.test(name),
    );
    const lacking = [own.script, ...needed.map(([, text]) => text)].find(isEmptySecret);
    if (lacking) return omit(needOf(lacking));
    job.steps.push({
      ...own,
      env: texts,
      ...(step.name && { name: shown(textOf(resolve(step.name, scope))) }),
      ...(step.id && { id }),
      ...(conditions.length > 0 && { condition: conditions.join(" && ") }),
      ...(mayFail && { mayFail }),
    });
    const ofStep = (rest: string): Template => later(`steps[${literal(id)}].${rest}`);
    return {
      outputs: (name) => ofStep(`outputs[${literal(name)}]`),
      outcome: ofStep("outcome"),
      conclusion: "success",
    };
  };

  if (!uses) {
    const name = knownText(resolve(step.shell ?? defaults.shell, scope));
    // As a login shell, Debian's bash would reset PATH and lose the job's tools.
    const shell = name.includes("{0}") ? name.replace(/^\S*bash\b/, "$& --noprofile") : SHELLS[name];
    const dir = textOf(resolve(step["working-directory"] ?? defaults["working-directory"], scope));
    return shell ? add({ script, shell, dir }) : omit(`its shell is ${name}`);
  }
  if (uses.startsWith("actions/checkout@")) {
    const other = knownText(inputs.repository);
    if (!other || other.toLowerCase() === place.repository.toLowerCase()) {
      job.checkout = textOf(inputs.path);
      const { event } = scope.contexts.github as Fields;
      job.checkouts.push({
        at: job.steps.length,
        path: job.checkout,
        of: refKind(textOf(inputs.ref), String(fields(fields(event).repository).default_branch)),
        condition: conditions.join(" && "),
      });
      return { outcome: "success" };
    }
    const path = knownText(inputs.path) || ".";
    const fetch = `git fetch -q --depth=1 ${shellLine([`https://github.com/${other}`, knownText(inputs.ref) || "HEAD"])}`;
    const clone = `git init -q ${shellLine([path])} && cd ${shellLine([path])} && ${fetch} && git checkout -q FETCH_HEAD`;
    return path === "."
      ? omit(`it checks out ${other} in place of this repository`)
      : add({ script: [clone], shell: BASH, dir: [] });
  }
  if (uses.startsWith("./")) {
    const checkout = `${posix.normalize(knownText(new Template(job.checkout)))}/`;
    const dir = posix.normalize(`${uses}/`).replace(checkout === "./" ? "" : checkout, "");
    const yaml =
      (await place.read(posix.join(dir, "action.yml"))) || (await place.read(posix.join(dir, "action.yaml")));
    if (!yaml) return omit("the repository has no such action");
    const action = (await import("./parse.ts")).parseFile("action", uses, yaml);
    const usual = Object.entries(fields(action.inputs)).map(([name, input]) => [
      name,
      resolve(fields(input).default ?? "", scope),
    ]);
    // An action's inputs are always text.
    const given: Fields = Object.fromEntries(
      Object.entries<Value>({ ...Object.fromEntries(usual), ...inputs }).map(([name, value]) => [
        name,
        value instanceof Template ? value : knownText(value),
      ]),
    );
    const { using, steps, main } = fields(action.runs);
    const path = new Template([{ expression: "env.GITHUB_WORKSPACE" }, `/${posix.normalize(uses)}`]);
    if (knownText(using).startsWith("node"))
      return add(
        { script: [shellLine(["node", posix.join(uses, knownText(main))])], shell: BASH, dir: [] },
        inputVariables(given, "-"),
      );
    if (using !== "composite") return omit("it needs Docker");
    if (inherited.depth >= MAX_DEPTH) return omit("its actions are nested too deeply");
    const github = { ...(scope.contexts.github as Fields), action_path: path };
    const after = await addSteps(job, steps, {
      ...place,
      prefix: id,
      scope: { ...scope, contexts: { ...scope.contexts, inputs: given, github } },
      defaults: {},
      inherited: { env: { ...env, GITHUB_ACTION_PATH: path }, conditions, mayFail, depth: inherited.depth + 1 },
    });
    const outputs = Object.entries(fields(action.outputs)).map(([name, output]) => [
      name,
      resolve(fields(output).value, after),
    ]);
    return { outputs: Object.fromEntries(outputs), outcome: "success", conclusion: "success" };
  }
  if (!standIn) return mayFail ? UNKNOWN : omit("heartbeat does not run this action");
  if (standIn.publishes && conditions.length === 0) job.publishes = uses.replace(/@.*/, "");
  // A version that only the run can tell is left to the repository's own files.
  job.tools.push(
    ...(standIn.tools ?? []).map((tool) => tool.replace(/=.*\0.*/s, "")).filter((tool) => !tool.includes("\0")),
  );
  job.services.push(...(standIn.services ?? []));
  if (standIn.script) {
    const { chore } = standIn;
    const own = {
      script: unmarked(standIn.script),
      shell: BASH,
      dir: unmarked(standIn.dir ?? ""),
      ...(chore && { chore }),
    };
    add(own, chore ? inputVariables({ name: null, path: null, pattern: null, ...inputs }) : {});
  }
  return { outputs: () => (standIn.filters ? later("unknown.filter") : ""), outcome: "success", conclusion: "success" };
}
