import { mergeBase, readDiff } from "../../../base/git/diff.ts";
import { resolveCommit } from "../../../base/git/git.ts";
import { fetchFrom } from "../../../base/git/remote.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { paragraphs } from "../../../base/text/text.ts";
import type { PullRequest, Repo } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import { headOf, type OrgRepo } from "../../org/org.ts";
import type { Proof } from "../../task/proof.ts";
import type { Review } from "../../task/pull.ts";
import { closeTask, moveTask, noteOnTask } from "../../task/store.ts";
import { hasOpenPull, isTheirs, type OpenTask, type Task } from "../../task/task.ts";
import { jointVerdict, objection, type ReviewResult, reviewFeedback } from "../../task/verdict.ts";
import { bylineOf } from "../../views/text/byline.ts";
import { reviewBody } from "../../views/text/pull-text.ts";
import { scrubMarkdown } from "../../views/text/scrub.ts";
import { baseFor, baseOf } from "../base.ts";
import { measure } from "../build/assess.ts";
import { claimIn } from "../build/describe.ts";
import { reviewJournal } from "../journals.ts";
import type { TaskOutcome } from "../outcome.ts";
import { currentPull } from "../reconcile/follow-pull.ts";
import { lostBase, sendBackStranded } from "../reconcile/lost-base.ts";
import { unheardVerdict } from "../reconcile/posted.ts";
import { failed } from "../task-run.ts";
import { crossCheck, crossCheckNotes, withCrossCheck } from "./cross-check.ts";
import type { Panel } from "./panel.ts";
import { type ReviewContext, runReviewer } from "./reviewers.ts";

const MOVED_ON: TaskOutcome = { is: "not-reviewed" };

/** A pull request that was adopted, or that someone has pushed to, has no proof on record until it gets one here. */
async function withProof(harness: Harness, { repo, task, pull }: ReviewContext, main: Revision): Promise<OpenTask> {
  if (task.pull.change) return task;
  const head = { gitDir: main.gitDir, sha: pull.head };
  const from = await mergeBase(head, main.sha);
  const base = baseFor(task, await baseOf(harness, repo, { gitDir: main.gitDir, sha: from }));
  const files = await readDiff(head, from);
  if (!base.usable || !files) return task;
  const claim = claimIn(
    pull,
    files.map(({ path }) => path),
  );
  const { change, fingerprint } = await measure(harness, task, base, head, files, claim);
  const proved = await noteOnTask(harness, task, { note: "proved", proved: { change, fingerprint, base: from } });
  return hasOpenPull(proved) ? proved : task;
}

/** Whether the mirror holds the head. That of a pull request from a fork is on no branch of the repository. */
async function hasHead(harness: Harness, repo: Repo, { gitDir }: Revision, pull: PullRequest): Promise<boolean> {
  if (await resolveCommit(gitDir, pull.head)) return true;
  const [remote, options] = [await harness.forge.remote(repo), ["--no-tags", "--no-write-fetch-head"]];
  await harness.inTurn(gitDir, () => fetchFrom(gitDir, remote, options, [`refs/pull/${pull.number}/head`]));
  return (await resolveCommit(gitDir, pull.head)) !== null;
}

async function follow(harness: Harness, repo: Repo, task: OpenTask, number: number, review: Review): Promise<void> {
  const text = `Verdict ${review.verdict}: ${review.summary}`;
  if (review.verdict === "merge") {
    await moveTask(harness, task, { type: "approve", review }, text, true);
  } else if (task.pull.handedOver || (review.verdict === "close" && task.pull.reopened)) {
    const reason = objection(review);
    await moveTask(harness, task, { type: "block", reason, review }, reason);
  } else if (review.verdict === "revise") {
    const item = { from: "review", text: reviewFeedback(review) } as const;
    await moveTask(harness, task, { type: "send-back", feedback: [item], review }, text, true);
  } else {
    await noteOnTask(harness, task, { note: "reviewed", review });
    await harness.forge.closePull(repo, number);
    await closeTask(harness, task, "reviewer", review.summary, true);
  }
}

/** The summary of a review that no model took part in. */
function unreadText(proof: Proof["outcome"] | undefined): string {
  const rests = "It is a tool's output, and this verdict rests on";
  if (proof === "passed") return `No model read this change. ${rests} the checks alone.`;
  if (proof === "partial")
    return `No model read this change, and it is only partly checked. ${rests} that and on the checks that ran.`;
  return `No model read this change, and no check vouches for it. ${rests} that alone.`;
}

/** The panel side by side, and one verdict, bound to the head that they saw. Review never merges. */
export async function reviewTask(
  harness: Harness,
  repo: OrgRepo,
  found: Task,
  panel: Panel,
  ciNotes: readonly string[],
): Promise<TaskOutcome> {
  if (!hasOpenPull(found)) return MOVED_ON;
  const journal = reviewJournal(harness, found);
  const [pull, main] = [await currentPull(harness, repo, found), await headOf(harness, repo, "fresh")];
  if (!pull || !main || !(await hasHead(harness, repo, main, pull))) return MOVED_ON;
  if (!isTheirs(found) && (await lostBase(harness, repo, found, pull, main)))
    return (await sendBackStranded(harness, repo, found)) ?? MOVED_ON;
  const task = await withProof(harness, { repo, task: found, pull, main, ciNotes, journal }, main);
  const context = { repo, task, pull, main, ciNotes, journal };
  const roles = ["primary", "light"] as const;
  const seated = roles.filter((role) => panel[role]);
  // Only the whole panel gives the same verdict again. A part of it may be from a backup, and the rest posted since.
  const isDecided = seated.length > 0 && seated.every((role) => journal.recall(["*-voice", role]));
  const posted = !isDecided && unheardVerdict(task, pull, await harness.forge.conversation(repo, pull.number));
  if (posted) {
    await follow(harness, repo, task, pull.number, posted);
    return { is: "reviewed", review: posted, already: true };
  }

  // Both run to their end, so that one's wait does not waste the other.
  const settled = await Promise.allSettled(
    roles.map((role) => {
      const soul = panel[role];
      return soul && journal.once(["*-voice", role], () => runReviewer(harness, context, role, soul));
    }),
  );
  const [primary, light] = settled.map((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });
  const lead = primary ?? light;
  if (lead && "cause" in lead) return failed(harness, task, `the review failed: ${lead.cause}`);
  const resultOf = (end: typeof primary): ReviewResult | null => (end && !("cause" in end) ? end : null);
  const joint = jointVerdict(resultOf(primary), resultOf(light));
  const probes = joint.verdict === "close" ? [] : await crossCheck(harness, context, resultOf(primary)?.probe);
  const review = withCrossCheck({ head: pull.head, ...joint }, probes);
  if (!lead) review.summary = unreadText(task.pull.change?.proof.outcome);
  const broken = review.verdict === "merge" && task.pull.change?.proof.outcome === "failed";
  if (broken)
    Object.assign(review, {
      verdict: "revise",
      summary: paragraphs(`It fails its checks: ${task.pull.change?.proof.cause}`, review.summary),
    });

  if (!(await currentPull(harness, repo, task))) return MOVED_ON;
  const notes = [
    ...crossCheckNotes(probes),
    ...ciNotes,
    ...(light && "cause" in light
      ? ["The light reviewer's session failed, so this is the primary's verdict alone."]
      : []),
  ];
  await harness.forge.review(repo, pull.number, `${task.id}-${task.step}-${pull.head}-${review.verdict}`, {
    head: pull.head,
    verdict: review.verdict,
    body: reviewBody(review, notes, await bylineOf(harness)),
    inline: review.findings.flatMap(({ path, line, body }) =>
      path && line ? [{ path, line, body: scrubMarkdown(body, 2500) }] : [],
    ),
  });
  await follow(harness, repo, task, pull.number, review);
  return { is: "reviewed", review };
}
