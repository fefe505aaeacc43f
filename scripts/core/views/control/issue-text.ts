import { count, dollars, paragraphs } from "../../../base/text/text.ts";
import { formatDate, formatDuration } from "../../../base/time/time.ts";
import type { Harness } from "../../harness/harness.ts";
import { cycleIsAsked } from "../../schedule/schedule.ts";
import { totalUsd } from "../../sessions/budget.ts";
import { ledger } from "../../sessions/ledger.ts";
import { hasQuestion, type Task } from "../../task/task.ts";
import { withPlaced } from "../placed.ts";
import { answerCommand, taskCommand, timeToMerge } from "../status/for-owner.ts";
import { needsText, type Overview, type TaskRow } from "../status/overview.ts";
import { missingInBrief } from "../text/proof-text.ts";
import { shelfOf } from "../text/standing.ts";
import type { Audience } from "./audience.ts";
import { boxLine } from "./box.ts";
import { type Boxes, taskText } from "./boxes.ts";
import type { Answer } from "./control-state.ts";
import type { IssueSection } from "./parts.ts";

export const TITLE = "heartbeat: status and controls";

/** How many of a kind are listed, which also keeps the body within GitHub's limit. */
const MOST = { listed: 10, merge: 30, answers: 5 };
const ALERT = "- ⚠️ ";

function sectionText({ heading, entries, most = MOST.listed, footnote }: IssueSection): string {
  const more = entries.length > most && `And ${entries.length - most} more.`;
  return paragraphs(entries.length > 0 && `### ${heading}`, entries.slice(0, most).join("\n"), more, footnote);
}

const answerLine = (audience: Audience, { at, text, detail }: Answer): string =>
  `> - ${formatDate(Date.parse(at))}: ${text}${detail && !audience.public ? `: ${audience.say(detail, 300)}` : ""}`;

function linked(audience: Audience, task: Task): string {
  const text = taskText(audience, task);
  return task.pull && audience.sees(task) ? `[${text}](${task.pull.url})` : text;
}

/** A reason may quote a log, a path or another repository, so in public only the stage is given. */
function standingLines(audience: Audience, tasks: readonly TaskRow[]): string[] {
  const seen = tasks.filter(audience.sees);
  const unseen = tasks.length - seen.length;
  return [
    ...seen.map(
      (task) => `- ${linked(audience, task)} (${audience.public ? shelfOf(task) : audience.say(task.standing)})`,
    ),
    ...(unseen > 0 ? [`- ${count(unseen, "task that is", "tasks that are")} not public`] : []),
  ];
}

function decision(audience: Audience, { task, ...box }: Boxes["unblock"][number]): string {
  const reason = audience.public ? "Your mail says why." : audience.say(task.blocked?.reason ?? "", 400);
  // Not on the box's own line, since GitHub may check a box when what it refers to is closed.
  const link = task.pull && audience.sees(task) ? ` [Open it](${task.pull.url})` : "";
  const rest = reason.endsWith("…") ? ` The rest: \`${taskCommand("show", task)}\`.` : "";
  const answer = hasQuestion(task) && !audience.public ? `\n  - To answer: \`${answerCommand(task)}\`` : "";
  return `${boxLine(box)}\n  - Blocked: ${reason}${rest}${link}${answer}`;
}

/** It names no time for the next cycle, or a day on which nothing happens would bring a dozen edits. */
function nextLine(harness: Harness, { status }: Overview, audience: Audience): string {
  const { CYCLE_MIN_SECONDS: least, CYCLE_JITTER_SECONDS: jitter, cadences } = harness.settings;
  if (status.paused) return "Nothing starts during the pause.";
  if (cycleIsAsked(harness)) return "The cycle that you asked for starts as soon as the work in hand is done.";
  if (status.waitsFor)
    return audience.public ? "New cycles are on hold." : `New cycles wait, since ${audience.say(status.waitsFor, 300)}`;
  const gap = typeof cadences.sweep === "number" ? cadences.sweep : least + jitter / 2;
  return `A cycle starts about every ${formatDuration(gap)}.`;
}

/** For the last day with a session. A total over 24 hours would keep changing while nothing happens. */
function spendLine(harness: Harness): string {
  const { sessions } = ledger.read(harness);
  const dayOf = (at: string): string => formatDate(Date.parse(at)).replace(/,? \S+$/, "");
  const last = sessions.at(-1);
  if (!last) return "";
  const day = sessions.filter(({ startedAt }) => dayOf(startedAt) === dayOf(last.startedAt));
  const usd = totalUsd(day);
  return `Spent on ${dayOf(last.startedAt)}: ${count(day.length, "session")}${usd > 0 ? `, ${dollars(usd)}` : ""}.`;
}

export function issueBody(
  harness: Harness,
  { overview, audience, boxes }: { overview: Overview; audience: Audience; boxes: Boxes },
  answers: readonly Answer[],
): string {
  const { status, merge, check, asked, running, waiting } = overview;
  const { say } = audience;
  const needs = needsText(overview);
  const until = status.pausedUntil ? ` until ${formatDate(Date.parse(status.pausedUntil))}` : "";
  const every = harness.settings.cadences.control;
  const alerts = status.alerts.map(({ code, message, remedy }) =>
    audience.public
      ? `${ALERT}\`${code}\`: your mail has the details.`
      : `${ALERT}${say(message, 400)}\n  - Remedy: ${say(remedy, 300)}`,
  );
  const sessions = status.sessions.filter(({ task, by }) => by === "heartbeat" && !task);
  const own = {
    alerts: { heading: "Alerts", entries: alerts },
    decide: { heading: "Decide", entries: boxes.unblock.map((box) => decision(audience, box)) },
    merge: {
      heading: "Merge, best first",
      entries: merge.map((task) => `- ${linked(audience, task)}, ${timeToMerge(task)}`),
      most: MOST.merge,
    },
    check: {
      heading: "Check before you merge",
      entries: check.map(
        (task) =>
          `- ${linked(audience, task)}${audience.public ? "" : `: ${say(missingInBrief(task).join(" "), 400)}`}`,
      ),
    },
    asked: {
      heading: "Asked lately",
      entries: audience.public
        ? asked.slice(0, 1).map(() => "- See your mail.")
        : asked.map(({ text }) => `- ${say(text, 400)}`),
    },
    running: {
      heading: "Running",
      entries: [
        ...standingLines(audience, running),
        ...sessions.map(({ soul }) => (audience.public ? "- A session" : `- A session of the ${say(soul)}`)),
      ],
    },
    next: {
      heading: "Next",
      entries: [`- ${nextLine(harness, overview, audience)}`, ...standingLines(audience, waiting)],
    },
  };
  return paragraphs(
    `## ${status.paused ? `Paused${until}. ` : ""}${needs ? `Needs you: ${needs}` : "Nothing needs you"}`,
    boxes.switches.map(boxLine).join("\n"),
    answers
      .slice(-MOST.answers)
      .toReversed()
      .map((answer) => answerLine(audience, answer))
      .join("\n"),
    ...withPlaced<keyof typeof own, IssueSection>(own, boxes.added).map(sectionText),
    "---",
    !audience.public && spendLine(harness),
    [
      `heartbeat reads this issue ${typeof every === "number" ? `every ${formatDuration(every)}` : "when it is told to"}, and rewrites it when something has changed.`,
      "`heartbeat status --all` shows what is cut or left out here.",
      "Only people with write access can use the checkboxes. Close the issue to switch it off.",
    ].join(" "),
  );
}

/** An alert's figures, such as the free space on a disk, move by themselves and are no reason to write. */
export function saysTheSame(a: string, b: string): boolean {
  const gist = (body: string): string =>
    body.replace(new RegExp(`^${ALERT}.*`, "gm"), (line) => line.replace(/\d[\w.]*/g, ""));
  return gist(a) === gist(b);
}
