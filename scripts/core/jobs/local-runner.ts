import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { lend } from "../../base/git/lend.ts";
import type { Revision } from "../../base/git/revision.ts";
import { hashOf } from "../../base/text/json.ts";
import { forgetBase, prepareBase } from "../proof/base.ts";
import type { Limits, ProofContext } from "../proof/context.ts";
import { cloneOf, historiesIn, openWorkingCopy, workingCopyAt } from "../proof/lay-out.ts";
import { probe } from "../proof/probe.ts";
import { prove } from "../proof/proof.ts";
import { publicApiChange } from "../proof/public-api.ts";
import { runChecks } from "../proof/run-checks.ts";
import { runIn } from "../proof/run-command.ts";
import { replay } from "../proof/written-recipe.ts";
import { findFixes } from "../sources/fixers/find-fixes.ts";
import { regenerate } from "../sources/fixers/regenerate.ts";
import { refuseIfExposed } from "../sources/triage/exposure.ts";
import { bundleChange } from "./bundle-change.ts";
import { featureJobs } from "./feature-jobs.ts";
import type { Caller, CopySpec, Job, JobKind, JobResult, Runner } from "./job.ts";
import { mapCommits } from "./job.ts";
import { type JobContext, type Machine, proofContextOf } from "./job-context.ts";
import { entryAt, readWithin } from "./sandbox/untrusted-folder.ts";
import { dropSavedChange, savedChange } from "./saved-change.ts";
import { cloneAt, removeCopy } from "./spare-trees.ts";
import { sandboxFor, type WorkingCopy } from "./working-copy.ts";

const folderOfCopy = ({ cacheDir }: ProofContext, name: string): string => join(cacheDir, name);

/** Makes a working copy afresh, in place of any that had its name. It gives how set-up failed there, if it did. */
async function layOutCopy(context: ProofContext, spec: CopySpec): Promise<string | null> {
  const folder = folderOfCopy(context, spec.name);
  if ("base" in spec) return (await openWorkingCopy(context, spec.base, spec.revision, folder)).setupFailure ?? null;
  await removeCopy(context.cacheDir, folder);
  mkdirSync(join(folder, "src"), { recursive: true });
  for (const { name, revision } of spec.clones) await cloneAt(context.cacheDir, revision, join(folder, "src", name));
  return null;
}

/** The working copy as earlier jobs left it. If it has gone, as on a full disk, it is made again. */
async function openCopy(context: ProofContext, spec: CopySpec): Promise<WorkingCopy> {
  const folder = folderOfCopy(context, spec.name);
  if (entryAt(folder, "src") === "missing") await layOutCopy(context, spec);
  const copy =
    "base" in spec
      ? await workingCopyAt(context, spec.base, folder)
      : {
          folder,
          cwd: join("src", spec.inside ?? ""),
          readOnly: spec.writable ? [] : ["src"],
          mounts: await Array.fromAsync(spec.clones, ({ revision }) => lend(revision)),
          env: {},
        };
  return { ...copy, env: { ...copy.env, ...spec.env }, confined: spec.confined };
}

const HANDLERS: { [K in JobKind]: (context: JobContext, job: Job<Revision, K>) => Promise<JobResult<K>> } = {
  async base(context, { project, afresh }) {
    await context.sandbox.check();
    if (afresh) forgetBase(context, project);
    const { project: _, ...report } = await prepareBase(context, project);
    return report;
  },
  checks: (context, { base, revision }) =>
    runChecks(context, {
      ...base,
      revision,
      since: base.project.revision.sha,
      timeoutMs: context.proofTimeoutMs,
      of: "change",
    }),
  proof: (context, job) => prove(context, job.base, job),
  probe: (context, { base, revision, script, known }) => probe(context, base, revision, script, known),
  "public-api": (context, { base, revision }) => publicApiChange(context, base, revision),
  async replay(context, { base, offer, last }) {
    const stamp = hashOf([context.settingsStamp, base.project.overrides, context.sandbox.which("micromamba")]);
    if (stamp === last) return { stamp, replay: null };
    context.progress(`${base.project.name}: replaying the recipe that was written for it`);
    return { stamp, replay: await replay(context, base, offer) };
  },
  fixers: (context, { base }) => findFixes(context, base),
  relock: (context, { base, revision, lockfiles }) => regenerate(context, base, revision, lockfiles),

  async ready({ sandbox, machine }, job) {
    await sandbox.check();
    if (job.agent) await machine.agent(job.agent).check(sandbox);
    return null;
  },
  async "lay-out"(context, { copy, resumes }) {
    if (copy.confined) refuseIfExposed(context.machine);
    if (!resumes) dropSavedChange(context.cacheDir, copy.name);
    return layOutCopy(context, copy);
  },
  async session(context, job) {
    if (job.copy.confined) refuseIfExposed(context.machine, job.agent);
    const copy = await openCopy(context, job.copy);
    const began = performance.now();
    const outcome = await context.machine.agent(job.agent).run(sandboxFor(context.sandbox, copy, "session"), {
      ...copy,
      ...job.run,
      onLine: (line) => context.onEvent({ is: "line", line }),
    });
    return { outcome, ms: Math.round(performance.now() - began) };
  },
  // Here a result has no way back to be lost on.
  collect: async () => null,
  command: async (context, { copy, command, timeoutMs }) =>
    runIn(context, await openCopy(context, copy), command, { timeoutMs }),
  async read(context, job) {
    const { folder, cwd } = await openCopy(context, job.copy);
    return Object.fromEntries(job.paths.map((path) => [path, readWithin(folder, join(cwd, path))]));
  },
  async change(context, { copy: { name, base } }) {
    const saved = savedChange(context.cacheDir, name);
    if (saved) return saved;
    const [folder, { project }] = [folderOfCopy(context, name), base];
    const copy = { folder, cwd: cloneOf(project), mounts: await historiesIn(folder, project) };
    return bundleChange(context.sandbox, copy, project.revision);
  },
  discard: (context, { name }) => removeCopy(context.cacheDir, folderOfCopy(context, name)).then(() => null),
  async feature(context, { name, orders, copy, project }) {
    const known = featureJobs.all().find((each) => each.name === name);
    if (!known) throw new Error(`there is no job ${name}`);
    return (await known.load())(context, { orders, project, copy: copy && (await openCopy(context, copy)) });
  },
};

/** Runs jobs in this process, in this machine's sandbox and cache. It reads their commits where the caller has them. */
export const localRunner =
  (machine: Machine): Runner =>
  <K extends JobKind>(sent: Job<string, K>, limits: Limits, caller: Caller) => {
    const job = mapCommits<string, Revision, K>(sent, (sha, repo) => ({ gitDir: caller.gitDirOf(repo, sha), sha }));
    const { onEvent } = caller;
    const progress = (text: string): void => onEvent({ is: "progress", text });
    return HANDLERS[job.is]({ ...proofContextOf(machine), ...limits, progress, machine, onEvent }, job);
  };
