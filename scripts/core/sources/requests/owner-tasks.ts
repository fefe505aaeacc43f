import { Problem, Wait } from "../../../base/problem.ts";
import type { Store } from "../../../base/state/store.ts";
import { oneLine, paragraphs, visibleText } from "../../../base/text/text.ts";
import { repoNamed } from "../../actions/named.ts";
import { expectUnchanged, repoOf } from "../../actions/open-pull.ts";
import { buildJournal } from "../../cycle/journals.ts";
import { NO_REASON } from "../../cycle/reconcile/closing.ts";
import { postReply } from "../../cycle/reply.ts";
import { marker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";
import { type OrgRepo, topicIn } from "../../org/org.ts";
import { wake } from "../../schedule/schedule.ts";
import { closeTask, createTask, findTask, liveTasks, moveTask, noteOnTask, unfinishedIn } from "../../task/store.ts";
import {
  hasOpenPull,
  isFinished,
  isSpare,
  isTheirs,
  type Kind,
  type Size,
  type Task,
  type Topic,
} from "../../task/task.ts";
import { standingOf } from "../../views/text/standing.ts";
import { kindOfRequest, MAX_ISSUE_CHARS } from "./issue-requests.ts";

export function refuseIfLong(text: string): void {
  if (text.length > MAX_ISSUE_CHARS)
    throw new Problem("refused", `The task is over ${MAX_ISSUE_CHARS} characters long.`, "Shorten it.");
}

export interface Asked {
  repo: string;
  title: string;
  size: Size;
  kind?: Kind;
  why?: string;
}

export function askedTopic(asked: Asked): Pick<Topic, "title" | "why" | "size" | "kind" | "paths" | "source"> {
  const words = visibleText(asked.title);
  const title = oneLine(words, 200);
  const why = [title === words ? "" : words, asked.why ?? ""].join("\n\n").trim();
  if (!title) throw new Problem("usage", "The task has no title.", 'Say what to do: heartbeat task add REPO "TITLE".');
  refuseIfLong(why);
  return { title, why, size: asked.size, kind: asked.kind ?? kindOfRequest(title), paths: [], source: "command" };
}

export const twinIn = (store: Store, repo: OrgRepo, title: string): Task | undefined =>
  unfinishedIn(store, repo.id).find((task) => task.title === title && !isSpare(task));

export async function addTask(harness: Harness, asked: Asked): Promise<Task> {
  const topic = askedTopic(asked);
  const repo = await repoNamed(harness, asked.repo);
  const twin = twinIn(harness, repo, topic.title);
  if (twin)
    throw new Problem(
      "refused",
      `Task ${twin.id} has that title already, and is ${standingOf(twin)}.`,
      `\`heartbeat task show ${twin.id}\` shows it.`,
    );
  const task = await createTask(
    harness,
    { ...topicIn(repo), ...topic, stage: "ready", rank: liveTasks(harness).length },
    "Asked for with `task add`",
  );
  await wake(harness);
  return task;
}

/** Gives a blocked task a fresh ladder, or accepts a proposed one. What the owner says is added to its brief. */
export async function unblockTask(store: Store, task: Task, said = "", editsTests = false): Promise<Task> {
  if (editsTests && !task.breakage)
    throw new Problem("usage", `Task ${task.id} does not mend a red branch.`, "Leave out --edit-tests.");
  const answer = paragraphs(task.answer, said.trim()) || null;
  refuseIfLong(answer ?? "");
  // A finished change that the forge refused is offered again as it is, unless there is advice for a worker.
  const unblock = buildJournal(store, task).recall("withheld") && !said.trim() ? "offer-again" : "unblock";
  const move = task.stage === "proposed" && !task.blocked ? "accept" : task.blocked?.kind === "human" ? unblock : null;
  if (move && editsTests) await noteOnTask(store, task, { note: "test-edits-allowed" });
  const moved = move && (await moveTask(store, task, { type: move, answer }, "You let it go on"));
  if (!moved) throw new Problem("refused", `Task ${task.id} does not wait for you: it is ${standingOf(task)}.`);
  // No slate takes the task of a campaign.
  const taken = moved.campaign && (await moveTask(store, moved, { type: "accept" }, "Its campaign is tried here next"));
  await wake(store);
  return taken ?? moved;
}

/** The owner's no. Its pull request is closed too, unless someone else has pushed to it. */
export async function refuseTask(harness: Harness, known: Task, reason: string): Promise<Task> {
  const task = findTask(harness, known.id) ?? known;
  if (isFinished(task)) throw new Problem("refused", `Task ${task.id} has ended already: ${standingOf(task)}.`);
  if (task.pull?.handedOver)
    throw new Problem(
      "refused",
      `${task.pull.branch} has someone else's commits, so heartbeat will not close it.`,
      `Close it yourself${isTheirs(task) ? ", or take its label off" : ""}: ${task.pull.url}`,
    );
  try {
    // Left open while its repository is missing, it would pass for reopened once that is back.
    const repo = hasOpenPull(task) && (await repoOf(harness, task, "closed"));
    if (repo && !repo.settings.skip) {
      const { pull } = task;
      await expectUnchanged(harness, repo, task);
      const [key, text] = [`${task.id}-refused-${task.step}`, `Closed at the owner's request. ${reason}`];
      await postReply(harness, repo, pull.number, key, text, marker("refused", reason || NO_REASON));
      await harness.forge.closePull(repo, pull.number);
    }
  } catch (error) {
    throw error instanceof Wait
      ? new Problem(
          "refused",
          `Its pull request cannot be closed: ${error.message}.`,
          `Or close it yourself: ${task.pull?.url}`,
        )
      : error;
  }
  const closed = await closeTask(harness, task, "owner", reason || NO_REASON);
  await wake(harness);
  return closed ?? task;
}
