import { removeFolder } from "../../../base/files/folders.ts";
import { mergeBase, readDiff, treeOf } from "../../../base/git/diff.ts";
import { isAncestor } from "../../../base/git/git.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { logEvent } from "../../../base/state/events.ts";
import { dropJournal } from "../../../base/state/journal.ts";
import { oneLine, paragraphs } from "../../../base/text/text.ts";
import type { Published } from "../../forges/forge.ts";
import { marker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";
import { allRepos, headOf, rememberOrg } from "../../org/org.ts";
import { fitForPublic } from "../../org/privacy.ts";
import { samePatch } from "../../proof/guards.ts";
import { obeyPause } from "../../schedule/holds.ts";
import type { Move } from "../../task/events.ts";
import { closeTask, enterPhase, moveTask, noteOnTask } from "../../task/store.ts";
import { hasOpenPull, hasPull, type OpenTask, placeOf, type Task } from "../../task/task.ts";
import { taskFolder } from "../../task/task-folder.ts";
import { bylineOf } from "../../views/text/byline.ts";
import { baseFor, baseOf } from "../base.ts";
import { revisedText } from "../build/describe.ts";
import { moveOnto, newerBase } from "../build/move-base.ts";
import { pushChange } from "../build/publish.ts";
import { scratchOf } from "../build/work.ts";
import { type Revised, reworkJournal } from "../journals.ts";
import type { TaskOutcome } from "../outcome.ts";
import { readCi } from "../reconcile/ci.ts";
import { currentPull } from "../reconcile/follow-pull.ts";
import { lostBase } from "../reconcile/lost-base.ts";
import { handOver, pushersOf } from "../reconcile/pushers.ts";
import { postReply } from "../reply.ts";
import { failed } from "../task-run.ts";
import { excuseCi, redChecksOf } from "./excuse-ci.ts";
import { type Revising, revise } from "./revise.ts";

type Push = Extract<Revised, { outcome: "push" }>;

const MOVED_ON: TaskOutcome = { is: "not-reworked" };

async function reply(harness: Harness, { repo, task, pull, base }: Revising, text: string, marked = ""): Promise<void> {
  if (!text.trim()) return;
  const key = `${task.id}-${task.step}-${Bun.hash(JSON.stringify([pull.head, task.pull.feedback, task.pull.seen.remarks]))}`;
  const said = await fitForPublic(harness, repo, base.project.revision, text);
  await postReply(harness, repo, pull.number, key, said, marked);
  if (!harness.forge.notifies && task.pull.feedback.some(({ from }) => from === "owner"))
    logEvent(harness, { type: "answered", text, repo: task.repo, task: task.id, news: true });
}

/** `feedback` is what stays for another round, should the owner ask for one. */
async function leftToOwner(
  harness: Harness,
  task: OpenTask,
  reason: string,
  feedback = task.pull.feedback,
): Promise<TaskOutcome> {
  // The mail lists no task that was handed over.
  const text = `${placeOf(task)}: ${oneLine(reason, 1500)} (\`heartbeat task show ${task.id}\`)`;
  if (task.pull.handedOver) logEvent(harness, { type: "ask", text, repo: task.repo, url: task.pull.url, news: true });
  await moveTask(
    harness,
    task,
    { type: "block", reason, feedback: task.pull.handedOver ? [] : feedback },
    reason,
    true,
  );
  return { is: "needs-owner", reason };
}

/** A verdict carries over to the same tree, and through a script's rebase that altered only changelogs and lockfiles. */
async function verdictStands(harness: Harness, { repo, task, pull, base }: Revising, revised: Push): Promise<boolean> {
  if (task.pull.review?.verdict !== "merge" || task.pull.review.head !== pull.head) return false;
  const [gitDir, main] = [scratchOf(harness, task), base.project.revision];
  const [old, revision] = [
    { gitDir: main.gitDir, sha: pull.head },
    { gitDir, sha: revised.proved.sha },
  ];
  const lost = await lostBase(harness, repo, task, pull, main);
  if (!lost && (await treeOf(old)) === (await treeOf(revision))) return true;
  if (!revised.onlyRebased && !revised.sameFiles) return false;
  const before = await readDiff(old, lost ?? (await mergeBase(old, main.sha)));
  const after = await readDiff(revision, main.sha);
  return before !== null && after !== null && samePatch(before, after);
}

/** Carries on from a newer base: with the revision that was made if scripts can move it there, and otherwise afresh. */
async function reworkOn(
  harness: Harness,
  { repo, task, base }: Revising,
  revised: Push,
  main: Revision,
): Promise<TaskOutcome> {
  const moved = await moveOnto(harness, repo, task, { proved: revised.proved, base: base.project.revision.sha }, main);
  dropJournal(harness, task.id);
  if (!moved)
    return {
      is: "starts-again",
      why: `${repo.defaultBranch} has changed so that its revision no longer fits`,
      rework: true,
    };
  const journal = reworkJournal(harness, task);
  journal.keep("base", main.sha);
  journal.keep("revised", { ...revised, proved: moved.proved });
  return reworkTask(harness, task);
}

async function push(harness: Harness, revising: Revising, revised: Push): Promise<TaskOutcome> {
  const { repo, task, pull, base, journal } = revising;
  const { proved, builder } = revised;
  const { change, fingerprint } = proved;
  const from = base.project.revision.sha;
  const main = await headOf(harness, repo, "fresh");
  if (!main || !(await isAncestor(main.gitDir, from, main.sha))) {
    dropJournal(harness, task.id);
    return { is: "starts-again", why: `${repo.defaultBranch} was rewritten meanwhile`, rework: true };
  }
  // After a force push, the forge lists what was purged among the pull request's commits.
  const lost = await lostBase(harness, repo, task, pull, main);
  const commits = await harness.forge.pullCommits(repo, pull.number);
  if ((await pushersOf(harness, repo, commits.slice(commits.findIndex(({ sha }) => sha === lost) + 1))).others) {
    await handOver(harness, task);
    return MOVED_ON;
  }
  await enterPhase(harness, task, "publishing");
  const stands = await journal.once("stands", () => verdictStands(harness, revising, revised));
  await noteOnTask(harness, task, {
    note: "pushing",
    tree: await treeOf({ gitDir: scratchOf(harness, task), sha: proved.sha }),
  });
  const to = { base: from, branch: pull.branch, expected: pull.head, mayStack: !lost };
  let published: Published;
  try {
    published = await pushChange(harness, repo, task, proved, to);
  } catch (error) {
    const newer = await newerBase(harness, repo, error, from);
    if (!newer) throw error;
    return reworkOn(harness, revising, revised, newer);
  }
  if (published.outcome === "moved") {
    await noteOnTask(harness, task, { note: "pushing", tree: null });
    if (!(await currentPull(harness, repo, task))) return MOVED_ON;
    const reason = `Its revision could not be pushed: ${pull.branch} is checked out in your clone, or has just moved.`;
    return leftToOwner(harness, task, reason);
  }
  const { head } = published;
  await noteOnTask(harness, task, { note: "pushed", head });

  const { note, ...text } = revisedText(task, pull, proved, await bylineOf(harness));
  await harness.forge.editPull(repo, pull.number, text);
  await reply(
    harness,
    { ...revising, pull: { ...pull, head } },
    paragraphs(revised.reply, stands && "The patch is the same and was proved again, so the review stands.", note),
    stands ? marker("verdict", { head, verdict: "merge" }) : "",
  );
  const pushed = { proved: { change, fingerprint, base: from }, builder };
  const move: Move = stands ? { type: "settle", pushed } : { type: "revise", pushed, onlyProse: revised.onlyProse };
  const moved = await moveTask(harness, task, move, revised.reply);
  // No review follows to read it.
  if (moved && hasPull(moved) && stands) await readCi(harness, repo, moved);
  return { is: revised.onlyRebased ? "rebased" : "revised" };
}

/** Ends rework that pushed nothing. An earlier attempt may have pushed and then failed, and that head has no verdict. */
async function settle(harness: Harness, { task, pull }: Revising, text: string): Promise<void> {
  const isStale = task.pull.review && task.pull.review.head !== pull.head;
  await moveTask(harness, task, { type: isStale ? "revise" : "settle", pushed: null }, text);
}

/** Words settle what the owner asked, and red CI that has another cause. A verdict that is still there is theirs to judge. */
async function answer(harness: Harness, revising: Revising, words: string): Promise<TaskOutcome> {
  const { task } = revising;
  await reply(harness, revising, words);
  const excused = words.trim() !== "" && redChecksOf(task).length > 0;
  if (excused) await excuseCi(harness, revising.repo, task, words);
  const rest = task.pull.feedback.filter(({ from }) => from !== "owner" && !(excused && from === "ci"));
  const text = `Answered: ${words}`;
  if (rest.length === 0) await settle(harness, revising, text);
  // The conflict has not had its own turn yet, which may need no model.
  else if (rest.length < task.pull.feedback.length && rest.every(({ from }) => from === "conflict"))
    await moveTask(harness, task, { type: "send-back", feedback: rest, replaces: true }, text);
  else return leftToOwner(harness, task, `The worker made no change, and says: ${words || "nothing."}`, rest);
  return { is: "answered" };
}

async function closeAsObsolete(harness: Harness, revising: Revising, reason: string): Promise<TaskOutcome> {
  const { repo, task, pull } = revising;
  if (task.pull.reopened) return leftToOwner(harness, task, `It looks obsolete, but you reopened it. ${reason}`);
  await reply(harness, revising, `Closing this. ${reason}`, marker("obsolete", reason));
  await harness.forge.closePull(repo, pull.number);
  await closeTask(harness, task, "obsolete", reason);
  return { is: "obsolete", reason };
}

async function deliver(harness: Harness, revising: Revising, revised: Revised): Promise<TaskOutcome> {
  switch (revised.outcome) {
    case "failed":
      return failed(harness, revising.task, revised.reason, revised.remains);
    case "needs-owner":
      return leftToOwner(harness, revising.task, revised.reason);
    case "push":
      return push(harness, revising, revised);
    case "obsolete":
      return closeAsObsolete(harness, revising, revised.reason);
    case "moot":
      return settle(harness, revising, "The conflict is gone").then(() => ({ is: "conflict-gone" }));
    default:
      return answer(harness, revising, revised.reply);
  }
}

/** Deals with all of a task's feedback at once, on the same pull request, with a short reply. */
export async function reworkTask(harness: Harness, task: Task): Promise<TaskOutcome> {
  if (!hasOpenPull(task)) return MOVED_ON;
  obeyPause(harness);
  const org = await allRepos(harness);
  const repo = org.find(({ id, settings }) => id === task.repoId && !settings.skip);
  if (!org.some(({ id }) => id === task.repoId)) return rememberOrg(harness, org).then(() => ({ is: "repo-missing" }));
  const pull = repo && (await currentPull(harness, repo, task));
  const main = repo && (await headOf(harness, repo, "fresh"));
  if (!repo || !pull || !main) return MOVED_ON;
  if (!task.pull.handedOver && (pull.target ?? repo.defaultBranch) !== repo.defaultBranch)
    return leftToOwner(
      harness,
      task,
      `It now targets ${pull.target}, and heartbeat works only on ${repo.defaultBranch}.`,
    );

  // Work on a base that has been purged since would bring that back.
  const begunAt = reworkJournal(harness, task).recall("base");
  if (begunAt && !(await isAncestor(main.gitDir, begunAt, main.sha))) dropJournal(harness, task.id);
  const journal = reworkJournal(harness, task);
  const sha = await journal.once("base", async () => main.sha);
  const base = baseFor(task, await baseOf(harness, repo, { gitDir: main.gitDir, sha }, org));
  if (!base.usable) return leftToOwner(harness, task, `${base.cause}.`);
  harness.progress(`${repo.name}#${pull.number}: reworking`);
  const revised = await journal.once("revised", () => revise(harness, { repo, task, pull, base, journal }));

  const now = await currentPull(harness, repo, task);
  const step = now ? await deliver(harness, { repo, task, pull: now, base, journal }, revised) : MOVED_ON;
  await removeFolder(taskFolder(harness, task.id));
  return step;
}
