import { unticked, withTicksOf } from "../../../base/text/checkboxes.ts";
import { paragraphs } from "../../../base/text/text.ts";
import { closedIssues } from "../../forges/conventions.ts";
import type { PullRequest } from "../../forges/forge.ts";
import type { Proved } from "../../task/events.ts";
import type { PublishedTask } from "../../task/task.ts";
import { type Byline, describing, descriptionOf, formsOf, pullBody } from "../../views/text/pull-text.ts";
import type { Claim } from "./assess.ts";

const NOT_REWRITTEN =
  "The description has been edited, so it was left as it is, and may be out of date. This describes the change as it now stands:";

/** What a pull request says of its change, for a task that has none on record. */
export const claimIn = (pull: PullRequest, tests: string[]): Claim => ({
  title: pull.title,
  summary: descriptionOf(pull.body),
  tests,
  completes: closedIssues(pull.body).length > 0,
});

/**
 * A pull request's text after rework. A title or a description that the owner has edited or added to stays theirs, and
 * then the `note` for the reply has the new summary. Their ticks are no edit, and are carried over.
 */
export function revisedText(
  task: PublishedTask,
  pull: PullRequest,
  proved: Omit<Proved, "base">,
  byline: Byline,
): { title: string; body: string; note: string } {
  const { change } = proved;
  const before = task.pull.change ?? claimIn(pull, []);
  const [shown, next] = [descriptionOf(pull.body, before.summary), describing(change.summary)];
  const isShown = (text: string): boolean => unticked(text.replaceAll("\r\n", "\n").trim()) === unticked(shown);
  const written = formsOf(before.summary).find(isShown);
  // A run that was killed may have put the new one there already.
  const isCurrent = change.summary === before.summary || (written === undefined && isShown(next));
  const description = isCurrent || written === undefined ? shown : withTicksOf(written, shown, next);
  const added = pull.body.split(/<!-- heartbeat:task [^<>\n]* -->/)[1] ?? "";
  return {
    title: pull.title === before.title ? change.title : pull.title,
    body: pullBody(task, proved, byline, description) + added,
    note: isCurrent || written !== undefined ? "" : paragraphs(NOT_REWRITTEN, next),
  };
}
