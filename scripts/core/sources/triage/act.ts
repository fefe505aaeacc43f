import { resolveCommit } from "../../../base/git/git.ts";
import { logEvent } from "../../../base/state/events.ts";
import { dropJournal } from "../../../base/state/journal.ts";
import { oneLine } from "../../../base/text/text.ts";
import { since } from "../../../base/time/appointments.ts";
import { iso } from "../../../base/time/time.ts";
import { checkBase, projectAt, whyUnusable } from "../../cycle/base.ts";
import type { Report as IssueReport, RawIssue } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import { runJob } from "../../jobs/run-job.ts";
import { headOf, type OrgRepo, orgRepos } from "../../org/org.ts";
import type { Base } from "../../proof/context.ts";
import type { FoundWork, Idle, Report } from "../../schedule/act.ts";
import { endAlert, endAlerts, raiseAlert } from "../../schedule/alerts.ts";
import { agentOf, expectOpenGate, expectWorkHours, passGate } from "../../sessions/gate.ts";
import { actingSoul } from "../../sessions/souls.ts";
import { tasksOf } from "../../task/store.ts";
import { inTurn } from "./choose.ts";
import { refuseIfExposed } from "./exposure.ts";
import { headline } from "./mail.ts";
import { findTriaged, forgetTriaged, keepTriaged, type Triaged, triagedIn, wordingOf } from "./records.ts";
import { JOURNAL, triageJournal, tryIssue } from "./session.ts";

/** The issue whose turn it is in one repository. */
interface Turn {
  repo: OrgRepo;
  issue: RawIssue;
  report: IssueReport;
  open: RawIssue[];
  end: Triaged["end"];
}

type Begun = ReturnType<typeof begunTrial>;

/** The trial that a kill or a limit broke off. */
function begunTrial(harness: Harness): (Omit<Triaged, "at" | "finding"> & { repoId: string }) | undefined {
  const begun = triageJournal(harness).recall("begun");
  return begun && findTriaged(harness, begun.repoId, begun.number)?.tries !== begun.tries ? begun : undefined;
}

async function turnIn(harness: Harness, repo: OrgRepo, begun: Begun): Promise<Turn | null> {
  const open = await harness.forge.rawIssues(repo);
  const { waiting, end } = inTurn(open, triagedIn(harness, repo.id), harness.settings.config.stamp);
  const taken = new Set(tasksOf(harness, repo.id).map(({ issue }) => issue));
  const first = waiting.filter(({ number }) => repo.id === begun?.repoId && number === begun.number);
  for (const issue of [...first, ...waiting].filter(({ number }) => !taken.has(number))) {
    const report = await harness.forge.report(repo, issue);
    if (report) return { repo, issue, report, open, end };
  }
  return null;
}

export async function find(harness: Harness): Promise<FoundWork<Turn[]> | Idle> {
  const { settings, clock } = harness;
  const soul = actingSoul(harness, "worker");
  if (agentOf(settings, soul) === "none") return { idle: "it needs an agent" };
  refuseIfExposed(harness, agentOf(settings, soul));
  const begun = begunTrial(harness);
  if (!begun && !harness.asked) expectWorkHours(harness);
  const repos = (await orgRepos(harness))
    .filter((repo) => repo.settings.triage)
    .map((repo) => ({ repo, last: triagedIn(harness, repo.id).at(-1)?.at ?? "" }))
    .sort((a, b) => a.last.localeCompare(b.last));
  // The timetable is written after the result, so a kill between the two must not bring the next issue forward.
  const [every, last] = [settings.cadences.triage, repos.at(-1)?.last];
  const left = last && typeof every === "number" && harness.asked !== "act" ? every / 2 - since(last, clock.now()) : 0;
  if (left > 0 && !begun) return { idle: "an issue has just been tried" };

  const turns = (await Array.fromAsync(repos, ({ repo }) => turnIn(harness, repo, begun))).filter(
    (turn) => turn !== null,
  );
  turns.sort((a, b) => Number(b.repo.id === begun?.repoId) - Number(a.repo.id === begun?.repoId));
  const [next] = turns;
  if (!next) return { idle: "no outsider's issue waits for a try" };
  if (!triageJournal(harness).recall("session")) expectOpenGate(harness, soul);
  return { work: turns, lines: [`try ${next.repo.name}#${next.issue.number}`] };
}

/** The repository with no other beside it, and with a cache that holds no other's code. A text says why it cannot be had. */
async function loneBase(harness: Harness, repo: OrgRepo, begunAt: string | undefined): Promise<Base | string> {
  const head = await headOf(harness, repo, "fresh");
  if (!head) return "it is empty";
  const at = { ...head, sha: (begunAt && (await resolveCommit(head.gitDir, begunAt))) || head.sha };
  const { project } = await projectAt(harness, repo, at);
  const needs = project.siblings.map(({ name }) => name).join(", ");
  const base = await checkBase(harness, needs ? { ...project, key: `${project.key}-alone`, siblings: [] } : project);
  return base.usable ? base : `${needs && `without ${needs}, which triage may not see, `}${whyUnusable(base)}`;
}

async function triage(harness: Harness, { repo, issue, report, open, end }: Turn, base: Base): Promise<string> {
  const journal = triageJournal(harness);
  const { number, url } = issue;
  const last = findTriaged(harness, repo.id, number);
  const { repoId, ...begun } = await journal.once("begun", async () => ({
    ...{ repoId: repo.id, repo: repo.name, number, url, title: oneLine(issue.title), end },
    wording: wordingOf(issue),
    comments: issue.comments,
    settings: harness.settings.config.stamp,
    tries: (last?.tries ?? 0) + 1,
    reworded: last !== null && (last.reworded || last.wording !== wordingOf(issue)),
    base: base.project.revision.sha,
  }));
  const others = open.filter((other) => other !== issue);
  const trial = { issue, report, others, base, soul: actingSoul(harness, "worker") };
  const finding = await journal.once("finding", () => tryIssue(harness, journal, trial));
  await runJob(harness, { is: "discard", name: JOURNAL });
  // The log is read by the owner's own agents, so it holds none of the stranger's words, and none of the session's.
  const text = `${repo.name}#${number}: ${headline(finding)}`;
  logEvent(harness, { type: "triaged", text, repo: repo.name, url, news: true, data: { repoId, number } });
  keepTriaged(harness, repoId, { ...begun, at: iso(harness.clock.now()), finding });
  dropJournal(harness, JOURNAL);
  for (const old of triagedIn(harness, repoId))
    if (!open.some((each) => each.number === old.number)) forgetTriaged(harness, repoId, old.number);
  return text;
}

/** Tries one issue: the first whose repository can be set up. */
export async function run(harness: Harness, turns: Turn[]): Promise<Report> {
  if (!triageJournal(harness).recall("session")) await passGate(harness, actingSoul(harness, "worker"));
  await endAlerts(harness, ({ code, subject }) => code === JOURNAL && !turns.some(({ repo }) => repo.id === subject));
  const begun = begunTrial(harness);
  const lines: string[] = [];
  for (const turn of turns) {
    const { repo, issue } = turn;
    const resumed = repo.id === begun?.repoId && issue.number === begun.number;
    const base = await loneBase(harness, repo, resumed ? begun.base : undefined);
    if (typeof base !== "string") {
      await endAlert(harness, JOURNAL, repo.id);
      if (!resumed || base.project.revision.sha !== begun.base) dropJournal(harness, JOURNAL);
      return { lines: [...lines, await triage(harness, turn, base)] };
    }
    const message = `The issues of ${repo.name} are not tried: ${base}.`;
    const remedy = `\`heartbeat recipe ${repo.name}\` shows how it is set up. Or write \`triage = false\` for it in repos.toml.`;
    await raiseAlert(harness, { code: JOURNAL, subject: repo.id, message, remedy });
    lines.push(message);
  }
  return { lines, failed: true };
}
