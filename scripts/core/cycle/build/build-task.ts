import { removeFolder } from "../../../base/files/folders.ts";
import { isAncestor, resolveCommit } from "../../../base/git/git.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { Problem } from "../../../base/problem.ts";
import { oneLine } from "../../../base/text/text.ts";
import type { Harness } from "../../harness/harness.ts";
import { removeCopy } from "../../jobs/spare-trees.ts";
import { isMissing } from "../../org/missing-repos.ts";
import { allRepos, headOf, type OrgRepo, rememberOrg } from "../../org/org.ts";
import { fitForPublic } from "../../org/privacy.ts";
import { obeyPause } from "../../schedule/holds.ts";
import { passGate } from "../../sessions/gate.ts";
import { rulesFor } from "../../sources/source.ts";
import { seriesWith, stepsAfter } from "../../sources/steps/plan.ts";
import { isRetry } from "../../task/ladder.ts";
import { sameChange, stillRefused } from "../../task/same-topic.ts";
import {
  blockForOwner,
  closeTask,
  enterPhase,
  findTask,
  liveTasks,
  moveTask,
  noteOnTask,
  tasksOf,
} from "../../task/store.ts";
import { isAwaited, isOffSlate, isRequest, isUnbuilt, type Task, WORKER_ASKS } from "../../task/task.ts";
import { taskFolder } from "../../task/task-folder.ts";
import { baseFor, baseOf, branchNameClash } from "../base.ts";
import { activityIn, coveredBy } from "../covered.ts";
import { type Assessed, type BuildJournal, buildJournal } from "../journals.ts";
import type { TaskOutcome } from "../outcome.ts";
import { adoptPulls } from "../reconcile/adopt.ts";
import { postReply } from "../reply.ts";
import { failed, unmoved } from "../task-run.ts";
import { withWrittenRecipe } from "../write-recipe.ts";
import { fix } from "./fix.ts";
import { workOn } from "./ladder.ts";
import { forgetBase, moveOnto, newerBase, onLivingBase } from "./move-base.ts";
import { planFor } from "./plan.ts";
import { publish } from "./publish.ts";
import { relatedText } from "./related.ts";
import { gateBefore, isMade, rivalOf, workerFor } from "./startable.ts";
import { scratchOf } from "./work.ts";

const CLOSED_MEANWHILE: TaskOutcome = { is: "closed-meanwhile" };

async function drop(harness: Harness, task: Task, by: "declined" | "obsolete", reason: string): Promise<TaskOutcome> {
  await closeTask(harness, task, by, reason, isOffSlate(task) || Boolean(task.vulnerability));
  return { is: by === "declined" ? by : "dropped", reason };
}

async function waitForOwner(harness: Harness, task: Task, reason: string): Promise<TaskOutcome> {
  await blockForOwner(harness, task, reason);
  return { is: "needs-owner", reason };
}

/** No forge hears of it, since it may be a way to attack the project. */
async function leaveToOwner(harness: Harness, task: Task, found: string): Promise<TaskOutcome> {
  const reason = WORKER_ASKS + found;
  await moveTask(harness, task, { type: "block", reason, finding: found }, reason);
  return { is: "needs-owner", reason: found };
}

/** What stands in a task's way. The owner's request, a red branch or a vulnerability waits for them, and any other is dropped. */
const hindered = (harness: Harness, task: Task, reason: string): Promise<TaskOutcome> =>
  isAwaited(task) || task.vulnerability ? waitForOwner(harness, task, reason) : drop(harness, task, "obsolete", reason);

/** What may pass by itself. A swept topic waits for a later slate, and holds nothing meanwhile. */
async function putOff(harness: Harness, task: Task, reason: string): Promise<TaskOutcome> {
  const shelves = !isOffSlate(task) && !task.fixer && task.failures.length === 0;
  const shelved = shelves && (await moveTask(harness, task, { type: "shelve" }, `Waits for a later slate: ${reason}`));
  return shelved ? { is: "shelved", reason } : hindered(harness, task, reason);
}

/** Lets the task's source look at its cause again. Gives the outcome if the task has ended. */
async function followCause(harness: Harness, repo: OrgRepo, task: Task): Promise<TaskOutcome | null> {
  const before = unmoved(harness, task);
  if (!before) return CLOSED_MEANWHILE;
  await (await rulesFor(before))?.follow(harness, repo, before);
  const closed = findTask(harness, task.id)?.closed;
  return closed ? { is: "dropped", reason: closed.reason } : null;
}

/** A step that was begun, or a working copy that will be adopted, keeps its base, unless a force push has `purged` that. */
async function startingPoint(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  begun: boolean,
): Promise<Revision | "purged" | null> {
  const head = await headOf(harness, repo, "fresh");
  if (!head || !task.base || !(begun || isRetry(task))) return head;
  // A change that is made has been paid for, and is moved before it is published.
  const keeps = isMade(harness, task)
    ? await resolveCommit(head.gitDir, task.base)
    : await isAncestor(head.gitDir, task.base, head.sha);
  return keeps ? { gitDir: head.gitDir, sha: task.base } : "purged";
}

async function offer(
  harness: Harness,
  repo: OrgRepo,
  task: Task,
  journal: BuildJournal,
  proved: Assessed,
): Promise<TaskOutcome> {
  const ended = await followCause(harness, repo, task);
  if (ended) return ended;
  const now = harness.clock.now();
  const twin = tasksOf(harness, repo.id).find(
    (other) => stillRefused(other, now) && sameChange(other.pull?.fingerprint ?? [], proved.fingerprint),
  );
  // Two updates share most of their lines, and a branch can break twice in the same way.
  if (twin && !isOffSlate(task))
    return drop(harness, task, "declined", `It came out as the same change as task ${twin.id}, which was closed.`);
  const made = await onLivingBase(harness, repo, task, journal, proved);
  if (!made) {
    await forgetBase(harness, task);
    return { is: "starts-again", why: `${repo.defaultBranch} has changed so that it no longer fits` };
  }
  await enterPhase(harness, task, "publishing");
  try {
    // In turn, since two changes with one title would both take its branch to be free.
    const open = (): Promise<string> => publish(harness, repo, task, journal, made.proved, made.base);
    const url = await harness.inTurn(`publish ${repo.id}`, open);
    // The pull request is open whatever comes of this, and `reconcile` makes up for it.
    await followCause(harness, repo, findTask(harness, task.id) ?? task).catch(() => null);
    return { is: "opened", url };
  } catch (error) {
    const main = await newerBase(harness, repo, error, made.base);
    if (main) {
      journal.keep("moved", await moveOnto(harness, repo, task, made, main));
      return offer(harness, repo, task, journal, proved);
    }
    if (!(error instanceof Problem && error.code === "forge-refused")) throw error;
    // No worker can mend the forge's rules, so the ladder would only spend.
    const reason = `It could not be published: ${error.message} ${error.remedy}`;
    journal.keep("withheld", true);
    await moveTask(harness, task, { type: "withhold", reason }, reason);
    return { is: "needs-owner", reason };
  }
}

/** Once an attempt has ended, only a working copy that the next will adopt is worth its room on the disk. */
export async function clearUp(harness: Harness, before: Task): Promise<void> {
  const task = findTask(harness, before.id);
  if (!task || task.step === before.step) return;
  const adopts = isUnbuilt(task) && isRetry(task);
  if (!adopts) await removeCopy(harness.settings.CACHE_DIR, taskFolder(harness, task.id, "work"));
  await removeFolder(adopts ? scratchOf(harness, task) : taskFolder(harness, task.id));
}

/** One attempt at a ready task: a fixer or a worker, the guards, the proof, and a pull request. */
export async function buildTask(harness: Harness, ready: Task): Promise<TaskOutcome> {
  const journal = buildJournal(harness, ready);
  const begun = journal.recall("begun") === true;
  obeyPause(harness);
  const made = isMade(harness, ready);
  const shut = gateBefore(harness, ready);
  if (shut) throw shut;
  if (!ready.fixer && !made) await passGate(harness, workerFor(harness, ready));

  const org = await allRepos(harness);
  await rememberOrg(harness, org);
  const repo = org.find(({ id, settings }) => id === ready.repoId && !settings.skip);
  if (isMissing(harness, ready.repoId)) return { is: "repo-missing" };
  if (!repo) return drop(harness, ready, "obsolete", `${ready.repo} is gone, or skipped.`);
  // The state may be older than the forge, as after a restore.
  await harness.inTurn(`publish ${repo.id}`, () => adoptPulls(harness, repo, "fresh"));
  if (!unmoved(harness, ready)) return { is: "published-already" };
  if (ready.private && !repo.private && (ready.finding || !isRequest(ready)))
    return drop(harness, ready, "obsolete", `${repo.name} has become public since this was proposed.`);
  const ended = await followCause(harness, repo, ready);
  if (ended) return ended;
  const activity = made ? null : await activityIn(harness, repo);
  const covered = activity && coveredBy(ready, activity);
  const hindrance = covered && `It was not started, since ${covered}.`;
  if (hindrance && hindrance !== ready.overruled) return hindered(harness, ready, hindrance);
  const rival = !begun && ready.failures.length === 0 && rivalOf(ready, liveTasks(harness));
  if (rival && !isOffSlate(ready)) return putOff(harness, ready, `Task ${rival.id} has come to hold its paths.`);
  const at = await startingPoint(harness, repo, ready, begun);
  if (at === "purged") return buildTask(harness, await forgetBase(harness, ready));
  if (!at) return hindered(harness, ready, `${repo.name} is empty.`);
  const clash = await branchNameClash(at);
  if (clash) return putOff(harness, ready, `${repo.name} cannot take a pull request. ${clash}`);
  const rules = await rulesFor(ready);
  const improve = ready.fixer || rules?.keepsRecipe || begun ? undefined : withWrittenRecipe;
  const base = baseFor(ready, await baseOf(harness, repo, at, org, improve));
  if (!base.usable) return putOff(harness, ready, `${base.cause}. ${base.remedy}`);
  if (!begun) rules?.expectNeeded?.(harness, ready, base);

  const soul = workerFor(harness, ready, liveTasks(harness));
  await noteOnTask(harness, ready, { note: "renamed", repo: repo.name, private: repo.private });
  const start = { type: "start", base: at.sha, builder: ready.fixer ? null : soul.name } as const;
  const task = await moveTask(harness, ready, start, `Attempt ${ready.failures.length + 1} starts`);
  if (!task) return CLOSED_MEANWHILE;
  if (!begun) journal.keep("begun", true);
  harness.progress(`${repo.name}: building "${oneLine(task.title, 80)}"`);

  if (task.fixer) {
    await enterPhase(harness, task, "fixing");
    const fixed = await journal.once("fix", () => fix(harness, task, base));
    return "dropped" in fixed
      ? drop(harness, task, fixed.dropped, fixed.reason)
      : offer(harness, repo, task, journal, fixed);
  }
  const plan = await planFor(harness, { task, base, journal });
  if (!unmoved(harness, task)) return CLOSED_MEANWHILE;
  const related = activity ? relatedText(task, activity, liveTasks(harness)) : "";
  const worked = await workOn(harness, { task, base, soul, journal, related }, plan);
  if (worked.outcome === "failed") return failed(harness, task, worked.cause, worked.remains);
  if (worked.outcome === "proved") {
    const series = seriesWith(task, stepsAfter(task, plan, worked.result));
    if (series || task.series) await noteOnTask(harness, task, { note: "steps-planned", series });
    return offer(harness, repo, { ...task, series }, journal, worked);
  }
  const reason = worked.result.summary || "The worker gave no reason.";
  if (rules?.leftToOwner) return waitForOwner(harness, task, rules.leftToOwner(repo, reason));
  if (worked.result.forOwner) return leaveToOwner(harness, task, reason);
  const askedOn = task.source === "issue" ? task.issue : rules?.askedOn?.(task);
  if (askedOn)
    await postReply(harness, repo, askedOn, `${task.id}-declined`, await fitForPublic(harness, repo, at, reason));
  return drop(harness, task, "declined", reason);
}
