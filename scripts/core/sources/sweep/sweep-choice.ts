import { hashOf } from "../../../base/text/json.ts";
import { since } from "../../../base/time/appointments.ts";
import { DAY } from "../../../base/time/time.ts";
import { AGENTS } from "../../agents/agents.ts";
import { type Activity, activityIn } from "../../cycle/covered.ts";
import { NO_REASON } from "../../cycle/reconcile/closing.ts";
import { isNobodysFault } from "../../cycle/task-run.ts";
import type { Harness } from "../../harness/harness.ts";
import { currentFocus, focusStamp } from "../../org/focus.ts";
import type { OrgRepo } from "../../org/org.ts";
import { orgMemory } from "../../org/org-memory.ts";
import { capsOf, pullsLeft } from "../../org/pull-caps.ts";
import { reservedIn } from "../../sessions/other-agents.ts";
import { hasAgentFor } from "../../sessions/souls.ts";
import { isInFlight, type Task } from "../../task/task.ts";
import { backlogOf } from "../backlog/entries.ts";
import { issuesLeftOver } from "./issue-rotation.ts";
import { ruledOut } from "./slate.ts";

/** A repository is barren when a sweep found nothing in it. Unless it changes, it is left alone for this long. */
const BARREN_FOR = 7 * DAY;

/** A repository that is to be swept. */
export interface Chosen {
  repo: OrgRepo;
  activity: Activity;
  /** Changes with anything but a commit that could give a sweep something new to find. */
  state: string;
  /** The head at which a sweep lately found nothing, in this same state. Only a fetch can tell whether it has moved. */
  barrenAt?: string;
  /** The owner has closed something with a reason that no sweep has read, and that may ask for other work. */
  hasNewReason?: boolean;
  /** Why its activity could not be read, which skips this repository alone. */
  trouble?: unknown;
}

function hashOfState(harness: Harness, repo: OrgRepo, { issues, pulls }: Activity, tasks: readonly Task[]): string {
  const { AGENT, SLATE, env, templates } = harness.settings;
  const inFlight = tasks.filter((task) => task.repoId === repo.id && isInFlight(task)).map(({ id }) => id);
  const reserved = reservedIn(harness, { repoId: repo.id, repo: repo.name });
  // Bots and outsiders come and go all day, and must not be able to buy a sweep with that.
  const theirs = pulls.filter(({ author }) => author.is === "trusted").map(({ number }) => number);
  // A new proposal, or a held one that the owner lets go on, gets its chance of a slate.
  const proposed = backlogOf(tasks).filter((task) => task.repoId === repo.id && !task.found);
  const facts = [repo.private, repo.settings, reserved, issues, theirs, inFlight, proposed.map(({ id }) => id)];
  const commands = Object.values(AGENTS).flatMap(({ required }) => (required ? [env[required.key]] : []));
  const toRead = [focusStamp(harness, repo.id), issuesLeftOver(harness, repo, issues)];
  return hashOf([facts, toRead, AGENT, SLATE, ...commands, templates.orchestrator]);
}

/** A hash of each reason that the owner gave for closing one of these tasks in a repository. */
export const reasonsIn = (repoId: string, tasks: readonly Task[]): string[] =>
  tasks.flatMap(({ id, closed, ...task }) =>
    task.repoId === repoId && closed?.by === "owner" && closed.reason !== NO_REASON ? hashOf([id, closed.reason]) : [],
  );

const isUnderCap = (harness: Harness, repo: OrgRepo, tasks: readonly Task[]): boolean =>
  pullsLeft(tasks.filter(isInFlight), capsOf(harness.settings), repo.id) > 0;

/** The sweep that was begun and cut short, as long as any of its repositories is left. */
export function begunSweep(harness: Harness, org: readonly OrgRepo[]): { id: string; repos: string[] } | null {
  const { sweep } = orgMemory.read(harness);
  return sweep && org.some(({ id }) => sweep.repos.includes(id)) ? sweep : null;
}

async function readActivity(harness: Harness, repo: OrgRepo, tasks: readonly Task[]): Promise<Chosen> {
  try {
    const activity = await activityIn(harness, repo);
    return { repo, activity, state: hashOfState(harness, repo, activity, tasks) };
  } catch (error) {
    if (isNobodysFault(error)) throw error;
    return { repo, activity: { issues: [], assigned: [], pulls: [] }, state: "", trouble: error };
  }
}

/**
 * The repositories to sweep: those under their cap, but not where nothing was found and nothing has changed.
 * Those with a new reason for closing, or a focus of their own, go first, and then the longest unswept.
 */
export async function chooseRepos(
  harness: Harness,
  org: readonly OrgRepo[],
  tasks: readonly Task[],
): Promise<Chosen[]> {
  const [known, begun] = [orgMemory.read(harness).repos, begunSweep(harness, org)];
  const age = (repo: OrgRepo): number => {
    const swept = known[repo.id]?.swept;
    return Math.min(swept ? since(swept.at, harness.clock.now()) : Number.MAX_VALUE, Number.MAX_VALUE);
  };
  const hasNewReason = ({ id }: OrgRepo): boolean =>
    reasonsIn(id, tasks).some((reason) => !known[id]?.reasonsRead?.includes(reason));
  const focused = new Set(currentFocus(harness).map(({ repoId }) => repoId));
  const urgency = (repo: OrgRepo): number => (hasNewReason(repo) ? 2 : Number(focused.has(repo.id)));
  const candidates = org
    .filter((repo) => (begun ? begun.repos.includes(repo.id) : isUnderCap(harness, repo, tasks)))
    .sort((a, b) => urgency(b) - urgency(a) || age(b) - age(a));

  const chosen: Chosen[] = [];
  for (const repo of candidates) {
    if (chosen.length === harness.settings.SWEEP_REPOS) break;
    const each = await readActivity(harness, repo, tasks);
    const barren = known[repo.id]?.swept?.barren;
    if (hasNewReason(repo)) chosen.push({ ...each, hasNewReason: true });
    else if (barren?.state !== each.state || age(repo) >= BARREN_FOR) chosen.push(each);
    else if (begun || barren.stamp !== repo.stamp) chosen.push({ ...each, barrenAt: barren.head });
  }
  return chosen.sort((a, b) => a.repo.name.localeCompare(b.repo.name));
}

/** The repositories with the best entries of the backlog that a slate could take, whether or not it is their turn. */
export async function chooseFromBacklog(
  harness: Harness,
  org: readonly OrgRepo[],
  tasks: readonly Task[],
  chosen: readonly Chosen[],
): Promise<Chosen[]> {
  const { settings, clock } = harness;
  const repos = (hasAgentFor(harness, "orchestrator") ? backlogOf(tasks) : [])
    .filter((task) => (task.vulnerability || settings.SLATE[task.size] > 0) && !ruledOut(task, tasks, clock.now()))
    .flatMap(({ repoId }) => org.find((repo) => repo.id === repoId && isUnderCap(harness, repo, tasks)) ?? []);
  const drawn: Chosen[] = [];
  for (const repo of [...new Set(repos)].slice(0, settings.SWEEP_REPOS))
    drawn.push(chosen.find((each) => each.repo.id === repo.id) ?? (await readActivity(harness, repo, tasks)));
  return drawn;
}
