import { z } from "zod";
import { Wait } from "../../base/problem.ts";
import { ceilingsFor, isPrepaid } from "../../base/settings/settings.ts";
import type { Soul } from "../../base/settings/souls.ts";
import { logEvent } from "../../base/state/events.ts";
import type { Key } from "../../base/state/journal.ts";
import { waitForLock } from "../../base/state/kernel-lock.ts";
import { maskDeep } from "../../base/text/secrets.ts";
import { oneLine } from "../../base/text/text.ts";
import { formatDuration } from "../../base/time/time.ts";
import type { AgentOutcome } from "../agents/agent.ts";
import { stopLimit } from "../agents/quota.ts";
import { MAX_RESULT_BYTES } from "../agents/result-file.ts";
import { jsonSchemaOf, type ResultShape } from "../agents/results.ts";
import type { Harness } from "../harness/harness.ts";
import type { CopySpec, SessionResult } from "../jobs/job.ts";
import { type Place, placeOfCopy } from "../jobs/place.ts";
import { keepRunnerFor, runJob, runJobAt } from "../jobs/run-job.ts";
import { setupSection } from "../jobs/setup-failure.ts";
import { noteOnTask } from "../task/store.ts";
import { type Task, titleOf } from "../task/task.ts";
import { accountOf } from "./account.ts";
import { noteAgentHealth } from "./agent-health.ts";
import { bookSession, chargeFor, settleSession } from "./book-session.ts";
import { withFocus } from "./focus-brief.ts";
import { agentOf, expectOpenGate } from "./gate.ts";
import type { Subject } from "./hooks.ts";
import type { SessionJournal } from "./kept-session.ts";
import { ledger, Session } from "./ledger.ts";
import { withLessons } from "./lessons.ts";
import { openTranscript } from "./transcript.ts";

export interface SessionSpec<T> {
  soul: Soul;
  /** In place of the soul's own. */
  role?: string;
  result: ResultShape<T>;
  task?: Task;
  /** For a session with no task: what chooses the focus and the lessons in its prompt. */
  about?: Subject;
  timeoutMs?: number;
  /** Whether it may hand routine parts to subagents on the cheap tier. */
  subagents?: boolean;
  /** More of the prompt. It is asked for only if a session is to start, since what it shows counts as read. */
  sections?(): Promise<string[]>;
}

/** What a session is given to work on. */
export interface SessionInput {
  prompt: string;
  copy: CopySpec;
  /** The caller has laid the copy out, and keeps it. Otherwise it is made for this session, and goes with it. */
  laidOut?: boolean;
  /** The copy holds what an earlier session on this task left. */
  adopted?: boolean;
}

/** Used as `session.ended ?? (await session.run(input))`, so that no prompt is written for a session that is over. */
export interface OpenSession<T> {
  /** Set if the journal holds its end already, or if its soul has no agent. */
  ended: SessionEnd<T> | undefined;
  run(input: SessionInput): Promise<SessionEnd<T>>;
}

export type SessionEnd<T> = ({ ok: true; result: T } | { ok: false; cause: string }) & { ms: number };

function endOf<T>(outcome: AgentOutcome, shape: ResultShape<T>, ms: number): SessionEnd<T> {
  if (outcome.ended !== "result") return { ok: false, cause: outcome.cause, ms };
  if (Buffer.byteLength(JSON.stringify(outcome.result) ?? "") > MAX_RESULT_BYTES)
    return { ok: false, cause: "its result is over 1 MB", ms };
  const parsed = shape.read.safeParse(outcome.result);
  if (parsed.success) return { ok: true, result: parsed.data, ms };
  return { ok: false, cause: `its result broke the schema: ${oneLine(z.prettifyError(parsed.error), 300)}`, ms };
}

/** Undefined if there is none, or its result is not what is asked for now. */
function keptEnd<T>(kept: SessionEnd<unknown> | undefined, shape: ResultShape<T>): SessionEnd<T> | undefined {
  if (!kept?.ok) return kept;
  const parsed = shape.read.safeParse(kept.result);
  return parsed.success ? { ...kept, result: parsed.data } : undefined;
}

function resumption(harness: Harness, { name, task, role }: Session): { text: string; data: { from: string | null } } {
  const earlier = ledger
    .read(harness)
    .sessions.findLast((each) => each.endedAt && each.task === task && each.role === role);
  const from = earlier?.name ?? null;
  return { text: `${name} adopts the working copy that ${from ?? "an earlier session"} left`, data: { from } };
}

/**
 * A session whose end is kept in the journal under `key`, so that it is never run twice.
 * This and `run` throw a Wait if the gate is shut or the agent is unavailable, which is nobody's failure.
 */
export function openSession<T, K extends string>(
  harness: Harness,
  journal: SessionJournal<NoInfer<K>>,
  key: Key<K>,
  spec: SessionSpec<T>,
): OpenSession<T> {
  const { soul } = spec;
  const hasAgent = agentOf(harness.settings, soul) !== "none";
  const ended: SessionEnd<T> | undefined =
    keptEnd(journal.recall(key), spec.result) ??
    (hasAgent ? undefined : { ok: false, cause: `the soul ${soul.name} has no agent`, ms: 0 });
  // Booking decides. This look only saves the minutes that a prompt and a working copy can take.
  if (!ended) expectOpenGate(harness, soul);
  return {
    ended,
    async run(input) {
      const { copy, laidOut } = input;
      const place = placeOfCopy(harness, copy);
      const attempt: Try<T> = {
        ...spec,
        ...input,
        place,
        begin: (session) => journal.begin(key, session),
        keep: (end) => journal.keep(key, end),
      };
      try {
        if (!laidOut) await runJobAt(harness, place.runner, { is: "lay-out", copy });
        await using runner = await keepRunnerFor(harness, place.runner, copy);
        const earlier = journal.begun(key, Session);
        return await collectOrRun(harness, attempt, earlier).catch(async (error) => {
          // The result may have come and not been put away, as on a full disk. The next try then collects it.
          if (!(error instanceof Wait)) await runner?.hangUp();
          throw error;
        });
      } finally {
        if (!laidOut) await runJob(harness, { is: "discard", name: copy.name });
      }
    },
  };
}

/** One try at a session: what is asked, where it runs, and where it is put on record. */
interface Try<T> extends SessionSpec<T>, SessionInput {
  place: Place;
  begin(session: Session): void;
  keep(end: SessionEnd<T>): void;
}

const namesOf = (
  { soul, name }: Session,
  task?: Task,
): { soul: string; session: string; repo?: string; task?: string } => ({
  soul,
  session: name,
  repo: task?.repo,
  task: task?.id,
});

const collectOrRun = async <T>(harness: Harness, attempt: Try<T>, earlier?: Session): Promise<SessionEnd<T>> =>
  (earlier && (await collectSession(harness, attempt, earlier))) ?? runSession(harness, attempt);

/** Books a session and runs it. */
async function runSession<T>(harness: Harness, attempt: Try<T>): Promise<SessionEnd<T>> {
  const { settings } = harness;
  const { soul, task, copy, place, role = soul.role, timeoutMs = settings.AGENT_TIMEOUT } = attempt;
  const agent = agentOf(settings, soul);
  const sections = [setupSection(harness, copy.name), ...((await attempt.sections?.()) ?? [])];
  const brief = [attempt.prompt, ...sections].filter(Boolean).join("\n");
  // A login serves one session at a time. The wait comes first, since a gate may shut meanwhile.
  const account = accountOf(harness, settings, agent, soul.tier);
  using _turn = account.lock ? await waitForLock(harness, account.lock) : null;
  const ceilings = ceilingsFor(settings, agent);
  const who = { role, task: task?.id ?? null };
  const session = await bookSession(harness, soul, who, ceilings, account.subscription, place);
  const about = namesOf(session, task);
  let ran: SessionResult;
  try {
    const booked = { role, usd: session.usd, listUsd: session.listUsd, transcript: session.transcript };
    logEvent(harness, { type: "session", text: `${session.name} starts as ${role}`, ...about, data: booked });
    if (attempt.adopted) logEvent(harness, { type: "RESUME", ...resumption(harness, session), ...about });
    harness.progress(`${task ? `${task.repo}: ` : ""}${session.name} (${soul.name}) is at work`);
    const subject = attempt.about ?? task;
    const prompt = harness.secrets.mask(await withLessons(harness, withFocus(harness, brief, subject), subject));
    using transcript = openTranscript(harness, session.transcript, prompt);
    const run = {
      role,
      tier: soul.tier,
      prompt,
      schema: jsonSchemaOf(attempt.result),
      task: task && { repo: task.repo, title: role === "worker" ? task.title : titleOf(task) },
      timeoutMs,
      budgetUsd: ceilings.sessionUsd ?? settings.SESSION_USD ?? null,
      stopAtPercent: stopLimit(settings.QUOTA_RESERVE),
      subagents: attempt.subagents,
    };
    if (place.runner) attempt.begin(session);
    const job = { is: "session", copy, agent, id: session.transcript, run } as const;
    ran = await runJobAt(harness, place.runner, job, transcript.add);
  } catch (error) {
    await settleSession(harness, session, null);
    throw error;
  }
  return await endSession(harness, attempt, session, ran);
}

/** The end of an `earlier` try that finished on a runner, though its result never arrived. It books nothing. */
async function collectSession<T>(harness: Harness, attempt: Try<T>, earlier: Session): Promise<SessionEnd<T> | null> {
  const { runner, copy } = attempt.place;
  const ran = await runJobAt(harness, runner, { is: "collect", id: earlier.transcript, beside: copy });
  // What the relay had counted was lost with the link, so the first charge stands.
  return ran && endSession(harness, attempt, earlier, { ...ran, outcome: { ...ran.outcome, usd: null } });
}

/** Takes in how a session ended. That goes to `keep` before anything that could fail. */
async function endSession<T>(
  harness: Harness,
  { soul, task, copy, place, result, keep }: Try<T>,
  session: Session,
  { outcome, ms }: SessionResult,
): Promise<SessionEnd<T>> {
  const { settings } = harness;
  const { name, role, transcript } = session;
  const agent = agentOf(settings, soul);
  const account = accountOf(harness, settings, agent, soul.tier);
  // List prices are kept only for a DAILY_USD that counts them, or they would use up a key's day after a switch.
  const isFree = isPrepaid(settings, agent) || (account.subscription && ceilingsFor(settings, agent).usd === null);
  const usd = isFree ? 0 : outcome.usd;
  try {
    const end = maskDeep(harness.secrets, endOf(outcome, result, ms));
    if (outcome.ended !== "unavailable") keep(end);

    const charge = chargeFor(session, usd);
    const failure = outcome.ended === "unavailable" && outcome.why === "quota" ? "was ended" : "failed";
    const how = end.ok ? "finished" : failure;
    // A stranger may have worded it, and the log and the alerts are read by other agents and posted.
    const inPlaceOfCause = copy.confined ? `\`heartbeat log ${name}\` shows how` : null;
    const text = `${name} ${how}${outcome.fallback ? ` on ${outcome.fallback.to}` : ""} after ${formatDuration(ms)}${end.ok ? "" : `: ${inPlaceOfCause ?? end.cause}`}`;
    logEvent(harness, {
      type: "session-end",
      text,
      ...namesOf(session, task),
      data: { role, ended: outcome.ended, ...charge, ms, fallback: outcome.fallback },
    });
    const [timedOut, { refusedHosts }] = [outcome.ended === "timeout", outcome];
    const ended = { session: { name, role, transcript }, timedOut, refusedHosts };
    if (task) await noteOnTask(harness, task, { note: "session-ended", usd: charge.usd, ...ended });
    const quotesAgent = outcome.ended === "unavailable" && outcome.why === "incompatible";
    const health = inPlaceOfCause && quotesAgent ? { ...outcome, cause: text } : outcome;
    const wait = await noteAgentHealth(harness, account, place.runner, health);
    if (wait) throw wait;
    return end;
  } finally {
    await settleSession(harness, session, usd);
  }
}
