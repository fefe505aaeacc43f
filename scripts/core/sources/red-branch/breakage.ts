// The life of one breakage, whether CI or the recipe shows it.

import type { Revision } from "../../../base/git/revision.ts";
import { logEvent } from "../../../base/state/events.ts";
import { shortSha } from "../../../base/text/text.ts";
import { buildJournal } from "../../cycle/journals.ts";
import { currentPull } from "../../cycle/reconcile/follow-pull.ts";
import { postReply } from "../../cycle/reply.ts";
import { marker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";
import { type OrgRepo, topicIn } from "../../org/org.ts";
import { checkNames } from "../../task/ci.ts";
import { closeTask, createTask, findTask, idFor, noteOnTask, tasksOf } from "../../task/store.ts";
import { type Breakage, hasOpenPull, isFinished, isUnbuilt, placeOf, type Task } from "../../task/task.ts";
import { briefOf, type Failure } from "./brief.ts";
import type { Branch, Standing } from "./memory.ts";

/** One look at a default branch. It changes `branch` in place, and adds to `lines`. */
export interface Look {
  harness: Harness;
  repo: OrgRepo;
  branch: Branch;
  lines: string[];
}

/** What is red on one commit. */
export interface Red extends Pick<Breakage, "by"> {
  at: Revision;
  failures: Failure[];
  lastGreen(names: readonly string[]): Promise<string | null>;
}

export const isActive = (task: Task | null): boolean =>
  task !== null && !isFinished(task) && task.blocked?.kind !== "human";

/** False if its pull request is just being opened or has just changed, so that nothing was done. */
async function dropTask({ harness, repo, lines }: Look, task: Task, reason: string): Promise<boolean> {
  if (!task.pull && !task.blocked && buildJournal(harness, task).recall("branch")) return false;
  if (hasOpenPull(task)) {
    // What a person has pushed to or reopened is theirs to close, and what a release holds stays there.
    if (task.pull.handedOver || task.pull.reopened || task.merged) return true;
    if (!(await currentPull(harness, repo, task))) return false;
    const text = `Closing this. ${reason}`;
    await postReply(harness, repo, task.pull.number, `${task.id}-mended`, text, marker("obsolete", reason));
    await harness.forge.closePull(repo, task.pull.number);
  }
  await closeTask(harness, task, "obsolete", reason, Boolean(task.pull || task.blocked));
  lines.push(`${placeOf(task)} "${task.title}": dropped. ${reason}`);
  return true;
}

/** Ends a breakage, and its task unless that is what mended it. */
export async function endBreakage(look: Look, standing: Standing, sha: string): Promise<void> {
  const task = findTask(look.harness, standing.task);
  const reason = `${checkNames(standing.checks)} no longer fails on ${look.repo.defaultBranch}, as of ${shortSha(sha)}.`;
  if (!task || isFinished(task) || (await dropTask(look, task, reason)))
    look.branch.standing = look.branch.standing.filter((each) => each !== standing);
  else look.branch.stamp = undefined;
}

function whyOf({ repo }: Look, { by, at, failures }: Red, green: string | null): Promise<string> {
  return briefOf(
    `on ${repo.defaultBranch}, ${by === "ci" ? "in CI" : "in two runs of its checks"}`,
    at,
    green,
    failures,
  );
}

/** A check's name without its place in a matrix, as in `test (ubuntu, 22)`. */
const jobOf = (name: string): string => name.replace(/ \(.*\)/, "");

const lastMendIn = ({ harness, repo }: Look): Task | undefined =>
  tasksOf(harness, repo.id)
    .filter(({ breakage }) => breakage)
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt))[0];

/** The id follows from the last green commit, so a breakage is known again after the state is lost. */
async function openBreakage(look: Look, red: Red): Promise<void> {
  const { harness, repo, branch, lines } = look;
  const breakage = { by: red.by, checks: red.failures.map(({ name }) => name) };
  const green = await red.lastGreen(breakage.checks);
  const idIn = (round: number): string => idFor("red-branch", repo.id, green ?? "", round);
  const isAnother = (task: Task | null): boolean =>
    task?.closed?.by === "obsolete" || task?.breakage?.checks.every((name) => !breakage.checks.includes(name)) === true;
  let round = 0;
  for (; isAnother(findTask(harness, idIn(round))); round++) {
    // The first job of a matrix to fail cancels the rest, so one breakage shows in another job each time.
    const same = branch.standing.find(({ task }) => task === idIn(round));
    if (same && breakage.checks.every((name) => same.checks.map(jobOf).includes(jobOf(name))))
      return carryOn(look, same, red, breakage.checks);
  }
  // With no green commit in sight, nothing shows that the breakage of the last closed task has ever ended.
  const last = green ? undefined : lastMendIn(look);
  const id = last?.closed && !isAnother(last) ? last.id : idIn(round);
  if (!findTask(harness, id)) {
    const title = `Make ${repo.defaultBranch} green again`;
    const topic = { ...topicIn(repo), title, why: await whyOf(look, red, green), paths: [], breakage };
    const text = `${repo.defaultBranch} is red: ${checkNames(breakage.checks)}`;
    await createTask(
      harness,
      { ...topic, id, size: "medium", kind: "bug", source: "red-branch", stage: "ready" },
      text,
    );
    lines.push(`${repo.name}: ${text}. Task ${id} is to mend it`);
  }
  branch.standing.push({ ...breakage, task: id, head: red.at.sha });
}

/** A breakage that goes on: an unbuilt task gets the latest facts, and the owner hears of a merge that did not help. */
async function carryOn(look: Look, standing: Standing, red: Red, joined: readonly string[]): Promise<void> {
  const { harness, repo } = look;
  const isNews = standing.head !== red.at.sha || joined.length > 0;
  Object.assign(standing, { head: red.at.sha, checks: [...standing.checks, ...joined] });
  const failures = red.failures.filter(({ name }) => standing.checks.includes(name));
  const checks = failures.map(({ name }) => name);
  const task = findTask(harness, standing.task);
  if (task && isNews && task.stage === "ready" && isUnbuilt(task)) {
    const why = await whyOf(look, { ...red, failures }, await red.lastGreen(checks));
    await noteOnTask(harness, task, { note: "restated", topic: { why, breakage: { by: red.by, checks } } });
  }
  if (task?.shippedAt && isNews && !standing.told) {
    const text = `${repo.name}: ${checkNames(checks)} still fails on ${repo.defaultBranch}, though ${placeOf(task)} was merged to mend it. No other task is started for it, unless you add one.`;
    logEvent(harness, { type: "ask", text, repo: repo.name, url: task.pull.url, news: true });
    standing.told = true;
  }
}

/** The red checks that no standing breakage accounts for. */
export const unexplained = ({ standing }: Branch, by: Red["by"], failures: readonly Failure[]): Failure[] =>
  failures.filter(({ name }) => !standing.some((each) => each.by === by && each.checks.includes(name)));

/**
 * A check that turns red beside others joins their breakage, while that has a task at work or is of the same commit.
 * Otherwise it is a new one, so that a check which nobody mends hides no later fault.
 */
export async function takeRed(look: Look, red: Red): Promise<void> {
  const { harness, branch } = look;
  const fresh = unexplained(branch, red.by, red.failures);
  const host = branch.standing.find(({ task, head }) => head === red.at.sha || isActive(findTask(harness, task)));
  for (const standing of branch.standing.filter(({ by }) => by === red.by)) {
    const joined = standing === host ? fresh.map(({ name }) => name) : [];
    if (joined.length > 0 || red.failures.some(({ name }) => standing.checks.includes(name)))
      await carryOn(look, standing, red, joined);
  }
  if (fresh.length > 0 && !host) await openBreakage(look, { ...red, failures: fresh });
}
