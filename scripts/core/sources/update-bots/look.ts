import { oneLine, visibleText } from "../../../base/text/text.ts";
import type { UpdatePull } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import { unfinishedIn } from "../../task/store.ts";
import { checksOn, mayLook, watched } from "../ci-watch.ts";
import type { Search } from "../source.ts";
import { hasSeat, takeRedUpdate } from "./choose.ts";
import { takeFixCommand } from "./commands.ts";
import { announce, followBot } from "./follow.ts";
import { type Known, keepUpdates, knownUpdates } from "./memory.ts";

/** CI is read for the newest of a repository, since each costs a few requests. Commands are read on all. */
const MAX_WATCHED = 30;

async function lookAtRepo(harness: Harness, repo: OrgRepo, thorough: boolean): Promise<string[]> {
  const known = knownUpdates(harness, repo.id);
  // A new pull request moves the stamp, and a comment on one does not.
  if (known.stamp === repo.stamp && Object.keys(known.pulls).length === 0) return [];
  const open = await harness.forge.updatePulls(repo);
  const lines: string[] = [];
  const say = ({ number, title }: Pick<UpdatePull, "number" | "title">, text: string | null): unknown =>
    text && lines.push(`${repo.name}#${number} "${oneLine(visibleText(title), 80)}": ${text}`);

  const pulls: Known["pulls"] = {};
  for (const [at, pull] of open.entries()) {
    const last = known.pulls[pull.number];
    if (last?.stamp !== pull.stamp) say(pull, await takeFixCommand(harness, repo, pull));
    const isKnown = last?.head === pull.head && last.settled && !thorough;
    const checks = isKnown || at < open.length - MAX_WATCHED ? [] : await checksOn(harness, repo, pull.head);
    const waits = checks.some(({ state }) => state === "failed");
    pulls[pull.number] = {
      ...(isKnown ? last : { ...watched(harness, last, pull.head, checks), waits }),
      stamp: pull.stamp,
    };
  }

  for (const task of unfinishedIn(harness, repo.id)) {
    if (!task.update) continue;
    const { number } = task.update;
    const pull = open.find((each) => each.number === number);
    const isNews = !pull || thorough || !Bun.deepEquals(pulls[number], known.pulls[number]);
    if (task.pull && pull) await announce(harness, repo, task);
    const dropped = !task.pull && isNews && (await followBot(harness, repo, task, pull));
    if (dropped) say({ number, title: task.title }, `dropped. ${dropped}`);
  }

  for (const pull of open) {
    const seen = pulls[pull.number];
    if (!seen?.waits || !hasSeat(harness, repo)) continue;
    const task = await takeRedUpdate(harness, repo, pull);
    seen.waits = false;
    say(pull, task && `is red, and task ${task.id} is to replace it`);
  }
  await keepUpdates(harness, repo.id, { stamp: repo.stamp, pulls });
  return lines;
}

export const lookAtUpdates = async (harness: Harness, { eachRepo, thorough }: Search): Promise<string[]> =>
  harness.forge.hasCi && mayLook(harness) ? eachRepo((repo) => lookAtRepo(harness, repo, thorough)) : [];
