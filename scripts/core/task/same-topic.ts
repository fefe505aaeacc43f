import { stemmer } from "stemmer";
import { isProse, looksLikeLockfile, pathsOverlap, scopesOverlap } from "../../base/files/paths.ts";
import { isWithin } from "../../base/time/appointments.ts";
import { DAY } from "../../base/time/time.ts";
import { isAmongTests, looksLikeTest } from "../ecosystems/test-files.ts";
import { type Found, isChore, isTheirs, pathsOf, type Task, type Topic, titleOf, wasDropped } from "./task.ts";

/** How long any no but the owner's lasts. */
export const SOFT_NO = 30 * DAY;

// Grammar, and the verbs that open half of all titles.
const FILLER = new Set(
  `a an and are as at be by for from in into is it its no not of on or so that the this to when with
  add correct fix handle improve make support update use`.split(/\s+/),
);

function words(text: string): Set<string> {
  const all = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = all.filter((word) => !FILLER.has(word));
  return new Set((telling.length > 0 ? telling : all).map(stemmer));
}

/** The share of words that two texts have in common, from 0 to 1. */
export function likeness(a: string, b: string): number {
  const [left, right] = [words(a), words(b)];
  return left.intersection(right).size / (left.union(right).size || 1);
}

const SAME_TITLE = 0.85;

export const sameTitle = (a: string, b: string): boolean => likeness(a, b) >= SAME_TITLE;

const sameIssue = (a: Topic, b: Topic): boolean => a.issue !== null && a.issue === b.issue;

/** Whether a topic is an earlier task again. The more their files agree, the less their words have to. */
export function sameTopic(topic: Topic, task: Task): boolean {
  if (topic.repoId !== task.repoId) return false;
  if (topic.fixer && task.fixer) return topic.fixer === task.fixer;
  if (sameIssue(topic, task)) return true;
  const like = Math.max(...[task.title, task.pull?.change?.title ?? ""].map((title) => likeness(topic.title, title)));
  const paths = [...task.paths, ...pathsOf(task)];
  // A tool's change touches files all over, so only another of its kind is the same, lockfiles included.
  if (topic.fixer || task.fixer)
    return like >= 0.5 || (topic.kind === task.kind && topic.paths.some((path) => paths.includes(path)));
  if (topic.paths.length === 0 || paths.length === 0) return like >= 0.5;
  if (!pathsOverlap(topic.paths, paths)) return like >= SAME_TITLE;
  return like >= (topic.kind === task.kind ? 0.2 : 0.4);
}

/** A title's words, and what `words` leaves out but may be the whole point: a sign such as `<`, or a keyword in backticks. */
function terms(title: string): Set<string> {
  const unpunctuated = title.toLowerCase().replace(/(?<=[\p{L}\p{N}`])[-.,:;'’_]/gu, " ");
  const more = unpunctuated.match(/(?<=`)\p{L}+(?=`)|[^\p{L}\p{N}\s`]+/gu) ?? [];
  return words(title).union(new Set(more.map(stemmer)));
}

/** The files that a fault is in. Unrelated fixes often share a test file or a README, so those count only by themselves. */
function faultyFiles(paths: readonly string[]): readonly string[] {
  const aside = [isProse, looksLikeLockfile, looksLikeTest, isAmongTests];
  const code = paths.filter((path) => !aside.some((is) => is(path)));
  return code.length > 0 ? code : paths;
}

const isAmong = (path: string, paths: readonly string[]): boolean => paths.some((each) => scopesOverlap(path, each));

/** Whether a topic and a task both name files, and have none in common. */
export function inOtherFiles(topic: Topic, task: Task): boolean {
  const theirs = [...task.paths, ...pathsOf(task)];
  const ours = faultyFiles(topic.paths);
  return ours.length > 0 && theirs.length > 0 && !ours.some((path) => isAmong(path, theirs));
}

/**
 * Whether each has a word that the other lacks, or each a file. That also parts some rewordings of one finding, but a
 * twin only waits behind the first, while a finding that is taken for another is lost.
 */
function toldApart(a: Topic, b: Topic): boolean {
  const [left, right] = [terms(a.title), terms(b.title)];
  if (!left.isSubsetOf(right) && !right.isSubsetOf(left)) return true;
  const [ours, theirs] = [faultyFiles(a.paths), faultyFiles(b.paths)];
  // Only a vulnerability is worth a twin where the words agree and so does a file.
  if (!a.vulnerability && ours.some((path) => isAmong(path, theirs))) return false;
  return ours.some((path) => !isAmong(path, theirs)) && theirs.some((path) => !isAmong(path, ours));
}

/** Whether a topic is another once more, under the same title. One issue may report several vulnerabilities. */
export const isRepeat = (topic: Topic, other: Topic): boolean =>
  topic.repoId === other.repoId &&
  sameTitle(topic.title, other.title) &&
  ((sameIssue(topic, other) && !topic.vulnerability) || !toldApart(topic, other));

/** Whether a topic could be a task's finding in other words. It could also be the fault next to it. */
export function mayBeFinding(topic: Topic, task: Task): boolean {
  if (topic.repoId !== task.repoId) return false;
  if (sameIssue(topic, task)) return true;
  const bar = pathsOverlap(topic.paths, task.paths) ? 0.6 : SAME_TITLE;
  return likeness(topic.title, task.title) >= bar && !inOtherFiles(topic, task);
}

/** Stricter than `sameTopic`, since one file often has several faults, which are told in much the same words. */
export const sameFinding = (topic: Topic, task: Task): boolean =>
  isRepeat(topic, task) || (mayBeFinding(topic, task) && (sameIssue(topic, task) || !toldApart(topic, task)));

/** Whether a closed task still says no. */
export function stillRefused(task: Task, now: number): boolean {
  if (!task.closed || isTheirs(task) || wasDropped(task)) return false;
  if (task.closed.by === "owner") return true;
  // A fixer that found nothing this time may find something next time, and a chore was only overtaken.
  return !((task.fixer || isChore(task)) && task.closed.by === "obsolete") && isWithin(task.closed.at, now, SOFT_NO);
}

/** Whether a topic is plainly not the change that the owner said no to, though it may be about the same fault. */
function isAnotherChange(topic: Topic, task: Task): boolean {
  if (task.closed?.by !== "owner" || task.fixer || topic.fixer || sameTitle(topic.title, titleOf(task))) return false;
  if (topic.insteadOf === task.id) return true;
  const offered = task.pull?.change?.paths ?? [];
  if (offered.length === 0 || topic.paths.length === 0) return false;
  // A no to words about a fault is not a no to mending it.
  if (offered.every(isProse) && topic.kind !== "docs" && !topic.paths.every(isProse)) return true;
  return !pathsOverlap(topic.paths, offered) && !sameTitle(topic.title, task.title);
}

/** Whether a closed task rules a topic out. The topic has a `createdAt` if it waits in the backlog. */
export function refuses(task: Task, topic: Topic & { found?: Found; createdAt?: string }, now: number): boolean {
  if (!task.closed || !stillRefused(task, now) || isAnotherChange(topic, task)) return false;
  if (sameTopic(topic, task)) return true;
  // An entry that was told apart before the no is no rewording, and a no to a mere proposal is not about its files.
  const apart = topic.found && topic.createdAt && topic.createdAt <= task.closed.at;
  if (apart || (!task.pull && (task.found || task.decision))) return false;
  // Words cannot catch every rewording, so the owner's no also rests that kind of change to those files for a while.
  const fresh = task.closed.by === "owner" && isWithin(task.closed.at, now, SOFT_NO);
  const alike = task.repoId === topic.repoId && (task.kind === topic.kind || task.source === "adopted");
  return fresh && alike && !task.fixer && pathsOverlap(topic.paths, pathsOf(task));
}

/** Whether two fingerprints are mostly of the same lines. */
export function sameChange(a: readonly string[], b: readonly string[]): boolean {
  const shared = new Set(a).intersection(new Set(b)).size;
  return shared > 0 && shared >= 0.6 * Math.max(a.length, b.length);
}
