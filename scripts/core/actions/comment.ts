import { Problem, Wait } from "../../base/problem.ts";
import { tryLock } from "../../base/state/kernel-lock.ts";
import { plain } from "../../base/text/text.ts";
import { reconcileTask } from "../cycle/reconcile/reconcile-task.ts";
import { needsAnswer } from "../cycle/reconcile/remarks.ts";
import { sendBack } from "../cycle/reconcile/send-back.ts";
import { postReply } from "../cycle/reply.ts";
import { remarkText } from "../cycle/task-brief.ts";
import type { Remark } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";
import type { OrgRepo } from "../org/org.ts";
import { wake } from "../schedule/schedule.ts";
import { findTask, idFor } from "../task/store.ts";
import { isTheirs, type OpenTask, placeOf, type Task } from "../task/task.ts";
import { expectOpenPull, expectUnchanged, repoOf } from "./open-pull.ts";
import { type Done, whatNext } from "./tasks.ts";

/** What fits in one of heartbeat's replies, with room for its lead. */
const MAX_COMMENT_CHARS = 3800;

/** heartbeat cannot sign as the owner there, so it posts their words as its own, and hands them to the worker itself. */
async function relay(harness: Harness, repo: OrgRepo, task: OpenTask, remark: Remark): Promise<void> {
  const byHand = `Or comment there yourself: ${task.pull.url}`;
  // A move now would void the journal of the step in hand.
  if (task.unfinished > 0) throw new Problem("busy", `${placeOf(task)} is being worked on. Try again later.`, byHand);
  await postReply(harness, repo, task.pull.number, remark.id, `The owner wrote:\n\n${remark.body}`).catch((error) => {
    throw error instanceof Wait ? new Problem("refused", `It cannot be posted: ${error.message}.`, byHand) : error;
  });
  const feedback = [{ from: "owner" as const, text: remarkText(remark) }];
  if (needsAnswer(remark)) await sendBack(harness, task, "You commented.", { feedback });
}

/** `task comment`. */
export async function commentOnTask(harness: Harness, task: Task, words: string): Promise<Done> {
  const body = harness.secrets.mask(plain(words).trim());
  if (!body) throw new Problem("usage", "The comment has no text.", "Say what to change, or ask a question.");
  if (body.length > MAX_COMMENT_CHARS)
    throw new Problem("usage", `The comment is over ${MAX_COMMENT_CHARS} characters long.`, "Shorten it.");
  expectOpenPull(task);
  if (isTheirs(task))
    throw new Problem("refused", `${placeOf(task)} is a person's own pull request.`, `Comment there: ${task.pull.url}`);
  const repo = await repoOf(harness, task, "commented on");
  await expectUnchanged(harness, repo, task);
  const author = { login: "The owner", is: "trusted" } as const;
  const id = `${task.id}-owner-${idFor(task.step, body)}`;
  const remark: Remark = { id, kind: "comment", author, body, at: harness.clock.now() };
  if (harness.forge.asOwner) {
    await harness.forge.asOwner.comment(repo, task.pull.number, body);
    // A tick that is at work reads it by itself.
    using lane = tryLock(harness, "work", "a comment of the owner's");
    if (lane) await reconcileTask(harness, repo, task);
  } else await relay(harness, repo, task, remark);
  await wake(harness);
  const answerer = harness.settings.AGENT === "none" ? "There is no agent to answer it." : "A worker will answer it.";
  const next = needsAnswer(remark) ? whatNext(harness, task, answerer) : "It needs no answer.";
  return { task: findTask(harness, task.id) ?? task, text: `Commented on ${placeOf(task)}. ${next}` };
}
