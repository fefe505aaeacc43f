// Runs a job at the far end of a command: waits for a runner, serves it while it works, and checks what comes back.

import { connect } from "node:net";
import { join } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import { z } from "zod";
import { removeFolder } from "../../../base/files/folders.ts";
import { PROBLEMS, Problem, type ProblemCode, type Wait } from "../../../base/problem.ts";
import { readJson } from "../../../base/text/json.ts";
import { oneLine } from "../../../base/text/text.ts";
import { formatDuration, HOUR, MINUTE, SECOND } from "../../../base/time/time.ts";
import { AGENTS } from "../../agents/agents.ts";
import { openRelay, type Relay } from "../../agents/relay.ts";
import type { Harness } from "../../harness/harness.ts";
import type { Limits } from "../../proof/context.ts";
import { currentPause, obeyPause } from "../../schedule/holds.ts";
import { tellsOfFullDisk } from "../../upkeep/machine.ts";
import {
  type Caller,
  copyNameOf,
  type Job,
  type JobKind,
  type JobResult,
  mapCommits,
  ofAnyKind,
  type Runner,
  reposIn,
} from "../job.ts";
import { limitsOf } from "../job-context.ts";
import { chunkCollector, lineSplitter } from "../sandbox/output.ts";
import { dropSavedChange, saveChange } from "../saved-change.ts";
import { carriedOf } from "./carry.ts";
import { offer, refsWith, sendPack } from "./commits.ts";
import { type Link, openLink, RunnerDown, type Services } from "./link.ts";
import { ALERT_AFTER, endOutage, nameOfRunner, noteOutage } from "./outage.ts";
import { type Lease, openPool, type Pool } from "./pool.ts";
import { type Answer, JobEvent, type Offered, type Order, readBody, Wanted } from "./protocol.ts";
import { remedyFromRunner } from "./remedy.ts";
import { RESULTS } from "./results.ts";

/** With no runner in all this time, the lane's other work gets its turn. `doctor`, which only looks, waits a minute. */
const LONGEST_QUEUE = 4 * HOUR;

/** What is wrong with the runner's machine, and would meet any job there. */
const MACHINES_FAULT: ProblemCode[] = ["runner", "sandbox", "settings", "state", "template"];

/** A command that started no runner is not tried again for each task of a run. */
const unreachable = new WeakMap<Pool, Wait>();

export function poolOf(harness: Harness, command: string): Pool {
  const { settings } = harness;
  async function discard(link: Link, name: string): Promise<void> {
    const job = { is: "discard", name } as const;
    await link.ask({ carried: carriedOf(settings), job, limits: limitsOf(harness), commits: [] }, {});
  }
  return harness.runners.getOrInsertComputed(command, () =>
    openPool(settings.WORKERS, () => openLink(settings, command), discard),
  );
}

/** Waits for a runner. No job's clock runs meanwhile, and a stop or a new pause ends the wait. */
export async function leaseRunner(harness: Harness, command: string, job: Job<unknown>): Promise<Lease> {
  const { clock, stopping } = harness;
  const pool = poolOf(harness, command);
  const known = unreachable.get(pool);
  if (known && known.until > clock.now() && !pool.isAnswering()) throw known;
  const giveUp = new AbortController();
  const wasPaused = currentPause(harness) !== null;
  let [heardAt, told, alerted] = [clock.now(), false, false];
  async function look(): Promise<void> {
    if (!wasPaused) obeyPause(harness);
    if (!told) harness.progress("waiting for a runner");
    told = true;
    // Behind this run's own jobs, a wait of any length is as it should be.
    if (pool.isAnswering()) heardAt = clock.now();
    const waited = clock.now() - heardAt;
    const cause = new RunnerDown(`has not started in ${formatDuration(waited)}: it may be queued, or asleep`);
    if (waited >= (harness.readOnly ? MINUTE : LONGEST_QUEUE)) throw cause;
    if (alerted || waited < ALERT_AFTER) return;
    alerted = true;
    await noteOutage(harness, command, { message: cause.message, remedy: cause.remedy, lasting: true });
  }
  const timer = setInterval(() => look().catch((error) => giveUp.abort(error)), 2 * SECOND);
  try {
    const wanted = { copy: copyNameOf(job), repo: reposIn(job)[0] };
    return await pool.lease(wanted, AbortSignal.any([stopping, giveUp.signal]));
  } catch (error) {
    if (!(error instanceof RunnerDown)) throw error;
    const wait = await noteOutage(harness, command, error);
    unreachable.set(pool, wait);
    throw wait;
  } finally {
    clearInterval(timer);
  }
}

function offersFor(job: Job<string>, caller: Caller): Promise<Offered[]> {
  const named = new Map<string, { repo: string; sha: string; whole: boolean }>();
  mapCommits(job, (sha, repo, sibling) => {
    // Without an org, the other branches are the owner's unpushed ones, which no job is shown.
    const whole = Boolean(sibling?.org);
    named.set(`${repo} ${sha} ${whole}`, { repo, sha, whole });
  });
  return Array.fromAsync(named.values(), ({ repo, sha, whole }) =>
    offer(repo, { gitDir: caller.gitDirOf(repo, sha), sha }, whole),
  );
}

function servicesFor({ commits }: Order, caller: Caller, relay: Relay | undefined): Services {
  async function wantedIn(body: Promise<string>) {
    const wanted = readJson(Wanted, await body);
    const commit = wanted && commits[wanted.commit];
    if (!commit) throw new Error("it asked for a commit that its job does not name");
    return { ...commit, has: wanted.has, gitDir: caller.gitDirOf(commit.repo, commit.sha) };
  }
  return {
    async "/refs"(stream) {
      const commit = await wantedIn(readBody(stream));
      stream.end(await refsWith(commit, commit.whole));
    },
    async "/pack"(stream) {
      const commit = await wantedIn(readBody(stream));
      await sendPack(commit, commit.whole, commit.has, stream);
    },
    async "/events"(stream) {
      const lines = lineSplitter((line) => {
        const event = readJson(JobEvent, line);
        if (event) caller.onEvent(event.is === "line" ? event : { ...event, text: oneLine(event.text, 300) });
      });
      await finished(stream.on("data", lines.write).on("data", chunkCollector()), { writable: false });
      stream.end();
    },
    ...(relay && {
      async "/relay"(stream) {
        // A request that is broken off is the agent's affair, and no harm to the link.
        await pipeline(stream, connect(Number(new URL(relay.url).port), "127.0.0.1"), stream).catch(() => {});
      },
    }),
  };
}

/** The relay stays here, with the API key. The runner gets a dummy, and a way to the relay while this job lasts. */
async function relayFor(harness: Harness, job: Job<string>): Promise<(Relay & Pick<Order, "relay">) | undefined> {
  if (!("agent" in job) || !job.agent) return undefined;
  const key = await AGENTS[job.agent]?.apiKey?.(harness.settings, harness);
  if (!key) return undefined;
  const relay = openRelay(key.relay(job.is === "session" ? job.run.budgetUsd : 0));
  const dummies = Object.fromEntries(key.names.map((name) => [name, relay.dummyKey]));
  return { ...relay, relay: { dummies, addressKey: key.addressKey } };
}

async function askUntilStop({ stopping }: Harness, link: Link, order: Order, services: Services): Promise<Answer> {
  stopping.throwIfAborted();
  stopping.addEventListener("abort", link.close);
  try {
    return await link.ask(order, services);
  } catch (error) {
    stopping.throwIfAborted();
    throw error;
  } finally {
    stopping.removeEventListener("abort", link.close);
  }
}

/** What a job threw there, as it would have been thrown here, unless the runner's machine is to blame. */
async function thrownBy(harness: Harness, command: string, job: JobKind, answer: Answer & { is: "error" }) {
  const { message, problem, waits } = answer;
  if (problem && MACHINES_FAULT.includes(problem.code)) {
    const remedy = problem.code === "runner" ? problem.remedy : remedyFromRunner(problem.remedy);
    return noteOutage(harness, command, {
      message: `cannot work: ${message}`,
      remedy,
      ...(waits ? { job } : { lasting: true }),
    });
  }
  if (tellsOfFullDisk(message))
    return noteOutage(harness, command, { message: "has a full disk", remedy: "Make room there.", job, lasting: true });
  const there = `${nameOfRunner(command)} says: ${message}`;
  return problem
    ? new Problem(problem.code, there, remedyFromRunner(problem.remedy, problem.code === "agent-login"))
    : new Error(there);
}

function checked<K extends JobKind>(kind: K, result: unknown): JobResult<K> {
  const read = RESULTS[kind].safeParse(result);
  if (read.success) return read.data;
  throw new RunnerDown(`gave a result that cannot be used: ${oneLine(z.prettifyError(read.error), 200)}`);
}

/** The relay's count stands against the runner's, and a change is safe here before the session counts as over. */
function takeSession(harness: Harness, copy: string, result: unknown, relay?: Relay): JobResult<"session"> {
  const { outcome, ms, change } = checked("session", result);
  const isTheres =
    outcome.ended === "unavailable" && (outcome.why === "incompatible" || (outcome.why === "login" && !relay));
  if (isTheres)
    outcome.remedy = remedyFromRunner(outcome.remedy ?? PROBLEMS["agent-incompatible"].remedy, outcome.why === "login");
  if (change) saveChange(harness.settings.CACHE_DIR, copy, change);
  const counted = relay?.usd();
  const usd = counted ? Math.max(outcome.usd ?? 0, counted) : outcome.usd;
  return { outcome: { ...(relay?.explain(outcome) ?? outcome), usd }, ms };
}

/** A result as its caller is to see it. */
function taken(harness: Harness, job: Job<string>, result: unknown, relay?: Relay): unknown {
  if (job.is === "session") return takeSession(harness, job.copy.name, result, relay);
  if (job.is === "collect") return result && takeSession(harness, job.beside, result);
  if (job.is !== "base") return result;
  const base = checked("base", result);
  return base.usable ? base : { ...base, remedy: remedyFromRunner(base.remedy) };
}

export const remoteRunner =
  (harness: Harness, command: string): Runner =>
  async <K extends JobKind>(given: Job<string, K>, limits: Limits, caller: Caller): Promise<JobResult<K>> => {
    const job = ofAnyKind<string, K>(given);
    const carried = carriedOf(harness.settings);
    const commits = await offersFor(job, caller);
    using lease = await leaseRunner(harness, command, job);
    await using relay = await relayFor(harness, job);
    if (job.is === "lay-out" && !job.resumes) {
      // What an earlier copy of this name left here must not pass for the new one's work.
      if ("base" in job.copy && job.copy.forChange) await removeFolder(join(harness.settings.CACHE_DIR, job.copy.name));
      dropSavedChange(harness.settings.CACHE_DIR, job.copy.name);
    }

    const order = { carried, job, limits, commits, relay: relay?.relay };
    let result: JobResult<K>;
    try {
      const answer = await askUntilStop(harness, lease.link, order, servicesFor(order, caller, relay));
      if (answer.is === "error") {
        // It may have left half a copy, and the next runner starts clean.
        await lease.link.close();
        throw await thrownBy(harness, command, job.is, answer);
      }
      result = checked<K>(given.is, taken(harness, job, answer.result, relay));
    } catch (error) {
      if (!(error instanceof RunnerDown)) throw error;
      void lease.link.close();
      throw await noteOutage(harness, command, { message: error.message, remedy: error.remedy, job: job.is });
    }
    if (job.is !== "ready" && job.is !== "collect") lease.setCopy(copyNameOf(job));
    // No trouble with the state may cost a result.
    await endOutage(harness, command, job.is, ...(job.is === "collect" && result ? ["session"] : [])).catch(() => {});
    return result;
  };
