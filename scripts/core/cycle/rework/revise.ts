import { isProse } from "../../../base/files/paths.ts";
import { changedPaths, treeOf } from "../../../base/git/diff.ts";
import { isAncestor } from "../../../base/git/git.ts";
import { paragraphs, pathsText, quoted, shortSha } from "../../../base/text/text.ts";
import { promptFor } from "../../agents/prompt.ts";
import { WORK, type Work } from "../../agents/results.ts";
import { isTestData } from "../../ecosystems/test-files.ts";
import type { PullRequest } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import type { Base } from "../../proof/context.ts";
import { agentOf } from "../../sessions/gate.ts";
import { openSession, type SessionInput } from "../../sessions/session.ts";
import { builderOf, soulFor } from "../../sessions/souls.ts";
import { enterPhase } from "../../task/store.ts";
import { type OpenTask, WORKER_ASKS } from "../../task/task.ts";
import { proofFailure } from "../../views/text/proof-text.ts";
import { descriptionOf } from "../../views/text/pull-text.ts";
import { assess, type Claim } from "../build/assess.ts";
import { claimIn } from "../build/describe.ts";
import { fix } from "../build/fix.ts";
import { failuresText } from "../build/plan.ts";
import { experimentsIn, heldProbeText, proveWork, scratchOf } from "../build/work.ts";
import { layOutForWorker, openWorkerSession, workersCopy } from "../build/worker-session.ts";
import type { Carried, Revised, ReworkJournal } from "../journals.ts";
import { lostBase } from "../reconcile/lost-base.ts";
import { buildVariables, conversationText, experimentsText, taskVariables } from "../task-brief.ts";
import { besideFeedback } from "./beside-feedback.ts";
import { carryOver, isWhole } from "./carry-over.ts";

export interface Revising {
  repo: OrgRepo;
  task: OpenTask;
  pull: PullRequest;
  base: Base;
  journal: ReworkJournal;
}

const claimOf = ({ task, pull }: Revising): Claim => task.pull.change ?? claimIn(pull, task.paths);

/** It may be a way to attack the project, so it is no reply. */
const inPrivate = ({ summary, reply }: Work): Revised => ({
  outcome: "needs-owner",
  reason: WORKER_ASKS + paragraphs(summary, reply),
});

/** A conflict and nothing else is first tried without a model. Gives what to tell the worker if that was not enough. */
async function byScript(
  harness: Harness,
  revising: Revising,
  carried: Carried,
): Promise<Revised | { trouble: string }> {
  const { repo, task, base } = revising;
  if (task.fixer && !task.builder) {
    const fixed = await fix(harness, task, base);
    if ("dropped" in fixed) return { outcome: "obsolete", reason: fixed.reason };
    return {
      outcome: "push",
      proved: fixed,
      reply: `Ran the fixer again on the current ${repo.defaultBranch}.`,
      builder: null,
    };
  }
  if (!isWhole(carried)) return { trouble: "" };
  const revision = { gitDir: scratchOf(harness, task), sha: carried.sha };
  if ((await treeOf(revision)) === (await treeOf(base.project.revision)))
    return { outcome: "obsolete", reason: `${repo.defaultBranch} now holds this change.` };
  const assessment = await assess(harness, task, base, revision, claimOf(revising));
  if (assessment.refused !== null) return { trouble: `Once rebased, it is refused: ${assessment.refused}.` };
  if (assessment.change.proof.outcome === "failed")
    return { trouble: `Once rebased, it fails the proof. ${proofFailure(assessment.change.proof)}` };
  const reply = `Rebased on ${repo.defaultBranch}.`;
  return { outcome: "push", proved: assessment, reply, builder: task.builder, onlyRebased: true };
}

function stateText(
  { task, base }: Revising,
  { conflicts, staleLockfiles, dropped = [] }: Carried,
  trouble: string,
): string {
  if (task.pull.handedOver)
    return "A maintainer has pushed to this branch, so it is theirs and nothing that you change will be pushed. Answer in words, with `answered`.";
  return paragraphs(
    `The working copy holds the pull request as one commit on the current default branch, so \`git diff ${shortSha(base.project.revision.sha)}\` shows the whole change.`,
    conflicts.length > 0 &&
      `Moving it there left conflicts to resolve, so that both sides' intent survives, in ${pathsText(conflicts, 40)}. A file without markers was deleted on one side.`,
    staleLockfiles.length > 0 &&
      `Generate ${pathsText(staleLockfiles)} again with its own tool: it is now the default branch's.`,
    dropped.length > 0 &&
      `The default branch was rewritten, and the change to ${pathsText(dropped, 40)} touched what was taken out of it, so that part is undone. Make it again where it still applies, and bring nothing back that was removed.`,
    trouble,
    failuresText(task),
  );
}

async function byWorker(harness: Harness, revising: Revising, carried: Carried, trouble: string): Promise<Revised> {
  const { repo, task, pull, base, journal } = revising;
  const { settings, forge } = harness;
  const soul = builderOf(harness, task) ?? soulFor(harness, "worker", { task });
  if (agentOf(settings, soul) === "none")
    return { outcome: "needs-owner", reason: "It needs a worker, and there is no agent." };
  const before = claimOf(revising);
  const revision = task.pull.handedOver
    ? { gitDir: base.project.revision.gitDir, sha: pull.head }
    : { gitDir: scratchOf(harness, task), sha: carried.sha };
  const timeoutMs = settings.WORKER_TIMEOUT[task.size];
  const input = async (): Promise<SessionInput> => ({
    copy: workersCopy(task, base, revision),
    prompt: promptFor(settings, soul, "rework", {
      ...(await taskVariables(task, base.project.revision)),
      ...buildVariables(base, timeoutMs),
      PULL: paragraphs(
        quoted(`${pull.title}\n\n${descriptionOf(pull.body, before.summary)}`),
        experimentsText(before),
        heldProbeText(task),
      ),
      FEEDBACK: paragraphs(...task.pull.feedback.map(({ text }) => text)),
      CONVERSATION: conversationText(besideFeedback(await forge.conversation(repo, pull.number), task.pull)),
      STATE: stateText(revising, carried, trouble),
    }),
  });
  if (task.pull.handedOver) {
    await enterPhase(harness, task, "reworking");
    const answer = openSession(harness, journal, "answer", { soul, task, timeoutMs, result: WORK });
    const end = answer.ended ?? (await answer.run(await input()));
    if (!end.ok) return { outcome: "failed", reason: end.cause };
    const { status, reply, summary, forOwner } = end.result;
    if (forOwner && status !== "done") return inPrivate(end.result);
    const unpushed = status === "done" && "Nothing was pushed, since this branch has someone else's commits.";
    return { outcome: "answered", reply: paragraphs(reply || summary, unpushed) };
  }
  const assignment = { task, base, soul, journal };
  const session = await openWorkerSession(harness, assignment, "worker", { timeoutMs });
  if (!session.ended) await layOutForWorker(harness, task, workersCopy(task, base, revision));
  const end = session.ended ?? (await session.run(await input()));
  // Without a reply of its own, the summary is the reply, and the description stays.
  const worked = await proveWork(harness, assignment, end, (result) => ({
    title: (result.reply && result.title) || before.title,
    summary: (result.reply && result.summary) || before.summary,
    tests: [...new Set([...before.tests, ...result.tests])],
    completes: result.completes ?? before.completes,
    ...experimentsIn(result, before),
  }));
  if (worked.outcome === "failed") return { outcome: "failed", reason: worked.cause, remains: worked.remains };
  const reply = worked.result.reply || worked.result.summary;
  if (worked.outcome !== "proved")
    return worked.result.forOwner ? inPrivate(worked.result) : { outcome: worked.outcome, reply };
  const sameTree = (await treeOf({ gitDir: revision.gitDir, sha: worked.sha })) === (await treeOf(revision));
  const sameWords = (["title", "summary", "kind", "probe", "fault"] as const).every(
    (part) => worked.change[part] === before[part],
  );
  if (sameTree && sameWords && carried.conflicts.length === 0 && !carried.dropped?.length)
    return { outcome: "failed", reason: "the worker said that it was done, but changed nothing" };
  const edited = await changedPaths(revision, { gitDir: revision.gitDir, sha: worked.sha });
  return {
    outcome: "push",
    proved: worked,
    reply: reply || "Revised.",
    builder: soul.name,
    sameFiles: sameTree && isWhole(carried),
    onlyProse:
      task.pull.review?.head === pull.head &&
      isWhole(carried) &&
      edited.every((path) => isProse(path) && !isTestData(path)),
  };
}

/** Works out a task's answer to its feedback. It writes nothing to the forge. */
export async function revise(harness: Harness, revising: Revising): Promise<Revised> {
  const { task, pull, base, journal } = revising;
  if (task.pull.handedOver)
    return byWorker(harness, revising, { sha: pull.head, conflicts: [], staleLockfiles: [] }, "");
  const onlyConflict = task.pull.feedback.every(({ from }) => from === "conflict");
  const main = base.project.revision;
  const lost = await lostBase(harness, revising.repo, task, pull, main);
  // GitHub's word on a conflict can outlive the push that ended it.
  if (onlyConflict && !lost && (await isAncestor(main.gitDir, main.sha, pull.head))) return { outcome: "moot" };
  const carried = await journal.once("carried", () => carryOver(harness, task, base, pull.head, lost));
  const scripted = onlyConflict
    ? await journal.once("scripted", () => byScript(harness, revising, carried))
    : { trouble: "" };
  return "trouble" in scripted ? byWorker(harness, revising, carried, scripted.trouble) : scripted;
}
