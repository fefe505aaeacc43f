import { type FileDiff, mergeBase, readDiff } from "../../../base/git/diff.ts";
import { resolveCommit } from "../../../base/git/git.ts";
import { type Revision, readFileAt } from "../../../base/git/revision.ts";
import { code, oneLine, paragraphs, pathsText, shortSha } from "../../../base/text/text.ts";
import { scratchOf } from "../../cycle/build/work.ts";
import { carryOver } from "../../cycle/rework/carry-over.ts";
import { isLockfile } from "../../ecosystems/index.ts";
import { isRequest } from "../../task/task.ts";
import type { TaskRules } from "../source.ts";
import { announce, followBot } from "./follow.ts";

/** A line added after it gives a line of JSON a comma. */
const bare = (line: string): string => line.trim().replace(/,$/, "");

/** What a change lacks of the bot's. Where a manifest names the version, its lockfile may be generated afresh. */
export async function lostFrom(
  theirs: readonly FileDiff[],
  textOf: (path: string) => Promise<string | null>,
  changed: readonly string[],
): Promise<string | null> {
  const hasManifest = theirs.some(({ path }) => !isLockfile(path));
  for (const { path, added } of theirs) {
    const held = new Set((await textOf(path))?.split("\n").map(bare));
    const lost = added.map(bare).find((line) => line && !held.has(line));
    if (lost && !(hasManifest && isLockfile(path) && changed.includes(path)))
      return `${code(path)} lacks ${code(oneLine(lost, 120))}`;
  }
  return null;
}

async function diffOf(main: Revision, sha: string): Promise<FileDiff[] | null> {
  const head = { gitDir: main.gitDir, sha };
  return (await resolveCommit(main.gitDir, sha)) ? readDiff(head, await mergeBase(head, main.sha)) : null;
}

export const rules: TaskRules = {
  async follow(harness, repo, task) {
    const pull = (await harness.forge.updatePulls(repo)).find(({ number }) => number === task.update?.number);
    return task.pull ? pull && announce(harness, repo, task) : followBot(harness, repo, task, pull);
  },

  async startFrom(harness, task, base) {
    if (!task.update) return null;
    const { sha, conflicts, staleLockfiles } = await carryOver(harness, task, base, task.update.head, null);
    const text = paragraphs(
      `The working copy holds the bot's update as one commit, which \`git diff ${shortSha(base.project.revision.sha)}\` shows.`,
      conflicts.length > 0 && `Moving it to the default branch left conflicts to resolve, in ${pathsText(conflicts)}.`,
      staleLockfiles.length > 0 &&
        `Generate ${pathsText(staleLockfiles)} again with its own tool, with the update in it: it is now the default branch's.`,
    );
    return { revision: { gitDir: scratchOf(harness, task), sha }, text };
  },

  async refusal(task, base, revision, files) {
    // Once it is published, the owner may ask for another version, and the bot's branch may be gone.
    if (!task.update || task.pull) return null;
    const theirs = await diffOf(base.project.revision, task.update.head);
    if (!theirs) return "the bot's update cannot be read, so nothing shows that the change holds it";
    const changed = files.map(({ path }) => path);
    const lost = await lostFrom(theirs, (path) => readFileAt(revision, path), changed);
    if (lost) return `the change has to hold the bot's update, and ${lost}`;
    const addsNothing = !isRequest(task) && Bun.deepEquals(files, theirs);
    return addsNothing ? "the change is the bot's update and nothing else, which is red in CI" : null;
  },

  askedOn: ({ source, update }) => (source === "command" ? update?.number : undefined),
};
