// What a runner does with one order.

import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { removeFolder } from "../../../base/files/folders.ts";
import { writeAtomically } from "../../../base/files/write-atomically.ts";
import { damagedFileIn } from "../../../base/git/integrity.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { messageOf, Problem, Wait } from "../../../base/problem.ts";
import { hashOf, readJson } from "../../../base/text/json.ts";
import { maskDeep } from "../../../base/text/secrets.ts";
import { SECOND } from "../../../base/time/time.ts";
import { forgetBase } from "../../proof/base.ts";
import { sandboxUntil } from "../../schedule/stopping.ts";
import { type Caller, type Job, type JobKind, type JobResult, mapCommits, ofAnyKind } from "../job.ts";
import { proofContextOf } from "../job-context.ts";
import { localRunner } from "../local-runner.ts";
import { mirrorFor, receive } from "./commits.ts";
import { discard, metFullDisk, OWN_FOLDER } from "./own-cache.ts";
import { type OwnMachine, resultsFolder } from "./own-machine.ts";
import type { Order } from "./protocol.ts";
import { RESULTS } from "./results.ts";
import type { TickClient } from "./tick-client.ts";

/** A runner has one working copy at a time, whatever the tick calls it. */
const COPY = join(OWN_FOLDER, "copy");

/** Of a line that an agent prints, a transcript keeps less than this. */
const MAX_LINE_CHARS = 500_000;
/** Lines are dropped rather than held, if the link cannot keep up. */
const MAX_UNSENT_BYTES = 16 * 2 ** 20;
/** Enough for git to bundle an ordinary change in a large repository. */
const RESERVED_BYTES = 16 * 2 ** 20;

type Run = <K extends JobKind>(job: Job<string, K>) => Promise<JobResult<K>>;

/** Trouble that the next try, or another node, may well not meet. */
const passing = (cause: string, remedy?: string): Wait => new Wait(cause, 0, false, remedy);

export interface Filled {
  result: unknown;
  /** The file that holds the result too, until the tick has put it away. */
  record?: string;
}

/** Gives the git folder of each of the order's commits. */
async function fetchCommits(machine: OwnMachine, tick: TickClient, { commits }: Order): Promise<Caller["gitDirOf"]> {
  const { CACHE_DIR } = machine.settings;
  const gitDirs = new Map<string, string>();
  // What a session made is kept apart from the mirror, and only until the next is sent.
  const unpublished = commits.filter((each) => each.unpublished).map(({ sha }) => sha);
  const apart = join(CACHE_DIR, OWN_FOLDER, "unpublished", hashOf(unpublished));
  if (unpublished.length > 0 && !existsSync(apart)) await removeFolder(dirname(apart));
  // Those of the mirrors first, since the others are built on them.
  for (const [commit, offered] of [...commits.entries()].sort(([, a], [, b]) => +a.unpublished - +b.unpublished)) {
    const mirror = mirrorFor(CACHE_DIR, offered);
    const gitDir = offered.unpublished ? join(apart, basename(mirror)) : mirror;
    const source = {
      refs: () => tick.call("/refs", { commit }),
      pack: (has: string[]) => tick.open("/pack").end(JSON.stringify({ commit, has })),
    };
    await machine.inTurn(mirror, () =>
      receive(gitDir, mirror, offered, source).catch(async (error) => {
        if (await damagedFileIn(mirror)) await discard(CACHE_DIR, mirror);
        throw passing(`it could not take in ${offered.repo}: ${messageOf(error)}`);
      }),
    );
    gitDirs.getOrInsert(`${offered.repo} ${offered.sha}`, gitDir);
  }
  return (repo, sha) => {
    const gitDir = gitDirs.get(`${repo} ${sha}`);
    if (!gitDir) throw new Error(`the order names no commit ${sha} of ${repo}`);
    return gitDir;
  };
}

/** The job with its working copy in this runner's own folder. Its other names become folders too. */
function placed(job: Job<string>): Job<string> {
  const onBase = "copy" in job && typeof job.copy === "object" ? job.copy : job;
  const project = "base" in onBase ? onBase.base.project : "project" in job ? job.project : undefined;
  if (project && !/^[\w-]+$/.test(project.key)) throw new Error(`${project.key} cannot name a folder`);
  if (job.is === "discard") return { ...job, name: COPY };
  if (!("copy" in job) || !job.copy) return job;
  return Object.assign({}, job, { copy: { ...job.copy, name: COPY } });
}

/** The tick knows how the base went on some machine. A change is compared with how it goes on this one. */
async function onOwnBase(run: Run, machine: string, job: Job<string>): Promise<Job<string>> {
  if (job.is === "replay" || !("base" in job) || job.base.machine === machine) return job;
  const { project } = job.base;
  const here = await run({ is: "base", project });
  if (here.usable) return { ...job, base: { ...here, project } };
  throw passing(`${here.cause}, on ${hostname()} though not where it was first checked`, here.remedy);
}

const recordOf = ({ carried }: Order, id: string): string =>
  join(resultsFolder(), `${hashOf([carried.installation, id])}.json`);

/** A session that has ended with a result is on `record` until the tick has it, in case the link breaks just then. */
async function runSession(machine: OwnMachine, job: Job<string, "session">, run: Run, finish: Run, record?: string) {
  const { copy } = job;
  const forChange = "base" in copy && copy.forChange;
  // It keeps room for the change, should the disk fill meanwhile. Zeros would take none on a disk that compresses.
  const reserve = join(machine.settings.CACHE_DIR, OWN_FOLDER, "reserve");
  if (forChange) await Bun.write(reserve, randomBytes(RESERVED_BYTES));
  const ended = maskDeep(machine.secrets, await run<"session">(job).finally(() => rmSync(reserve, { force: true })));
  const change = forChange ? await finish({ is: "change", copy }) : undefined;
  const result = { ...ended, change };
  // A machine that shuts down, or an engine that cancels, may end the agent a moment before it ends the runner.
  if (ended.outcome.ended !== "result") await Bun.sleep(SECOND);
  else if (record)
    try {
      writeAtomically(record, JSON.stringify(result));
    } catch {
      // On a full disk the result still goes to the tick.
    }
  return { result, record };
}

function collect(record: string): Filled {
  const result = existsSync(record) && readJson(RESULTS.session, readFileSync(record, "utf8"));
  return { result: result || null, record };
}

const isPaidFor = (result: unknown): boolean => RESULTS.session.safeParse(result).data?.outcome.ended === "result";

export async function fillOrder(
  own: OwnMachine,
  tick: TickClient,
  order: Order,
  stopping: AbortSignal,
): Promise<Filled> {
  if (!Object.hasOwn(RESULTS, order.job.is)) throw new Error("there is no such job");
  if (order.job.is === "collect") return collect(recordOf(order, order.job.id));
  // A sandbox that does not start would otherwise look like a check that fails.
  const [gitDirOf] = await Promise.all([fetchCommits(own, tick, order), own.sandbox.check()]);
  using tunnel = order.relay ? await tick.tunnel() : null;
  const machine = { ...own, ...(order.relay && tunnel && own.relayed(order.relay, tunnel.address)) };

  const events = tick.open("/events").resume();
  const told = new Promise((resolve) => events.on("close", resolve));
  const onEvent: Caller["onEvent"] = (event) => {
    const masked = maskDeep(own.secrets, event);
    const short = masked.is === "line" ? { ...masked, line: masked.line.slice(0, MAX_LINE_CHARS) } : masked;
    if (events.writable && events.writableLength < MAX_UNSENT_BYTES) events.write(`${JSON.stringify(short)}\n`);
  };
  const runIn =
    (sandbox: OwnMachine["sandbox"]): Run =>
    async <K extends JobKind>(job: Job<string, K>) => {
      const result = await localRunner({ ...machine, sandbox })(job, order.limits, { gitDirOf, onEvent });
      if (isPaidFor(result) || !(await metFullDisk(own, result, COPY))) return result;
      const whole = ofAnyKind<string, K>(job);
      if (whole.is === "base") {
        const { project } = mapCommits<string, Revision, "base">(whole, (sha, repo) => ({
          gitDir: gitDirOf(repo, sha),
          sha,
        }));
        forgetBase({ ...proofContextOf(machine), ...order.limits }, project);
      }
      throw new Error("no space left on device");
    };
  const run = runIn(sandboxUntil(stopping, own.sandbox));

  try {
    const here = hashOf([hostname(), own.settings.CACHE_DIR]);
    const job = await onOwnBase(run, here, placed(order.job));
    if (job.is === "base") return { result: { ...(await run(job)), machine: here } };
    // What a finished session made is worth taking out even when the runner has been told to stop.
    if (job.is === "session")
      return await runSession(own, job, run, runIn(own.sandbox), job.id && recordOf(order, job.id));
    return { result: await run(job) };
  } catch (error) {
    for (const mirror of error instanceof Problem && error.code === "git" ? order.commits : []) {
      const gitDir = mirrorFor(own.settings.CACHE_DIR, mirror);
      if (!(await damagedFileIn(gitDir))) continue;
      await discard(own.settings.CACHE_DIR, gitDir);
      throw passing(`its copy of ${mirror.repo} was damaged, and will be sent again`);
    }
    throw error;
  } finally {
    events.end();
    if (!stopping.aborted) await told;
  }
}
