import { z } from "zod";
import { pathsOverlap } from "../../../base/files/paths.ts";
import { isWithin } from "../../../base/time/appointments.ts";
import {
  inOtherFiles,
  isRepeat,
  likeness,
  refuses,
  SOFT_NO,
  sameTitle,
  sameTopic,
  stillRefused,
} from "../../task/same-topic.ts";
import { isFinished, isSpare, Kind, pathsOf, Size, type Task, type Topic, Vulnerability } from "../../task/task.ts";

/** Something that a tenant or `qa` has found, and wants done. */
export const Proposal = z.object({
  key: z.string().trim().min(1).describe("The shortest stable name of the thing that it is about"),
  title: z.string().trim().min(1).describe("One line, as a pull request or an issue would be titled"),
  why: z.string().trim().min(1).describe("The evidence, and what done looks like"),
  size: Size.default("medium").describe("Depth of reasoning, not lines"),
  kind: Kind.default("bug"),
  paths: z.array(z.string()).default([]).describe("The files to change, relative to the repository"),
  vulnerability: Vulnerability,
});
export type Proposal = z.infer<typeof Proposal>;

export const Filing = z.enum(["task", "issue"]);
export const Filed = Proposal.extend({ as: Filing });
export type Filed = z.infer<typeof Filed>;

/** A key as it is compared: without case or punctuation. */
export const plainKey = (key: string): string =>
  (key.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [key]).join(" ").slice(0, 150);

/** Whether a task still speaks for its finding, so that the finding is not proposed again. */
export const stillStands = (task: Task, now: number): boolean =>
  !isFinished(task) ||
  stillRefused(task, now) ||
  Boolean(task.pull?.reverted) ||
  (task.shippedAt !== null && isWithin(task.shippedAt, now, SOFT_NO));

/**
 * Whether a task with another key is this topic all the same. One proposer's titles are much alike, and its keys have
 * told these two apart, so there it takes more.
 */
export function isSameAs(task: Task, topic: Topic, by: string, now: number): boolean {
  if (!stillStands(task, now)) return false;
  // A vulnerability is not given up for a mere likeness, nor for an entry of the backlog that has no flag.
  if (topic.vulnerability) {
    if (inOtherFiles(topic, task) || (isSpare(task) && !task.vulnerability)) return false;
    if (!task.closed && !task.pull?.reverted) return isRepeat(topic, task);
  }
  if (sameTitle(task.title, topic.title)) return true;
  if (task.proposal?.by !== by) return isFinished(task) ? refuses(task, topic, now) : sameTopic(topic, task);
  const elsewhere = topic.paths.length > 0 && pathsOf(task).length > 0 && !pathsOverlap(topic.paths, pathsOf(task));
  return task.closed?.by === "owner" && !elsewhere && likeness(task.title, topic.title) > 0.6;
}
