import type { Tree } from "../../base/git/tree.ts";
import { withCheckouts } from "./checkouts.ts";
import { eventContexts, type Repository, triggersOf } from "./event.ts";
import {
  type Binding,
  evaluate,
  expressionOf,
  later,
  mentions,
  render,
  resolve,
  resolveCondition,
  type Scope,
  shown,
  type Text,
  textOf,
  type Value,
} from "./expressions.ts";
import { type Fields, fields, items } from "./fields.ts";
import { matrixRows } from "./matrix.ts";
import { addSteps, BASH, needOf, type Steps } from "./steps.ts";

/** One row of one job, as a pull request would start it. */
export interface CiJob extends Omit<Steps, "services"> {
  /** The same for every row of a matrix. */
  source: string;
  /** As GitHub names its check. */
  name: string;
  /** The changed files that start its workflow. */
  paths: string[];
  afterMerge: boolean;
  env: Record<string, Text>;
  /** The image of its `container`, which is not started. */
  container: string;
  services: { image: string; host: string; ports: string[]; env: Record<string, string> }[];
  /** An `if` that only the run can decide. */
  condition?: string;
  /** Set if the whole job is not run. */
  skipped?: { reason: string; kind: "other-system" | "publishes" | "optional" | "unknown" };
}

/** A file of another repository, or null if it cannot be had. */
export type ReadRemote = (repository: string, ref: string, path: string) => Promise<string | null>;

/** A workflow, or one call of a reusable workflow. */
interface Call {
  tree: Tree;
  readRemote: ReadRemote;
  repository: string;
  contexts: Scope["contexts"];
  /** Makes its jobs' and steps' ids unique. */
  prefix: string;
  source: string;
  /** What GitHub puts before the names of its jobs. */
  namePrefix: string;
  trigger: Pick<CiJob, "paths" | "afterMerge">;
  /** The repository that holds it, if that is another one. */
  from?: { repository: string; ref: string };
  depth: number;
}

/** GitHub's own limit on workflows that call workflows. */
const MAX_DEPTH = 10;
const MAX_JOBS = 2000;
const NO_STEPS = {
  steps: [],
  omitted: [],
  tools: [],
  services: [],
  checkout: [],
  checkouts: [],
  env: {},
  container: "",
};
const UNKNOWN_OUTPUTS: Binding = () => later("unknown.output");

const string = (value: Value | undefined): string => shown(textOf(value));

function skip(
  call: Call,
  source: string,
  name: string,
  reason: string,
  kind: NonNullable<CiJob["skipped"]>["kind"],
): CiJob {
  return { ...NO_STEPS, ...call.trigger, source, name, skipped: { reason, kind } };
}

/** Every job that a change starts, each after those that it needs. */
export async function readJobs(tree: Tree, repository: Repository, readRemote: ReadRemote): Promise<CiJob[]> {
  const jobs: CiJob[] = [];
  for (const path of tree.files.filter((file) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(file))) {
    const yaml = await tree.read(path);
    const call: Call = {
      tree,
      readRemote,
      repository: `${repository.owner}/${repository.name}`,
      contexts: {},
      prefix: path,
      source: path,
      namePrefix: "",
      trigger: { paths: ["**"], afterMerge: false },
      depth: 0,
    };
    try {
      const workflow = (await import("./parse.ts")).parseFile("workflow", path, yaml);
      for (const { event, ...trigger } of triggersOf(workflow, repository.defaultBranch)) {
        // A job that both events start is taken as the pull request's.
        const [taken, more] = [new Set(jobs.map(({ source }) => source)), [] as CiJob[]];
        await addWorkflow(more, workflow, { ...call, trigger, contexts: eventContexts(repository, event) });
        jobs.push(...more.filter(({ source }) => !taken.has(source)));
      }
    } catch (error) {
      if (/\b(pull_request|push)\b/.test(yaml)) jobs.push(skip(call, path, path, unreadable(error), "unknown"));
    }
  }
  return jobs;
}

const unreadable = (error: unknown): string => `it cannot be read: ${(error as Error).message.split("\n")[0]}`;

/** Gives the `jobs` context, from which a reusable workflow takes its outputs. */
async function addWorkflow(jobs: CiJob[], workflow: Fields, call: Call): Promise<Record<string, Binding>> {
  const done: Record<string, { result: string; outputs: Binding }> = {};
  const waiting = new Map(Object.entries(fields(workflow.jobs)).map(([id, job]) => [id, fields(job)]));
  while (waiting.size > 0) {
    const next = [...waiting].find(([, job]) => items(job.needs).every((id) => String(id) in done));
    if (!next) throw new Error("its jobs need one another, or one that does not exist");
    const [id, job] = next;
    waiting.delete(id);
    const needs = Object.fromEntries(items(job.needs).map((other) => [other, done[String(other)]]));
    done[id] = await addJob(jobs, workflow, id, job, { ...call, contexts: { ...call.contexts, needs } }).catch(
      (error) => {
        jobs.push(skip(call, `${call.source}/${id}`, call.namePrefix + id, unreadable(error), "unknown"));
        return { result: "success", outputs: UNKNOWN_OUTPUTS };
      },
    );
  }
  return done;
}

async function addJob(
  jobs: CiJob[],
  workflow: Fields,
  id: string,
  job: Fields,
  call: Call,
): Promise<{ result: string; outputs: Binding }> {
  const scope: Scope = { contexts: call.contexts, files: call.tree.files };
  const source = `${call.source}/${id}`;
  const afterSkipped =
    Object.values(fields(call.contexts.needs as Value)).some((need) => fields(need).result === "skipped") &&
    !/\b(always|cancelled|failure)\(/.test(string(job.if));
  const condition = !afterSkipped && resolveCondition(job.if, scope);
  // A job that only sums up the others' results checks nothing itself.
  const sumsUp =
    !/checkout|uses/.test(JSON.stringify(job)) &&
    /needs\.[\w*-]+\.result|toJSON\(needs\)/i.test(JSON.stringify(job.steps));
  if (condition === false || sumsUp) return { result: sumsUp ? "success" : "skipped", outputs: {} };
  // Where it cannot be told whether a job runs, it does.
  const waits = condition !== true && !mentions(condition.parts, "unknown") ? expressionOf(condition) : undefined;
  if (waits && condition !== true && !mentions(condition.parts, "steps") && !evaluate(waits)) {
    jobs.push(skip(call, source, call.namePrefix + id, needOf(waits), "unknown"));
    return { result: "success", outputs: UNKNOWN_OUTPUTS };
  }

  const rows = matrixRows(resolve(fields(job.strategy).matrix, scope));
  let outputs: Binding;
  for (const [at, row] of (rows ?? [null]).entries()) {
    if (jobs.length > MAX_JOBS) throw new Error(`there are over ${MAX_JOBS} jobs`);
    const strategy = { "job-index": at, "job-total": rows?.length ?? 1 };
    const contexts = { ...call.contexts, matrix: row ?? UNKNOWN_OUTPUTS, strategy };
    const values = Object.values(row ?? {}).flatMap((value) =>
      fields(value) === value ? Object.values(fields(value)) : [value],
    );
    const ofRow =
      values.length > 0 && !string(job.name).includes("matrix.") ? ` (${values.map(string).join(", ")})` : "";
    const title = string(resolve(job.name ?? id, { ...scope, contexts })).replace(/\$\{\{.*?\}\}/g, "…");
    const name = `${call.namePrefix}${title.trim()}${ofRow}`;
    const own = { ...call, contexts, source, prefix: `${call.prefix}/${id}/${at}` };
    const given = job.uses ? await addCall(jobs, job, name, own) : await addRow(jobs, workflow, job, name, waits, own);
    outputs ??= given;
  }
  return { result: "success", outputs: outputs ?? UNKNOWN_OUTPUTS };
}

/** A job that calls a reusable workflow. Gives its outputs. */
async function addCall(jobs: CiJob[], job: Fields, name: string, call: Call): Promise<Binding> {
  const uses = string(job.uses);
  const [, repository, path = uses.slice(2), ref] = /^([\w-]+\/[\w.-]+)\/(.+)@(.+)$/.exec(uses) ?? [];
  const from = repository && ref ? { repository, ref } : call.from;
  const yaml =
    call.depth < MAX_DEPTH && (await (from ? call.readRemote(from.repository, from.ref, path) : call.tree.read(path)));
  if (!yaml) {
    jobs.push(skip(call, call.source, name, `${uses} could not be ${from ? "fetched" : "found"}`, "unknown"));
    return undefined;
  }
  const workflow = (await import("./parse.ts")).parseFile("workflow", path, yaml);
  const declared = fields(fields(workflow.on).workflow_call);
  const scope = { contexts: call.contexts, files: call.tree.files };
  const empty: Fields = { boolean: false, number: 0, string: "" };
  const usual = Object.entries(fields(declared.inputs)).map(([key, input]) => [
    key,
    resolve(fields(input).default ?? empty[string(fields(input).type)], scope),
  ]);
  const inputs = { ...Object.fromEntries(usual), ...fields(resolve(job.with, scope)) };
  const contexts = { ...call.contexts, inputs, matrix: undefined };
  const done = await addWorkflow(jobs, workflow, {
    ...call,
    contexts,
    from,
    namePrefix: `${name} / `,
    depth: call.depth + 1,
  });
  const after = { ...scope, contexts: { ...contexts, jobs: done } };
  return Object.fromEntries(
    Object.entries(fields(declared.outputs)).map(([key, output]) => [key, resolve(fields(output).value, after)]),
  );
}

/** One row of a job that has steps. Gives its outputs. */
async function addRow(
  jobs: CiJob[],
  workflow: Fields,
  job: Fields,
  name: string,
  condition: string | undefined,
  call: Call,
): Promise<Binding> {
  const outer: Scope = {
    contexts: { ...call.contexts, job: { status: "success", services: servicePorts(job) } },
    files: call.tree.files,
  };
  const system = JSON.stringify(resolve(job["runs-on"], outer)).match(/windows|macos/i)?.[0];
  const env = { ...fields(resolve(workflow.env, outer)), ...fields(resolve(job.env, outer)) };
  const scope = { ...outer, contexts: { ...outer.contexts, env } };
  const own: Steps = { steps: [], omitted: [], tools: [], services: [], checkout: [], checkouts: [] };
  const written = JSON.stringify(job.steps ?? "");
  const after = await addSteps(own, job.steps, {
    prefix: call.prefix,
    scope,
    jobEnv: env,
    setsVariable: (variable) =>
      (written.includes("GITHUB_ENV") && (!(variable in env) || written.includes(`${variable}=`))) ||
      (written.includes('"uses":"./') && !(variable in env)),
    defaults: { ...fields(fields(workflow.defaults).run), ...fields(fields(job.defaults).run) },
    read: call.tree.read,
    repository: call.repository,
    inherited: { env: {}, conditions: [], mayFail: false, depth: 0 },
  });

  const container = resolve(job.container, scope);
  const services = Object.entries(fields(resolve(job.services, scope))).map(([host, service]) => ({
    host,
    image: string(fields(service).image ?? service),
    ports: items(fields(service).ports).map(string),
    // A password that is a secret is empty at both ends.
    env: Object.fromEntries(
      Object.entries(fields(fields(service).env)).map(([key, value]) => [key, render(textOf(value))]),
    ),
  }));
  const skipped: CiJob["skipped"] = system
    ? { kind: "other-system", reason: `it runs on ${/^w/i.test(system) ? "Windows" : "macOS"}` }
    : string(resolve(job.environment, scope))
      ? { kind: "publishes", reason: "it has an environment" }
      : own.publishes
        ? { kind: "publishes", reason: `it publishes with ${own.publishes}` }
        : resolve(job["continue-on-error"], scope) === true
          ? { kind: "optional", reason: "CI lets it fail" }
          : undefined;
  jobs.push({
    ...withCheckouts(own, BASH),
    ...call.trigger,
    source: call.source,
    name,
    env: Object.fromEntries(
      Object.entries({ ...fields(fields(container).env), ...env }).map(([key, value]) => [key, textOf(value)]),
    ),
    container: string(fields(container).image ?? container),
    services: [
      ...services.filter(({ image }) => image),
      ...own.services.map(({ image, port, env = {} }) => ({
        image,
        host: "localhost",
        ports: port ? [port] : [],
        env,
      })),
    ],
    ...(condition && { condition }),
    ...(skipped && { skipped }),
  });
  return skipped ? undefined : fields(resolve(job.outputs, after));
}

/** `job.services`. A port that Docker would choose at random is here the service's own. */
const servicePorts = (job: Fields): Binding =>
  Object.fromEntries(
    Object.entries(fields(job.services)).map(([host, service]) => {
      const pairs = items(fields(service).ports).map((port) =>
        string(port)
          .replace(/\/\w+$/, "")
          .split(":"),
      );
      return [host, { ports: Object.fromEntries(pairs.map((pair) => [pair.at(-1), pair.at(-2) ?? pair.at(-1)])) }];
    }),
  );
