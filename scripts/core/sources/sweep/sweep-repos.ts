import { logEvent } from "../../../base/state/events.ts";
import { clip, oneLine, paragraphs } from "../../../base/text/text.ts";
import { iso } from "../../../base/time/time.ts";
import { coveredBy } from "../../cycle/covered.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import { pullsLeft, slateCaps } from "../../org/pull-caps.ts";
import { toldFocusStamp } from "../../sessions/focus-brief.ts";
import { reservedAgainst } from "../../sessions/other-agents.ts";
import { hasAgentFor } from "../../sessions/souls.ts";
import { isRepeat } from "../../task/same-topic.ts";
import { liveTasks, tasksOf } from "../../task/store.ts";
import { isInFlight, type Task, Topic } from "../../task/task.ts";
import { backlogOf, type Candidate, knownAs, twinOf } from "../backlog/entries.ts";
import { dropSettled, staleAmong } from "../backlog/recheck.ts";
import { loadAdviser } from "./advisers.ts";
import { answersFocus, focusFirst } from "./focus-first.ts";
import type { SweepJournal, Swept } from "./journal.ts";
import { orchestrate } from "./orchestrate.ts";
import { composeSlate, freeSlots, type Judge, type Slate, type Slots, slotCount } from "./slate.ts";
import { type Surveyed, survey } from "./survey.ts";
import type { Chosen } from "./sweep-choice.ts";

/** The repositories whose turn it is, and those whose backlog is drawn on. One may be among both. */
interface Choice {
  chosen: readonly Chosen[];
  drawn: readonly Chosen[];
}

/** A surveyed repository with its backlog. Only a sweep that finds them again can bring back the `stale` entries. */
interface Stocked extends Surveyed {
  entries: Task[];
  stale: Task[];
}

interface Picked {
  slate: Slate<Candidate>;
  /** What the orchestrators offered, best first. */
  offers: Candidate[];
  answered: Stocked[];
  /** The repositories whose session failed, and why. */
  failures: { repos: readonly Surveyed[]; cause: string }[];
  /** An orchestrator looked twice for a large topic, and there is none. */
  noLarge: boolean;
}

/** The first of each list, then the second of each, and so on. */
const interleaved = (lists: readonly Topic[][]): Topic[] =>
  lists
    .flatMap((list) => list.map((topic, rank) => ({ topic, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ topic }) => topic);

const loadJudge = async (harness: Harness): Promise<Judge> =>
  focusFirst(harness, await (await loadAdviser())?.judge(harness));

async function withBacklog(harness: Harness, surveyed: Surveyed): Promise<Stocked> {
  await dropSettled(harness, surveyed.repo, surveyed.activity.issues);
  const history = tasksOf(harness, surveyed.repo.id);
  const entries = hasAgentFor(harness, "orchestrator") ? backlogOf(history) : [];
  return { ...surveyed, history, entries, stale: await staleAmong(entries, surveyed.base.project.revision) };
}

/** An entry's evidence, now that it is offered again. An offer that may be of another fault only adds to it. */
function evidenceOf(entry: Task, offer: Topic): Pick<Topic, "why" | "paths"> {
  if (isRepeat(offer, entry) && !entry.vulnerability) return { why: offer.why, paths: offer.paths };
  const added = paragraphs(clip(entry.why, 12_000), `A later sweep reported "${offer.title}":`, offer.why);
  return {
    why: entry.why.includes(offer.why) ? entry.why : added,
    paths: [...new Set([...entry.paths, ...offer.paths])],
  };
}

/**
 * An offer of what is in the backlog already takes that entry's id, so that each finding is there once.
 * `onTwin` is told of each that is left out instead.
 */
function matched(
  offers: readonly Topic[],
  repos: readonly Stocked[],
  onTwin?: (offer: Topic, twin: Task) => void,
): Candidate[] {
  const entries = repos.flatMap(({ entries }) => entries);
  const taken = new Set<Task>();
  return offers.flatMap((offer): Candidate[] => {
    const twin = twinOf(offer, entries);
    if (!twin) return [offer];
    if (!twin.found || taken.has(twin)) {
      onTwin?.(offer, twin);
      return [];
    }
    taken.add(twin);
    const { id, title, createdAt, found, vulnerability } = twin;
    return [{ ...offer, ...evidenceOf(twin, offer), id, title, createdAt, found, vulnerability }];
  });
}

function logPassedOver(harness: Harness, { title, repo }: Topic, reason: string): void {
  logEvent(harness, { type: "passed-over", text: `"${title}": ${reason}`, repo });
}

/** The slate from the backlog first, then the offers, and then what the fixers found. */
function compose(harness: Harness, repos: readonly Stocked[], offers: Candidate[], judge: Judge): Slate<Candidate> {
  const { settings, clock } = harness;
  const covered = (topic: Topic): string | null => {
    const home = repos.find(({ repo }) => repo.id === topic.repoId);
    return home ? coveredBy(topic, home.activity) : null;
  };
  const backlog = backlogOf(repos.flatMap(({ entries }) => entries)).flatMap(
    (entry): Candidate | [] =>
      offers.find(({ id }) => id === entry.id) ?? (repos.some(({ stale }) => stale.includes(entry)) ? [] : entry),
  );
  const fresh = offers.filter(({ id }) => !id);
  const ranked = [
    // The owner has just asked for these.
    ...fresh.filter(({ insteadOf }) => insteadOf),
    ...backlog.filter((topic) => !covered(topic)),
    ...fresh.filter(({ insteadOf }) => !insteadOf),
    ...repos.flatMap(({ fixes }) => fixes).filter((topic) => !covered(topic)),
  ];
  const tasks = [
    ...repos.flatMap(({ history }) => history.filter((task) => task.stage === "archived")),
    ...liveTasks(harness),
  ];
  const reserved = (topic: Topic): string | null => reservedAgainst(harness, topic) ?? covered(topic);
  const limits = { slate: settings.SLATE, caps: slateCaps(harness, settings, tasks), reserved };
  return composeSlate<Candidate>(ranked, tasks, limits, clock.now(), judge);
}

/** The slots that a sweep of `chosen` is to fill, beside what the backlog gives. */
function slotsToFill(harness: Harness, chosen: readonly Chosen[], { picked, empty }: Slate<Candidate>): Slots {
  const { settings } = harness;
  const tasks = liveTasks(harness);
  const offFocus = picked.some((topic) => !answersFocus(harness, topic));
  // What the owner has said since may outrank the whole backlog.
  if (chosen.some(({ repo, hasNewReason }) => hasNewReason || (offFocus && toldFocusStamp(harness, repo))))
    return freeSlots(settings.SLATE, tasks);
  const [inFlight, caps] = [[...tasks.filter(isInFlight), ...picked], slateCaps(harness, settings, tasks)];
  return chosen.some(({ repo }) => pullsLeft(inFlight, caps, repo.id) > 0) ? empty : { small: 0, medium: 0, large: 0 };
}

/** Has the orchestrator look for `wanted` in `swept`, and composes the slate from all the `repos`. */
async function pickSlate(
  harness: Harness,
  journal: SweepJournal,
  { repos, swept }: Record<"repos" | "swept", readonly Stocked[]>,
  wanted: Slots,
): Promise<Picked> {
  // Apart, so that nothing learned in a private repository can reach a public one.
  const groups = hasAgentFor(harness, "orchestrator")
    ? [...Map.groupBy(swept, ({ repo }) => repo.private).values()]
    : [];
  const judge = await loadJudge(harness);
  const lists: Topic[][] = [];
  const failures: Picked["failures"] = [];

  for (const group of groups) {
    const found = await orchestrate(harness, journal, group, wanted);
    if ("cause" in found) failures.push({ repos: group, cause: found.cause });
    else lists.push(found.topics);
  }
  const { large } = freeSlots(harness.settings.SLATE, liveTasks(harness));
  function lacksLarge(): boolean {
    const { empty, passed } = compose(harness, repos, matched(interleaved(lists), repos), judge);
    // A second look would only find a substitute for a question that has to wait.
    const waits = passed.some(({ topic, canWait }) => canWait && topic.size === "large" && topic.decision);
    return large > 0 && empty.large === large && !waits;
  }
  const answered = groups.filter((group) => !failures.some(({ repos }) => repos === group));
  for (const group of answered) {
    if (!lacksLarge()) break;
    const found = await orchestrate(harness, journal, group, { small: 0, medium: 0, large }, lists.flat());
    if ("topics" in found) lists.push(found.topics);
  }
  await journal.once("leads", async () => {
    await (await loadAdviser())?.afterSweep(
      harness,
      answered.flat().map(({ repo }) => repo),
    );
    return true;
  });
  const all = matched(interleaved(lists), repos, (offer, twin) => logPassedOver(harness, offer, knownAs(twin)));
  const noLarge = answered.length > 0 && lacksLarge();
  return { slate: compose(harness, repos, all, judge), offers: all, answered: answered.flat(), failures, noLarge };
}

/** What a sweep changes in the backlog. */
function leftOver(harness: Harness, { slate, offers, answered }: Picked): Pick<Swept, "kept" | "outdated"> {
  const waits = (offer: Candidate): boolean => slate.passed.some(({ topic, canWait }) => topic === offer && canWait);
  const at = iso(harness.clock.now());
  const kept = offers.flatMap((offer) => {
    const commit = answered.find(({ repo }) => repo.id === offer.repoId)?.base.project.revision.sha;
    const found = commit && { by: offer.found?.by ?? "sweep", commit, at };
    return found && (offer.id || waits(offer)) ? { topic: Topic.parse(offer), found, id: offer.id } : [];
  });
  const stale = answered.flatMap(({ stale }) => stale.map(({ id }) => id));
  return { kept, outdated: stale.filter((id) => !offers.some((offer) => offer.id === id)) };
}

/**
 * The repositories in which there is nothing to find until they change. A session offers only its best topics, so if
 * it gave one that was picked or crowded out, any of its repositories may hold more.
 */
function barrenOf(harness: Harness, surveyed: readonly Surveyed[], { slate, failures }: Picked): Surveyed[] {
  const crowdedOut = slate.passed.filter(
    ({ topic, crowdedOut }) => crowdedOut && harness.settings.SLATE[topic.size] > 0,
  );
  const usable = [...slate.picked.filter(({ fixer }) => !fixer), ...crowdedOut.map(({ topic }) => topic)];
  return surveyed.filter(
    (each) =>
      !failures.some(({ repos }) => repos.includes(each)) &&
      !usable.some((topic) => topic.private === each.repo.private),
  );
}

/** Picks a slate from the backlog, and sweeps only if that falls short. It makes no task. */
export async function sweepRepos(
  harness: Harness,
  journal: SweepJournal,
  { chosen, drawn }: Choice,
  org: readonly OrgRepo[],
): Promise<Swept> {
  const skipped: string[] = [];
  const repos: Stocked[] = [];
  async function surveyEach(list: readonly Chosen[]): Promise<void> {
    for (const each of list) {
      const found = await survey(harness, each, org);
      if ("skipped" in found) skipped.push(`${each.repo.name} is skipped: ${oneLine(found.skipped, 300)}`);
      else repos.push(await withBacklog(harness, found));
    }
  }

  await surveyEach(drawn);
  let wanted = freeSlots(harness.settings.SLATE, liveTasks(harness));
  if (drawn.length > 0) {
    const judge = await loadJudge(harness);
    const backlogAlone = repos.map((each) => ({ ...each, fixes: [] }));
    const left = slotsToFill(harness, chosen, compose(harness, backlogAlone, [], judge));
    // A session from before a kill has been paid for, whatever the backlog has come to hold since.
    const isPaidFor = journal.recall("public") || journal.recall("private");
    if (slotCount(left) > 0) wanted = left;
    else if (!isPaidFor) {
      const nothing = { kept: [], outdated: [], noLarge: false, barren: {}, unchanged: [], failure: null };
      return { ...nothing, topics: compose(harness, repos, [], judge).picked, skipped, fromBacklog: true };
    }
  }

  await surveyEach(chosen.filter((each) => !drawn.includes(each)));
  const inTurn = chosen.flatMap(({ repo }) => repos.find((each) => each.repo.id === repo.id) ?? []);
  const unchanged = inTurn.filter(({ barrenAt, base }) => barrenAt === base.project.revision.sha);
  const surveyed = inTurn.filter((each) => !unchanged.includes(each));
  const picked = await pickSlate(harness, journal, { repos, swept: surveyed }, wanted);
  // An entry that goes on waiting would fill the log, cycle after cycle.
  for (const { topic, reason } of picked.slate.passed.filter(({ topic, canWait }) => !(topic.found && canWait)))
    logPassedOver(harness, topic, reason);
  const barren = [...unchanged, ...barrenOf(harness, surveyed, picked)].map(({ repo, state, base }) => [
    repo.id,
    { state, head: base.project.revision.sha, stamp: repo.stamp },
  ]);
  return {
    topics: picked.slate.picked,
    ...leftOver(harness, picked),
    fromBacklog: false,
    skipped,
    noLarge: picked.noLarge,
    barren: Object.fromEntries(barren),
    unchanged: unchanged.map(({ repo }) => repo.id),
    failure: picked.failures[0]?.cause ?? null,
  };
}
