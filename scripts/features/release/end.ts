import { removeFolder } from "../../base/files/folders.ts";
import { resolveCommit } from "../../base/git/git.ts";
import { dropJournal } from "../../base/state/journal.ts";
import { postReply } from "../../core/cycle/reply.ts";
import type { Harness } from "../../core/harness/harness.ts";
import { endAlerts } from "../../core/schedule/alerts.ts";
import { liveTasks, moveTask } from "../../core/task/store.ts";
import { frozenIn } from "./forge-text.ts";
import { journalName } from "./journal.ts";
import { unshipped } from "./lost-records.ts";
import type { Ending } from "./next.ts";
import { isFrozen, mergesOf, whyDropping } from "./release.ts";
import { isReleaseBranch, releaseBranch } from "./rules.ts";
import { inMirror, type LineRun, logRelease, record, releaseOf, trialRepoOf } from "./run.ts";
import { deleteLine, lineOf } from "./store.ts";

/** `key` keeps the comment from being posted twice. */
export async function closeWithComment(
  { harness, repo }: LineRun,
  number: number,
  key: string,
  text: string,
): Promise<void> {
  await postReply(harness, repo, number, key, text);
  await harness.forge.closePull(repo, number);
}

/** Closes every release pull request, those of a lost state folder too. One that a person has pushed to is theirs. */
export async function closeReleasePulls(run: LineRun): Promise<void> {
  const { harness, repo } = run;
  for (const { author, branch, body, head, number } of await harness.forge.openPulls(repo)) {
    if (author.is !== "heartbeat" || !isReleaseBranch(branch) || frozenIn(body) !== head) continue;
    const text = "This candidate is out of date. What it held is offered again once it has passed QA again.";
    await closeWithComment(run, number, `dropped-${head}`, text);
    await harness.forge.deleteBranch(repo, branch, head);
  }
}

/** Deletes the candidate's branch, unless someone has pushed to it since it was frozen. */
export async function deleteCandidate(run: LineRun): Promise<void> {
  const release = releaseOf(run);
  const branch = releaseBranch(release.name);
  const tip = isFrozen(release) ? release.sha : await resolveCommit(inMirror(run, "").gitDir, `refs/heads/${branch}`);
  if (tip) await run.harness.forge.deleteBranch(run.repo, branch, tip);
}

/** Takes a candidate off the forge. From here on it can only be dropped, unless the owner's merge came first. */
export async function withdraw(run: LineRun, why: string): Promise<void> {
  await record(run, { type: "withdrawn", why });
  await closeReleasePulls(run);
}

async function clearAway(harness: Harness, repoId: string, why: string): Promise<void> {
  for (const task of liveTasks(harness))
    if (task.repoId === repoId && task.merged === "release")
      await moveTask(harness, task, { type: "leave-release" }, why);
  await removeFolder(trialRepoOf(harness, repoId));
}

/** Ends the candidate, if there is one. Members that are not on the default branch are reviewed work again. */
export async function endRelease(run: LineRun, ending: Ending): Promise<void> {
  const { harness, repo } = run;
  const { how } = ending;
  const { release } = lineOf(harness, repo);
  const text = harness.secrets.mask(ending.text);
  if (release && (how === "stopped" || how === "dropped")) {
    if (!whyDropping(release)) await withdraw(run, text);
    if (how === "dropped") logRelease(run, "release-dropped", `release ${release.name} is dropped, since ${text}`);
  }
  if (release && mergesOf(release).length > 0 && how !== "failed") await deleteCandidate(run);
  if (release?.is === "live" && how === "shipped")
    for (const { name, sha } of await unshipped(inMirror(run, release.landedAs)))
      if (name !== release.name) await harness.forge.deleteBranch(repo, releaseBranch(name), sha);
  await clearAway(harness, repo.id, `Its release has ended: ${text.split("\n")[0]}`);
  if (!release) return;
  await record(run, { type: "ended", ...ending, text });
  dropJournal(harness, journalName(repo.id));
}

/** Forgets the line of a repository that is gone. */
export async function forgetLine(harness: Harness, repoId: string): Promise<void> {
  await clearAway(harness, repoId, "Its repository is gone");
  dropJournal(harness, journalName(repoId));
  await endAlerts(harness, ({ code, subject }) => /^(release|deploy|rollback)-/.test(code) && subject === repoId);
  await deleteLine(harness, repoId);
}
