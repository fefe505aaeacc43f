import { git, pathsBetween, resolveCommit } from "../../../base/git/git.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { namesOf } from "../../cycle/reconcile/ci.ts";
import type { CiCheck } from "../../forges/forge.ts";
import { headOf } from "../../org/org.ts";
import { isIgnored } from "../../task/ci.ts";
import { findTask } from "../../task/store.ts";
import { isFinished } from "../../task/task.ts";
import { checksOn, isGreen } from "../ci-watch.ts";
import { endBreakage, isActive, type Look, takeRed } from "./breakage.ts";
import type { Standing } from "./memory.ts";

/** Each commit costs a few requests. */
const MAX_BACK = 20;
const MAX_CHECKS_KEPT = 300;

/** CI as it stands on a commit. */
interface Reading {
  sha: string;
  checks: CiCheck[];
}

/** Only now is anything fetched, so a branch that stays green costs no mirror. Null if a force push has taken it away. */
async function inMirror({ harness, repo }: Look, sha: string): Promise<Revision | null> {
  for (const how of ["if-moved", "fresh"] as const) {
    const head = await headOf(harness, repo, how);
    if (head && (await resolveCommit(head.gitDir, sha))) return { gitDir: head.gitDir, sha };
  }
  return null;
}

export const readCi = async ({ harness, repo }: Look, sha: string): Promise<Reading> => ({
  sha,
  checks: (await checksOn(harness, repo, sha)).filter(({ aside }) => !aside),
});

/** The nearest commit before `sha`, and after `stop`, whose checks are as wanted. */
async function earlier(
  look: Look,
  sha: string,
  wanted: (checks: readonly CiCheck[]) => boolean,
  stop?: string,
): Promise<Reading | null> {
  const at = await inMirror(look, sha);
  const args = ["rev-list", "--first-parent", "--ignore-missing", "--skip=1", `-${MAX_BACK}`, sha];
  const commits = at ? await git(at.gitDir, [...args, ...(stop ? [`^${stop}`] : []), "--"]) : "";
  for (const commit of commits.split("\n").filter(Boolean)) {
    const reading = await readCi(look, commit);
    if (wanted(reading.checks)) return reading;
  }
  return null;
}

/** Where no CI has run on the head, as after a change to the docs, the last that did run still stands. */
export async function latestCi(look: Look, own: Reading): Promise<Reading> {
  const before =
    own.checks.length === 0 && look.branch.hasCi && (await earlier(look, own.sha, (all) => all.length > 0));
  const latest = before || own;
  look.branch.hasCi = latest.checks.length > 0;
  return latest;
}

const passes = (checks: readonly CiCheck[], names: readonly string[]): boolean =>
  names.every((name) => isGreen(checks.filter((check) => check.name === name)));

/** The commit that ended a breakage, if one has. A check that has not run again is not mended. */
async function endOf(look: Look, standing: Standing, { sha, checks }: Reading): Promise<string | undefined> {
  // Beside green CI, a red recipe is the recipe's fault.
  if (standing.by === "recipe") return isGreen(checks) ? sha : undefined;
  const names = standing.checks.filter((name) => !isIgnored(name, look.repo.settings.ignore_checks));
  if (passes(checks, names)) return sha;
  if (sha === standing.head || !standing.head) return undefined;
  const task = findTask(look.harness, standing.task);
  // With no task to drop, nothing hangs on it until the check runs again, which may be at night.
  if ((!task || isFinished(task)) && !checks.some(({ name }) => names.includes(name))) return undefined;
  if (isGreen(checks)) {
    // The check itself may be gone, or have another name.
    const last = await inMirror(look, standing.head);
    const changed = last && (await inMirror(look, sha)) ? await pathsBetween(last.gitDir, last.sha, sha) : [];
    if (changed.some((path) => path.startsWith(".github/workflows/"))) return sha;
  }
  // It may have been green for a while between two looks.
  return (await earlier(look, sha, (all) => passes(all, names), standing.head))?.sha;
}

export async function judgeCi(look: Look, reading: Reading): Promise<void> {
  const { harness, repo, branch } = look;
  const { sha, checks } = reading;
  const passed = namesOf(checks, "passed").filter((name) => passes(checks, [name]));
  for (const standing of branch.standing) {
    const end = await endOf(look, standing, reading);
    if (end) await endBreakage(look, standing, end);
    // A check that stays red must not hide the next fault of one that has recovered.
    else if (standing.by === "ci" && !isActive(findTask(harness, standing.task)))
      standing.checks = standing.checks.filter((name) => !passed.includes(name));
  }
  const passedOn = new Map(branch.passedOn.filter(([name]) => !passed.includes(name)));
  for (const name of passed.sort()) passedOn.set(name, sha);
  branch.passedOn = [...passedOn].slice(-MAX_CHECKS_KEPT);
  const failed = checks.filter(({ state }) => state === "failed");
  const at = failed.length > 0 && (await inMirror(look, sha));
  if (!at) return;
  const failures = [...new Map(failed.map((check) => [check.name, check])).values()].map((check) => ({
    name: check.name,
    output: () => harness.forge.ciLog(repo, check),
  }));
  async function lastGreen(names: readonly string[]): Promise<string | null> {
    const wasGreen = (all: readonly CiCheck[]): boolean =>
      names.some((name) => passes(all, [name])) && !namesOf(all, "failed").some((name) => names.includes(name));
    const seen = names.map((name) => passedOn.get(name));
    if (seen.every((commit) => commit === sha)) return sha;
    return (await earlier(look, sha, wasGreen))?.sha ?? seen.find((commit) => commit && commit !== sha) ?? null;
  }
  await takeRed(look, { by: "ci", at, failures, lastGreen });
}
