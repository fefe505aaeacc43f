import { z } from "zod";
import { isProtected, pathsInRepo } from "../../../base/files/paths.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { logEvent } from "../../../base/state/events.ts";
import { clip, oneLine, paragraphs, quoted } from "../../../base/text/text.ts";
import { isWithin } from "../../../base/time/appointments.ts";
import type { Issue, Repo } from "../../forges/forge.ts";
import { marker, readMarker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";
import { type OrgRepo, topicIn } from "../../org/org.ts";
import { leakIn } from "../../org/privacy.ts";
import { wake } from "../../schedule/schedule.ts";
import { likeness, SOFT_NO, sameTitle } from "../../task/same-topic.ts";
import { closeTask, createTask, idFor, tasksOf, unfinishedIn } from "../../task/store.ts";
import { type Task, type Topic, titleOf } from "../../task/task.ts";
import { bylineOf } from "../../views/text/byline.ts";
import { openedFooter } from "../../views/text/pull-text.ts";
import { scrubMarkdown, scrubTitle } from "../../views/text/scrub.ts";
import { standingOf } from "../../views/text/standing.ts";
import { dropUnflagged } from "../backlog/backlog.ts";
import { isSameAs, type Proposal, plainKey, stillStands } from "./proposal.ts";

/** The open issues, and every one that heartbeat ever opened, the latest first. */
export async function knownIssues({ forge }: Harness, repo: Repo): Promise<Issue[]> {
  const all = [...(await forge.issues(repo)), ...(await forge.ownIssues(repo))];
  return [...new Map(all.map((issue) => [issue.number, issue])).values()].sort((a, b) => b.number - a.number);
}

/** A tenant, or `qa`, in one repository. */
export interface Proposer {
  harness: Harness;
  by: string;
  repo: OrgRepo;
  head: Revision;
}

const Mark = z.object({ by: z.string(), key: z.string(), title: z.string() });

/** Whose finding an issue is. The owner may retitle it, and GitHub may drop its label. */
export const markOf = ({ author, body }: Issue): z.infer<typeof Mark> | undefined =>
  author.is === "heartbeat" ? Mark.safeParse(readMarker("finding", body)).data : undefined;

export const openTasksOf = ({ harness, by, repo }: Proposer): Task[] =>
  unfinishedIn(harness, repo.id).filter(({ proposal }) => proposal?.by === by);

/** Closes what no slate has taken in a month, which would otherwise hold its proposer at its ceiling for ever. */
export async function expireProposals(from: Proposer): Promise<void> {
  for (const task of openTasksOf(from).filter(({ vulnerability }) => !vulnerability))
    if (task.stage === "proposed" && !task.blocked && !isWithin(task.movedAt, from.harness.clock.now(), SOFT_NO))
      await closeTask(from.harness, task, "obsolete", "No slate took it in 30 days.");
}

const topicOf = ({ repo }: Proposer, { title, why, size, kind, paths, vulnerability }: Proposal): Topic => ({
  ...topicIn(repo),
  title: scrubTitle(title),
  why: clip(why, 6000),
  size,
  kind,
  paths: pathsInRepo(paths),
  source: "proposal",
  fixer: null,
  issue: null,
  vulnerability,
});

/**
 * The task that stands for a key, or else the id that the next one gets. Ids follow from the key, and a pull request's
 * marker holds its task's id, so a finding is known again after the state is lost.
 */
function taskFor({ harness, by, repo }: Proposer, history: readonly Task[], key: string): Task | string {
  for (let round = 0; ; round++) {
    const id = idFor("proposal", by, repo.id, plainKey(key), round);
    const task = history.find((each) => each.id === id);
    if (!task || stillStands(task, harness.clock.now())) return task ?? id;
  }
}

/** Why a finding is not to be filed, if it is not. Its repository's pull requests have to have been adopted. */
export async function objectionTo(from: Proposer, found: Proposal, as: "task" | "issue"): Promise<string | null> {
  const { harness, by, repo, head } = from;
  const topic = topicOf(from, found);
  const words = [found.key, found.title, found.why, ...found.paths].join("\n");
  if (!topic.title) return "it has no title";
  const leak = await leakIn(harness, repo, head, words);
  if (leak) return leak;
  const barred = as === "task" && topic.paths.find((path) => isProtected(path, repo.settings.protect));
  if (barred) return `no task may change ${barred}`;

  const history = tasksOf(harness, repo.id);
  const keyed = taskFor(from, history, found.key);
  const task =
    typeof keyed === "string" ? history.find((each) => isSameAs(each, topic, by, harness.clock.now())) : keyed;
  if (task) return `it is known (${task.closed ? "closed " : ""}task ${task.id})`;
  const issue = (await knownIssues(harness, repo)).find((each) => {
    const mark = markOf(each);
    const title = mark?.title ?? each.title;
    if (mark?.by !== by) return likeness(title, topic.title) >= 0.6;
    return mark.key === plainKey(found.key) || sameTitle(title, topic.title);
  });
  return issue ? `it is known (${issue.state} issue #${issue.number})` : null;
}

/** Repeated after a kill, it gives the same task. With `hold`, no slate takes it until the owner lets it go on. */
export async function proposeTask(from: Proposer, found: Proposal, hold?: string): Promise<Task> {
  const { harness, by, repo } = from;
  const id = taskFor(from, tasksOf(harness, repo.id), found.key);
  if (typeof id !== "string") return id;
  await dropUnflagged(harness, topicOf(from, found), id);
  // The news goes first, so that the mail cannot miss it.
  logEvent(harness, { type: "proposed", text: `Found by ${by}`, repo: repo.name, task: id, news: true });
  const proposal = { by, key: plainKey(found.key) };
  const blocked = hold ? ({ kind: "human", reason: hold } as const) : null;
  const task = await createTask(
    harness,
    { ...topicOf(from, found), id, stage: "proposed", proposal, blocked },
    "Proposed",
  );
  await wake(harness);
  return task;
}

/** Null where the repository has issues turned off. Repeated after a kill, it gives the same issue. */
export async function raiseIssue({ harness, by, repo }: Proposer, found: Proposal): Promise<Issue | null> {
  const [title, key] = [scrubTitle(found.title), plainKey(found.key)];
  const { yes, no } = harness.forge.issueAnswers;
  const body = paragraphs(
    scrubMarkdown(found.why, 4000),
    `Found by \`${by}\`. ${yes} to have it built. ${no}, and it is not raised again.`,
    openedFooter(await bylineOf(harness)),
    marker("finding", { by, key, title }),
  );
  const issue = await harness.forge.openIssue(repo, { key: `finding-${idFor(by, key)}`, title, body, labels: [by] });
  if (issue)
    logEvent(harness, {
      type: "ask",
      text: `${by}, in ${repo.name}: ${title}`,
      repo: repo.name,
      url: issue.url,
      news: true,
    });
  return issue;
}

const MAX_KNOWN = 60;

/** What must not reach a session that writes in public: a security finding, or what dates from a private past. */
export const isHeldBack = ({ proposal, finding, private: hidden }: Task, from: string): boolean =>
  hidden || Boolean(finding) || (from !== "qa" && proposal?.by === "qa" && proposal.key.startsWith("security "));

/** For a prompt: a proposer's own earlier findings first, with their keys, and then the rest of the latest work. */
export async function knownText({ harness, by, repo }: Proposer): Promise<string> {
  const line = (key: string | undefined, title: string, stands: string): string =>
    `${key ? `[key: ${key}] ` : ""}${oneLine(title, 120)} (${stands})`;
  const tasks = tasksOf(harness, repo.id)
    .filter((task) => stillStands(task, harness.clock.now()))
    .filter((task) => repo.private || !isHeldBack(task, by))
    .reverse()
    .map((task) =>
      line(task.proposal?.by === by ? task.proposal.key : undefined, titleOf(task), `task, ${standingOf(task)}`),
    );
  const issues = (await knownIssues(harness, repo)).map((issue) => {
    const mark = markOf(issue);
    return line(mark?.by === by ? mark.key : undefined, issue.title, `${issue.state} issue #${issue.number}`);
  });
  const isOwn = (text: string): number => Number(text.startsWith("[key: "));
  const lines = [...tasks, ...issues].sort((a, b) => isOwn(b) - isOwn(a)).slice(0, MAX_KNOWN);
  return lines.length > 0 ? quoted(lines.join("\n"), 20_000) : "Nothing yet.";
}
