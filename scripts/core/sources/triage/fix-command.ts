import { Problem } from "../../../base/problem.ts";
import { answer, type Cli } from "../../../base/terminal/command.ts";
import { pageText } from "../../../base/text/page-text.ts";
import { clip, oneLine, paragraphs, visibleText } from "../../../base/text/text.ts";
import { repoNamed } from "../../actions/named.ts";
import { harnessFor } from "../../cli/run-acts.ts";
import type { Harness } from "../../harness/harness.ts";
import { topicIn } from "../../org/org.ts";
import { wake } from "../../schedule/schedule.ts";
import { createTask, unfinishedIn } from "../../task/store.ts";
import type { Task } from "../../task/task.ts";
import { taskView } from "../../views/status/status.ts";
import { standingOf } from "../../views/text/standing.ts";
import { kindOfRequest, MAX_ISSUE_CHARS } from "../requests/issue-requests.ts";
import { refuseIfLong } from "../requests/owner-tasks.ts";
import { findTriaged, wordingOf } from "./records.ts";

/** The owner's yes covers the issue as it was when the mail told of it, and no later wording. */
async function fixIssue(
  harness: Harness,
  asked: { repo: string; issue: string; why?: string; try?: number },
): Promise<Task> {
  const number = Number(/^#?(\d{1,9})$/.exec(asked.issue)?.[1]);
  if (!number)
    throw new Problem("usage", `${oneLine(asked.issue, 40)} is no issue's number.`, "Write: heartbeat fix REPO 12");
  refuseIfLong(asked.why ?? "");
  const repo = await repoNamed(harness, asked.repo);
  const [name, onForge] = [
    `${repo.name}#${number}`,
    `${harness.forge.issueAnswers.yes} to have it built as it stands.`,
  ];
  const triaged = findTriaged(harness, repo.id, number);
  if (!triaged) throw new Problem("refused", `Triage has not tried ${name}.`, onForge);
  const twin = unfinishedIn(harness, repo.id).find((task) => task.issue === number);
  if (twin)
    throw new Problem(
      "refused",
      `Task ${twin.id} is for ${name} already, and is ${standingOf(twin)}.`,
      `\`heartbeat task show ${twin.id}\` shows it.`,
    );
  const issue = (await harness.forge.rawIssues(repo)).find((each) => each.number === number);
  if (!issue) throw new Problem("refused", `${name} is no longer open.`, "Reopen it, and try again.");
  if (wordingOf(issue) !== triaged.wording)
    throw new Problem("refused", `${name} has been edited since it was tried.`, `Read it again. ${onForge}`);
  if (triaged.reworded && asked.try !== triaged.tries)
    throw new Problem(
      "refused",
      `${name} has been edited since it was first tried.`,
      `Read the latest mail about it, whose command ends in \`--try ${triaged.tries}\`.`,
    );

  const title = oneLine(visibleText(issue.title));
  const kind = triaged.finding.is === "reproduced" ? "bug" : kindOfRequest(title, issue.labels);
  const why = clip(paragraphs(`An outsider reported it, in issue #${number}:`, pageText(issue.body)), MAX_ISSUE_CHARS);
  const topic = { ...topicIn(repo), title, why, kind, size: "medium", issue: number, triagedAt: triaged.at } as const;
  const task = await createTask(
    harness,
    { ...topic, paths: [], answer: asked.why?.trim() || null, source: "command", stage: "ready", rank: number },
    `Asked for with \`fix\`, from ${issue.url}`,
  );
  await wake(harness);
  return task;
}

export function fixCommand(cli: Cli): void {
  cli.command(
    "fix <repo> <issue>",
    "Have an issue fixed that triage has tried, starting from its test",
    (args) =>
      args
        .positional("repo", { type: "string", demandOption: true })
        .positional("issue", { type: "string", demandOption: true, describe: "Its number" })
        .option("why", { type: "string", describe: "Your advice, for the worker" })
        .option("try", { type: "number", describe: "Which try you have read, if the issue was edited between two" }),
    async (options) => {
      const task = await fixIssue(await harnessFor(options), options);
      answer(options, taskView(task), `Added task ${task.id}. \`heartbeat task show ${task.id}\` shows how it stands.`);
    },
  );
}
