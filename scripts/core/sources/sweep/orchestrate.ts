import { posix } from "node:path";
import pLimit from "p-limit";
import { isProtected } from "../../../base/files/paths.ts";
import { logEvent } from "../../../base/state/events.ts";
import type { Store } from "../../../base/state/store.ts";
import { issueText } from "../../../base/text/page-text.ts";
import { MASK } from "../../../base/text/secrets.ts";
import { bullets, clip, code, oneLine, paragraphs, pathsText, quoted, visibleText } from "../../../base/text/text.ts";
import { minutesOf, promptFor } from "../../agents/prompt.ts";
import { type Offer, TOPICS } from "../../agents/results.ts";
import { coveredBy } from "../../cycle/covered.ts";
import { NO_REASON } from "../../cycle/reconcile/closing.ts";
import { checkList, refusalsText } from "../../cycle/task-brief.ts";
import type { Harness } from "../../harness/harness.ts";
import { bareName, topicIn } from "../../org/org.ts";
import { fitForPublic } from "../../org/privacy.ts";
import { toldFocusStamp } from "../../sessions/focus-brief.ts";
import { reservedIn } from "../../sessions/other-agents.ts";
import { openSession } from "../../sessions/session.ts";
import { soulFor } from "../../sessions/souls.ts";
import { isFinished, isTheirs, pathsOf, SIZES, type Task, type Topic, titleOf } from "../../task/task.ts";
import { decisionText, ONLY_BY_HAND, shortDecision } from "../backlog/decision.ts";
import { backlogText } from "../backlog/recheck.ts";
import { loadAdviser, type SweepAdviser } from "./advisers.ts";
import {
  commentsText,
  commitsText,
  inLine,
  issuesText,
  littleTestedText,
  redChecksText,
  revertsText,
  roomForIssue,
  todosText,
} from "./facts-text.ts";
import { inFull, noteShown } from "./issue-rotation.ts";
import type { SweepJournal } from "./journal.ts";
import type { Slots } from "./slate.ts";
import type { Surveyed } from "./survey.ts";

const part = (heading: string, body: string): string => body && `${heading}:\n\n${body}`;

function busyText(store: Store, { repo, activity, history, files }: Surveyed): string {
  // An outsider chooses the names of new files, so only those that the repository has are shown.
  const theirs = activity.pulls.slice(0, 15).map(
    ({ number, title, paths }) =>
      `#${number} ${inLine(title) || "(an outsider's)"}: ${
        pathsText(
          paths.filter((path) => files.has(path)),
          8,
        ) || "no files held"
      }`,
  );
  const ours = history
    .filter((task) => !isFinished(task) && !isTheirs(task) && task.stage !== "proposed")
    .map((task) => `${inLine(titleOf(task))}: ${pathsText(pathsOf(task), 8)}`);
  const reserved = reservedIn(store, { repoId: repo.id, repo: repo.name })
    .slice(0, 15)
    .map((scope) => `Reserved by another agent: ${scope === "." ? "the whole repository" : code(scope)}`);
  return bullets([...theirs, ...ours, ...reserved]);
}

/** One repository's part of the orchestrator's brief. Each list is capped, so the brief has a bound. */
async function oneBrief(
  harness: Harness,
  surveyed: Surveyed,
  issueRoom: number,
  adviser?: SweepAdviser,
): Promise<string> {
  const { repo, base, fixes, activity } = surveyed;
  // What dates from a private past must not reach a session whose topics are published.
  const history = surveyed.history.filter((task) => !isTheirs(task) && (repo.private || !task.private));
  const facts = await surveyed.facts();
  const red = redChecksText(base.results);
  const merged = history.filter((task) => task.shippedAt && !task.pull?.reverted).slice(-8);
  const reverted = history.filter((task) => task.pull?.reverted).slice(-8);
  const leads = adviser?.leads(harness, repo) ?? [];
  const titles = (tasks: Task[]): string =>
    bullets(tasks.map((task) => `${inLine(titleOf(task))} (${task.kind}, ${task.size})`));
  return paragraphs(
    `### ${repo.name}`,
    [inLine(repo.description), base.recipe.labels.length > 0 && `(${base.recipe.labels.join(", ")})`]
      .filter(Boolean)
      .join(" "),
    part("To set it up", bullets(base.recipe.agentsCopy.setup.flat().slice(0, 8).map(code))),
    part("Checks", checkList(base)),
    part("Why they fail on the base", red && (await fitForPublic(harness, repo, base.project.revision, red))),
    part("Latest commits", commitsText(facts)),
    part("Reverted lately", revertsText(facts)),
    part("Changed often lately, and seldom with a test", littleTestedText(facts)),
    part("Notes left in the code", todosText(facts)),
    part("Open issues", issuesText(activity.issues, facts.issues, issueRoom)),
    part("Under way, with the files that each holds", busyText(harness, { ...surveyed, history })),
    part("Already found by the repository's own tools", bullets(fixes.map(({ title }) => inLine(title)))),
    part("In the backlog", await backlogText(history, base.project.revision)),
    part("Turned down", refusalsText(history, harness.clock.now(), 25)),
    part("Ours that were merged", titles(merged)),
    part("Ours that were merged and then reverted", titles(reverted)),
    part("Leads, to offer only if you find the same fault here", paragraphs(...leads)),
    part("Protected, beside CI and agent settings", repo.settings.protect.map(code).join(", ")),
  );
}

/** A search of a large repository takes much memory, and GitHub frowns on bursts of requests. */
const GATHERED_AT_ONCE = 4;

/** The orchestrator's brief on repositories that are all public or all private. */
async function sweepBrief(harness: Harness, group: readonly Surveyed[]): Promise<string> {
  const adviser = await loadAdviser();
  const isPrivate = group.every(({ repo }) => repo.private);
  const facts = await pLimit(GATHERED_AT_ONCE).map(group, (each) => each.facts());
  const issueRoom = roomForIssue(facts.flatMap(({ issues }) => issues).length);
  return paragraphs(
    adviser?.preface(harness, isPrivate),
    ...(await Promise.all(group.map((each) => oneBrief(harness, each, issueRoom, adviser)))),
  );
}

const MAX_TOPICS = 30;

/** A model's offer as a topic, or the reason that it is none. Nothing in an offer is taken on trust. */
async function vetted(harness: Harness, offer: Offer, group: readonly Surveyed[]): Promise<Topic | string> {
  const wanted = bareName(offer.repo).toLowerCase();
  const home = group.find(({ repo }) => repo.name.toLowerCase() === wanted);
  if (!home) return `${oneLine(offer.repo, 60)} was not among the repositories swept`;
  const { repo, files, activity } = home;
  const hasOwnFolder = files.values().some((file) => file.startsWith(`${repo.name}/`));
  const paths = offer.paths
    .filter((path) => path.trim() !== "")
    .map((path) => posix.normalize(oneLine(path, 300)).replace(/:\d+(-\d+)?$/, ""))
    .map((path) => (!hasOwnFolder && path.startsWith(`${repo.name}/`) ? path.slice(repo.name.length + 1) : path))
    .filter((path) => !/^(\/|\.\.)/.test(path))
    .slice(0, 40);
  // Whatever is wrong with a vulnerability's offer, the owner has to hear of it.
  const barred = paths.length > 0 && paths.every((path) => isProtected(path, repo.settings.protect));
  if (barred && !offer.vulnerability) return "its files are protected";
  const title = oneLine(visibleText(offer.title), 200);
  if (!title || (title.includes(MASK) && !offer.vulnerability)) return "its title is unusable";
  const decision = offer.decision ? shortDecision(offer.decision) : undefined;
  const closed = home.history.find(({ id }) => id === offer.insteadOf)?.closed;
  const issue = activity.issues.find(({ number }) => number === offer.issue);
  const why = paragraphs(
    clip(offer.why, 6000),
    decision && decisionText(decision),
    issue && `Issue #${issue.number}: ${issue.title}\n\n${clip(issueText(issue), 8000)}`,
    issue && commentsText((await inFull(harness, repo, issue)).comments, 4000),
  );
  const topic: Topic = {
    ...topicIn(repo),
    title,
    why,
    paths,
    size: offer.size,
    kind: offer.kind,
    source: "sweep",
    fixer: null,
    issue: issue?.number ?? null,
    vulnerability: offer.vulnerability,
    decision: barred ? ONLY_BY_HAND : decision,
    insteadOf: (closed?.by === "owner" && closed.reason !== NO_REASON && offer.insteadOf) || undefined,
  };
  return topic.vulnerability ? topic : (coveredBy(topic, activity) ?? topic);
}

/**
 * One orchestrator session over repositories that are all public or all private.
 * With `earlier`, it is the second look, for a large topic.
 */
export async function orchestrate(
  harness: Harness,
  journal: SweepJournal,
  group: readonly Surveyed[],
  slots: Slots,
  earlier?: readonly Topic[],
): Promise<{ topics: Topic[] } | { cause: string }> {
  const { settings } = harness;
  const soul = soulFor(harness, "orchestrator");
  const offered = (earlier ?? []).filter((topic) => group.some(({ repo }) => repo.id === topic.repoId));
  const again = paragraphs(
    "This is a second look. The first gave no large topic that could be used, so look for that alone. If there is none, return no topics: an empty slot is better than an inflated one.",
    offered.length > 0 &&
      `The first look offered these:\n\n${quoted(offered.map(({ repo, title, size }) => `${repo}: ${title} (${size})`).join("\n"))}`,
  );
  const key = group[0]?.repo.private ? "private" : "public";
  const session = openSession(harness, journal, earlier ? ["*-again", key] : key, {
    soul,
    result: TOPICS,
    about: { repos: group.map(({ repo }) => repo), text: "topic" },
  });
  // Noted first, since the owner may set another focus before the session's topics are read.
  const toldKey = ["focus *", earlier ? `${key}-again` : key] as const;
  if (!session.ended) journal.forget(toldKey);
  const told = await journal.once(toldKey, async () =>
    Object.fromEntries(group.map(({ repo }) => [repo.id, toldFocusStamp(harness, repo)])),
  );
  const end =
    session.ended ??
    (await session.run({
      copy: {
        name: "sweep",
        clones: group.map(({ repo, base }) => ({ name: repo.name, revision: base.project.revision })),
        writable: true,
      },
      prompt: promptFor(settings, soul, "orchestrator", {
        REPOS: await sweepBrief(harness, group),
        WANTED: SIZES.filter((size) => slots[size] > 0)
          .map((size) => `${slots[size]} ${size}`)
          .join(", "),
        MINUTES: minutesOf(settings.WORKER_TIMEOUT.large),
        AGAIN: earlier ? again : "",
      }),
    }));
  if (!end.ok) return { cause: end.cause };
  // After a kill it is not known which issues the session saw, so at worst they get a second turn.
  if (!session.ended && !earlier)
    for (const { repo, activity, facts } of group)
      await noteShown(harness, repo, activity.issues, (await facts()).issues);

  const offers = end.result.topics.filter(({ vulnerability }, at) => at < (vulnerability ? 2 : 1) * MAX_TOPICS);
  const topics: Topic[] = [];
  for (const offer of offers) {
    const topic = await vetted(harness, offer, group);
    if (typeof topic === "string")
      logEvent(harness, { type: "passed-over", text: `"${oneLine(offer.title)}": ${topic}` });
    else if (!earlier || topic.size === "large" || topic.vulnerability)
      // An agent that does not say was asked for the focus all the same.
      topics.push({ ...topic, focus: offer.inFocus === false ? undefined : told[topic.repoId] });
  }
  return { topics };
}
