import { git } from "../../base/git/git.ts";
import type { Revision } from "../../base/git/revision.ts";
import type { RepoSettings } from "../../base/settings/repos-file.ts";
import { logEvent } from "../../base/state/events.ts";
import { dropJournal } from "../../base/state/journal.ts";
import { oneLine } from "../../base/text/text.ts";
import { isoDay } from "../../base/time/time.ts";
import { isByApp } from "../../core/cycle/reconcile/closing.ts";
import { reconcileTask } from "../../core/cycle/reconcile/reconcile-task.ts";
import type { PullRequest } from "../../core/forges/forge.ts";
import { findReverts } from "../../core/org/reverts.ts";
import { blockForOwner, findTask } from "../../core/task/store.ts";
import { type OpenTask, type Task, titleOf } from "../../core/task/task.ts";
import { missingForRelease } from "../../core/task/vouching.ts";
import { sendLeftOutBack } from "./candidate.ts";
import { closeReleasePulls, endRelease, withdraw } from "./end.ts";
import { journalName } from "./journal.ts";
import { namedPaths, whyOwnersMerge } from "./owners-paths.ts";
import { hasLanded, hasMember, isApproved, type Member, mergesOf, type Release } from "./release.ts";
import { heldByCi, isReleaseBranch, nextName, passedOverFor, releaseBranch } from "./rules.ts";
import { type LineRun, mainOf, record, releasableIn, releaseOf, tasksOf } from "./run.ts";
import { candidateStanding, termsOf } from "./standing.ts";
import { lineOf, moveLine } from "./store.ts";

/** Takes in what has happened to these tasks since `reconcile` last looked: a push, a comment, a merge. */
export async function readAgain({ harness, repo }: LineRun, tasks: readonly Task[]): Promise<void> {
  for (const task of tasks) await reconcileTask(harness, repo, task);
}

const memberOf = (task: OpenTask): Member => ({
  task: task.id,
  title: `${titleOf(task)}${task.pull.reverted ? " (reverted)" : ""}`,
  number: task.pull.number,
  url: task.pull.url,
  head: task.pull.head,
  inBase: task.merged === "main",
});

function whyUnproven(task: Task, settings: RepoSettings): string | null {
  const missing = missingForRelease(task, settings);
  return missing.length > 0 ? `its proof is not enough. ${oneLine(missing.join(" "), 600).replace(/\.$/, "")}` : null;
}

/** The reviewed work and what is merged but not shipped, less what only the owner may merge. They are told of that once. */
async function admitted({ harness, repo, say }: LineRun, main: Revision): Promise<Member[]> {
  // `reconcile` looks only for the reverts of what has shipped, and a revert is the usual way out of a failed deploy.
  for (const { id, merged, pull } of releasableIn(harness, repo.id))
    if (merged === "main") for (const found of await findReverts(harness, main, pull.head, [id])) say(found);
  const [line, tasks] = [lineOf(harness, repo), releasableIn(harness, repo.id)];
  const named = await namedPaths(main, repo.settings);
  const members: Member[] = [];
  // With `only`, the other tasks were not looked at.
  const passedOver = line.passedOver.filter(({ task }) => harness.only?.task && task !== harness.only.task);
  for (const task of tasks) {
    const member = memberOf(task);
    const held = heldByCi(task);
    if (held) {
      say(`#${member.number} waits, since its ${held}`);
      continue;
    }
    const change = { base: task.base, head: member.head };
    const reason = member.inBase
      ? null
      : ((await whyOwnersMerge(main, change, named, repo.settings.protect)) ?? whyUnproven(task, repo.settings));
    if (reason) passedOver.push({ task: task.id, head: member.head, reason });
    else members.push(member);
    if (!reason || passedOverFor(line, task)) continue;
    const text = `#${member.number} waits for your own merge, since ${reason}`;
    logEvent(harness, { type: "note", text: `${repo.name}${text}.`, repo: repo.name, task: task.id, news: true });
    say(text);
  }
  await moveLine(harness, repo, { type: "passed-over", passedOver });
  return members;
}

async function start(run: LineRun, main: Revision, members: Member[], forgotten: PullRequest[]): Promise<void> {
  const { harness, repo } = run;
  const { last } = lineOf(harness, repo);
  const day = isoDay(harness.clock.now());
  const refs = (await git(main.gitDir, ["for-each-ref", "--format=%(refname)"])).split("\n");
  const name = nextName(day, [...refs, ...forgotten.map(({ branch }) => branch), last?.name ?? ""]);
  // What was left out of the candidate that this one replaces still has to wait for the rest.
  const waiting = ({ task }: Member): boolean => findTask(harness, task)?.blocked?.kind === "rework";
  const leftOut = last?.is === "dropped" ? last.leftOut.filter(waiting) : [];
  const expedited = Boolean(harness.only?.task);
  // A candidate whose record was lost may have had this name, and its results are not this one's.
  dropJournal(harness, journalName(repo.id));
  await record(run, { type: "started", name, base: main.sha, members, leftOut, expedited, terms: termsOf(repo) });
}

const heldBy = (name: string): string =>
  `You closed release ${name}, which held it. Merge or close it yourself, or unblock it for the next release.`;

/** The pull requests of releases that the state has forgotten, as after a restore, oldest first. */
async function forgottenPulls({ harness, repo }: LineRun): Promise<PullRequest[]> {
  const since = lineOf(harness, repo).last?.endedAt;
  const known = Date.parse(since ?? "") || 0;
  return (await harness.forge.ownPulls(repo, { since }))
    .filter(({ branch, createdAt }) => isReleaseBranch(branch) && createdAt > known)
    .sort((a, b) => a.number - b.number);
}

/** Blocks the members of the latest forgotten release, if the owner closed it. Gives the rest. */
async function withoutRefused({ harness, repo }: LineRun, members: Member[], latest?: PullRequest): Promise<Member[]> {
  const { forge } = harness;
  if (latest?.state !== "closed") return members;
  if (isByApp(await forge.closer(repo, latest.number))) return members;
  const held = (await forge.pullCommits(repo, latest.number)).map(({ sha }) => sha);
  const reason = heldBy(latest.branch.slice(releaseBranch("").length));
  const left: Member[] = [];
  for (const member of members) {
    const task = findTask(harness, member.task);
    if (task && !member.inBase && held.includes(member.head) && task.overruled !== reason)
      await blockForOwner(harness, task, reason);
    else left.push(member);
  }
  return left;
}

/** The owner's no holds for all that the release held, until they unblock it. */
async function recordRefusal(run: LineRun): Promise<void> {
  const release = releaseOf(run);
  for (const task of tasksOf(run.harness, mergesOf(release)))
    if (!task.blocked) await blockForOwner(run.harness, task, heldBy(release.name));
  await endRelease(run, { how: "dropped", text: "you closed its pull request" });
}

/** New work joins a candidate by replacing it, until the owner has approved it. */
export const takesNewWork = (release: Release): boolean =>
  !hasLanded(release) && !release.expedited && !isApproved(release);

/** Keeps the candidate, replaces it, or starts one. False if that leaves none to work on. */
export async function gatherMembers(run: LineRun): Promise<boolean> {
  const { harness, repo } = run;
  await sendLeftOutBack(run);
  await readAgain(run, releasableIn(harness, repo.id));
  let main = await mainOf(run, "fresh");
  const { release } = lineOf(harness, repo);
  const standing = release && (await candidateStanding(harness, repo, release, main));
  if (standing?.is === "landed") return false;
  if (standing?.is === "declined") await recordRefusal(run);
  const members = await admitted(run, main);

  if (release && standing?.is !== "declined") {
    const hasGrown = takesNewWork(release) && members.some(({ task }) => !hasMember(release, task));
    const why = standing?.is === "stale" ? standing.why : hasGrown && "there is more reviewed work";
    if (!why) return true;
    await withdraw(run, why);
    main = await mainOf(run, "fresh");
    if ((await candidateStanding(harness, repo, releaseOf(run), main)).is === "landed") return false;
    await endRelease(run, { how: "dropped", text: why });
  } else {
    await closeReleasePulls(run);
    await endRelease(run, { how: "dropped", text: "its record was lost" });
  }
  if (members.length === 0) return false;
  const forgotten = await forgottenPulls(run);
  const wanted = await withoutRefused(run, members, forgotten.at(-1));
  if (wanted.length > 0) await start(run, main, wanted, forgotten);
  return wanted.length > 0;
}
