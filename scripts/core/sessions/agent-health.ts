import { Problem, Wait } from "../../base/problem.ts";
import { eventsSince, logEvent } from "../../base/state/events.ts";
import { withFullStop } from "../../base/text/text.ts";
import { hasCome, since } from "../../base/time/appointments.ts";
import { DAY, formatDate, HOUR, MINUTE } from "../../base/time/time.ts";
import type { AgentOutcome, QuotaWindow } from "../agents/agent.ts";
import { windowCovers } from "../agents/agents.ts";
import type { Harness } from "../harness/harness.ts";
import { machineOf, placesIn } from "../jobs/place.ts";
import { nameOfRunner } from "../jobs/runner/outage.ts";
import { activeAlerts, endAlerts, raiseAlert, sameAlert } from "../schedule/alerts.ts";
import { belongsTo, type Hold, holds, putHold } from "../schedule/holds.ts";
import { appointment } from "../schedule/schedule.ts";
import { type Account, accountOf } from "./account.ts";
import { agentSubject, agentsInUse, holdSessions } from "./gate.ts";

const LONGEST_HOLD = 4 * HOUR;

/** A reset that is past, or further off than any window is long, is not believed. */
function believable(resetsAt: number | undefined, now: number, otherwise: number): number {
  return resetsAt && resetsAt > now && resetsAt <= now + 32 * DAY ? resetsAt : now + otherwise;
}

/** The subject of an alert that only a session on this very model can end. Any other has the agent's name. */
const modelSubject = ({ agent, model }: Account): string => `${agent} ${model}`;

const bothTiers = (harness: Harness, agent: string): Account[] =>
  (["strong", "cheap"] as const).map((tier) => accountOf(harness, harness.settings, agent, tier));

async function holdUntil(
  harness: Harness,
  hold: Omit<Hold, "setAt" | "dueAt"> & { agent: string },
  until: number,
): Promise<Wait> {
  await putHold(harness, { ...appointment(harness.clock.now(), until), ...hold });
  const remedy = `Nothing: heartbeat carries on by itself on ${formatDate(until)}. \`heartbeat resume\` tries again sooner.`;
  await raiseAlert(harness, { code: hold.code, subject: hold.agent, message: `${hold.reason}.`, remedy });
  return new Wait(hold.reason, until);
}

/** The agent itself gave out in a session, as against a runner or a gate that failed around it. */
export class AgentBreakdown extends Wait {}

async function noteQuota(harness: Harness, { agent, credential }: Account, quota: QuotaWindow[]): Promise<void> {
  const now = harness.clock.now();
  const readings = quota
    .filter(({ resetsAt }) => resetsAt > now)
    .map(({ name, usedPercent, resetsAt }) => ({
      ...appointment(now, believable(resetsAt, now, HOUR)),
      agent,
      credential,
      window: name,
      usedPercent,
    }));
  if (readings.length === 0) return;
  await holds.edit(harness, (file) => {
    const kept = file.quota.filter(
      (old) => !hasCome(old, now) && !readings.some((it) => it.window === old.window && belongsTo(old, it)),
    );
    file.quota = [...kept, ...readings];
  });
}

/** Every model is billed in overage, unless the window that is used up is one family's. */
function holdForOverage(harness: Harness, { agent, credential, model }: Account, quota: QuotaWindow[]): Promise<Wait> {
  const [fullest] = quota
    .filter(({ name }) => windowCovers(agent, name, model))
    .sort((a, b) => b.usedPercent - a.usedPercent || b.resetsAt - a.resetsAt);
  const reason = `The subscription of ${agent} has gone into paid overage`;
  const hold = { code: "agent-overage", agent, credential, window: fullest?.name, reason, mendable: false };
  return holdUntil(harness, hold, believable(fullest?.resetsAt, harness.clock.now(), 5 * HOUR));
}

/** The mail says it once a day, however many sessions it happens to. */
function noteFallback(harness: Harness, agent: string, { from, to }: { from: string; to: string }): void {
  const text = `A session of ${agent} asked for ${from}, and ${to} did the work in its place.`;
  const told = eventsSince(harness, harness.clock.now() - DAY).events.some((event) => event.text === text);
  if (!told) logEvent(harness, { type: "note", text, news: true });
}

/** Takes in what a session showed of the agent itself. Gives a Wait if the session never had its chance. */
export async function noteAgentHealth(
  harness: Harness,
  account: Account,
  runner: string | null,
  outcome: AgentOutcome,
): Promise<Wait | null> {
  const { agent, credential, model } = account;
  const machine = machineOf(harness.settings, runner);
  const now = harness.clock.now();
  await noteQuota(harness, account, outcome.quota);
  const overage = outcome.overage ? await holdForOverage(harness, account, outcome.quota) : null;

  if (outcome.ended !== "unavailable") {
    if (outcome.fallback) noteFallback(harness, agent, outcome.fallback);
    // A session that ran beside the one that met the trouble does not show that it is over.
    const inUse = bothTiers(harness, agent);
    const held = holds
      .read(harness)
      .holds.filter((hold) => !hasCome(hold, now) && inUse.some((it) => belongsTo(hold, { ...it, machine })));
    await endAlerts(
      harness,
      ({ code, subject }) =>
        code.startsWith("agent-") &&
        [agent, agentSubject(agent, machine), modelSubject(account)].includes(subject) &&
        !held.some((hold) => hold.code === code),
    );
    return null;
  }
  const { why, cause, until } = outcome;
  // The readings keep the gate shut.
  if (why === "quota") return overage ?? new Wait(cause, believable(until, now, HOUR));
  if (why === "limit") {
    const reason = `The usage limit of ${agent}${model && ` for ${model}`} is reached`;
    const hold = { code: "agent-limit", agent, credential, model, reason, mendable: true };
    return holdUntil(harness, hold, believable(until, now, HOUR));
  }
  const said =
    why === "account" || why === "refused"
      ? `The provider of ${agent} refuses ${why === "account" ? "the account" : model || "its requests"}: ${cause}`
      : cause;
  // Each machine has its own program and subscription login, so the others go on. An API key serves them all.
  const at = why === "incompatible" || (why === "login" && account.subscription) ? machine : undefined;
  const problem = new Problem(
    `agent-${why}`,
    withFullStop(at && runner ? `${nameOfRunner(runner)} says: ${said}` : said),
    outcome.remedy,
  );
  const scope =
    why === "refused"
      ? { credential, model, subject: modelSubject(account) }
      : { credential, machine: at, subject: agentSubject(agent, at) };
  // Each try is a session that may have been paid for, so they thin out as the trouble lasts.
  const standing = activeAlerts(harness).find((alert) => sameAlert(alert, { code: problem.code, ...scope }));
  const least = why === "outage" ? 30 * MINUTE : HOUR;
  const lasted = standing ? since(standing.since, now) : 0;
  const held = await holdSessions(harness, problem, agent, Math.min(LONGEST_HOLD, Math.max(least, lasted / 2)), scope);
  return new AgentBreakdown(held.message, held.until, true);
}

/** No session will ever end an alert about an agent, a model or a runner that the owner has stopped using. */
export function forgetUnusedAgents(harness: Harness): Promise<void> {
  const agents = agentsInUse(harness.settings);
  const subjectsOf = (agent: string): string[] => [
    agent,
    ...placesIn(harness.settings).map((runner) => agentSubject(agent, machineOf(harness.settings, runner))),
    ...bothTiers(harness, agent).map(modelSubject),
  ];
  const used = (subject: string): boolean => agents.flatMap(subjectsOf).includes(subject);
  return endAlerts(harness, ({ code, subject }) => code.startsWith("agent-") && subject !== "" && !used(subject));
}
