// What crosses between the tick and whatever runs a repository's code or a model. All of it is JSON.

import type { Revision } from "../../base/git/revision.ts";
import type { Bundled } from "../../base/git/take-change.ts";
import type { AgentOutcome, AgentRun } from "../agents/agent.ts";
import type { ChecksResult } from "../proof/check-result.ts";
import type { Base, BaseReport, Fix, Limits, Project, Sibling, Unusable } from "../proof/context.ts";
import type { Claims } from "../proof/proof.ts";
import type { RecipeOffer, Replay } from "../proof/written-recipe.ts";
import type { Probed, Proof } from "../task/proof.ts";
import type { Ran } from "./sandbox/sandbox.ts";
import type { WorkingCopy } from "./working-copy.ts";

/** A commit that is built on a base, which alone decides how it is set up and checked. */
interface OnBase<Commit> {
  base: Base<Commit>;
  revision: Commit;
}

interface Named {
  /** A runner keeps the working copy under this name until it is discarded. */
  name: string;
  env?: Record<string, string>;
  /** Once it is set up, what runs in it reaches only the model, and does not run at all without bubblewrap. */
  confined?: boolean;
}

/** A clone with its dependencies, tools and services, to build in. */
export interface CopyOnBase<Commit = Revision> extends Named {
  base: Base<Commit> | Unusable<Commit>;
  revision: Commit;
  /** A `change` job follows its sessions, so a runner sends the change back with each. */
  forChange?: boolean;
}

/** Plain clones side by side, which are read-only unless `writable`. Work starts `inside` one, or above them all. */
interface Clones<Commit> extends Named {
  clones: readonly { name: string; revision: Commit }[];
  inside?: string;
  writable?: boolean;
}

export type CopySpec<Commit = Revision> = CopyOnBase<Commit> | Clones<Commit>;

/** One repository, for a session that only reads. */
export const cloneToRead = (name: string, repo: string, revision: Revision): CopySpec => ({
  name,
  clones: [{ name: repo, revision }],
  inside: repo,
});

export interface SessionResult {
  outcome: AgentOutcome;
  ms: number;
  change?: Bundled;
}

/** Each kind of job: what it is given, and what it gives back. */
interface Kinds<Commit> {
  /** Makes a base's recipe and runs it. The runner remembers the outcome, unless it is asked `afresh`. */
  base: { input: { project: Project<Commit>; afresh?: boolean }; result: BaseReport };
  /** Runs the whole recipe once. */
  checks: { input: OnBase<Commit>; result: ChecksResult };
  /** Runs the recipe and the experiments, and compares them with the base. */
  proof: { input: OnBase<Commit> & Claims; result: Proof };
  /** Runs a probe where the commit left the default branch and on the commit, and compares what they print. */
  probe: { input: OnBase<Commit> & { script: string; known?: string }; result: Probed };
  /** Says in a sentence what a library's users would lose, if anything. */
  "public-api": { input: OnBase<Commit>; result: string | null };
  /** Tries a written recipe. `stamp` stands for the runner's settings, and nothing is run if it is still `last`. */
  replay: {
    input: { base: Base<Commit> | Unusable<Commit>; offer: RecipeOffer; last: string | null };
    result: { stamp: string; replay: Replay | null };
  };
  fixers: { input: { base: Base<Commit> }; result: Fix[] };
  /** Generates these lockfiles again. */
  relock: { input: OnBase<Commit> & { lockfiles: readonly string[] }; result: Bundled };

  /** Throws a Problem unless the sandbox works, and the agent could start. It goes to the runner of the copy `beside`. */
  ready: { input: { agent: string | null; beside?: string }; result: null };
  /**
   * Makes a working copy afresh, and gives how its set-up failed, if it did.
   * The jobs below use it as they find it, and make it only if it has gone.
   */
  "lay-out": { input: { copy: CopySpec<Commit>; resumes?: boolean }; result: string | null };
  /** A runner keeps its result under `id`, in case that is lost on the way back. */
  session: {
    input: { copy: CopySpec<Commit>; agent: string; id?: string; run: Omit<AgentRun, keyof WorkingCopy | "onLine"> };
    result: SessionResult;
  };
  /** The result of an earlier session in the copy `beside`, if a runner still keeps it. */
  collect: { input: { id: string; beside: string }; result: SessionResult | null };
  command: { input: { copy: CopySpec<Commit>; command: string; timeoutMs: number }; result: Ran };
  /** Each file's text, or null if it is no plain file. */
  read: { input: { copy: CopySpec<Commit>; paths: readonly string[] }; result: Record<string, string | null> };
  /** What is in a working copy now, as one commit on its base. A copy that has gone holds no change. */
  change: { input: { copy: CopyOnBase<Commit> }; result: Bundled };
  discard: { input: { name: string }; result: null };

  /** One of `featureJobs`. */
  feature: {
    input: { name: string; orders: unknown; copy?: CopySpec<Commit>; project?: Project<Commit> };
    result: unknown;
  };
}

export type JobKind = keyof Kinds<unknown>;

/** The caller names a commit by a `Revision`. A runner is sent only its SHA. */
export type Job<Commit, K extends JobKind = JobKind> = { [P in K]: { is: P } & Kinds<Commit>[P]["input"] }[K];

export type JobResult<K extends JobKind> = Kinds<unknown>[K]["result"];

/** What a job tells while it runs: a few words for someone watching, or a line that an agent printed. */
type JobEvent = { is: "progress"; text: string } | { is: "line"; line: string };

/** The caller's end of a running job. It is no part of the job, and stays on the caller's machine. */
export interface Caller {
  /** The git folder that holds a commit which the job names, with its history. */
  gitDirOf(repo: string, sha: string): string;
  onEvent(event: JobEvent): void;
}

/** It throws a Problem where the machine is at fault, and a Wait when it is told to stop. */
export type Runner = <K extends JobKind>(job: Job<string, K>, limits: Limits, caller: Caller) => Promise<JobResult<K>>;

/** `repo` is the name of the commit's repository. `sibling` is given if the job only needs that. */
type Rename<A, B> = (commit: A, repo: string, sibling?: Sibling<A>) => B;

/** The same job with each of its commits named in another way. */
export function mapCommits<A, B, K extends JobKind>(job: Job<A, K>, to: Rename<A, B>): Job<B, K>;
export function mapCommits<A, B>(job: Job<A>, to: Rename<A, B>): Job<B> {
  const repo = <R extends { name: string; revision: A }>(each: R): Omit<R, "revision"> & { revision: B } => ({
    ...each,
    revision: to(each.revision, each.name),
  });
  const project = (each: Project<A>): Project<B> => ({
    ...repo(each),
    siblings: each.siblings.map((sibling) => ({ ...sibling, revision: to(sibling.revision, sibling.name, sibling) })),
  });
  const base = <T extends { project: Project<A> }>(each: T): Omit<T, "project"> & { project: Project<B> } => ({
    ...each,
    project: project(each.project),
  });
  const anyBase = (each: Base<A> | Unusable<A>): Base<B> | Unusable<B> => ({ ...each, project: project(each.project) });
  const copy = (each: CopyOnBase<A>): CopyOnBase<B> => ({
    ...each,
    base: anyBase(each.base),
    revision: to(each.revision, each.base.project.name),
  });
  const anyCopy = (each: CopySpec<A>): CopySpec<B> =>
    "base" in each ? copy(each) : { ...each, clones: each.clones.map(repo) };
  switch (job.is) {
    case "ready":
    case "collect":
    case "discard":
      return job;
    case "base":
      return base(job);
    case "replay":
      return { ...job, base: anyBase(job.base) };
    case "fixers":
      return { ...job, base: base(job.base) };
    case "checks":
    case "proof":
    case "probe":
    case "public-api":
    case "relock":
      return { ...job, base: base(job.base), revision: to(job.revision, job.base.project.name) };
    case "change":
      return { ...job, copy: copy(job.copy) };
    case "feature":
      return { ...job, copy: job.copy && anyCopy(job.copy), project: job.project && project(job.project) };
    default:
      return { ...job, copy: anyCopy(job.copy) };
  }
}

/** The repositories that a job is about, which their siblings are not. */
export function reposIn(job: Job<unknown>): readonly string[] {
  const repos = new Set<string>();
  mapCommits(job, (_, repo, sibling) => sibling ?? repos.add(repo));
  return [...repos];
}

export function copyNameOf(job: Job<unknown>): string | undefined {
  if ("beside" in job) return job.beside;
  return "copy" in job ? job.copy?.name : undefined;
}

/** The compiler can tell a job's kind by `is` only once that is no type parameter. */
export function ofAnyKind<Commit, K extends JobKind>(job: Job<Commit, K>): Job<Commit>;
export function ofAnyKind<Commit>(job: Job<Commit>): Job<Commit> {
  return job;
}
