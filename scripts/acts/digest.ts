import { type Event, eventsAfter } from "../base/state/events.ts";
import { count } from "../base/text/text.ts";
import { since } from "../base/time/appointments.ts";
import { DAY, HOUR, MINUTE } from "../base/time/time.ts";
import type { Harness } from "../core/harness/harness.ts";
import type { FoundWork, Idle, Report } from "../core/schedule/act.ts";
import { currentPause } from "../core/schedule/holds.ts";
import { shutGate } from "../core/sessions/gate.ts";
import { liveTasks } from "../core/task/store.ts";
import { hasPull, isAwaited, isMergeable, needsRework, type Task } from "../core/task/task.ts";
import { mailbox } from "../core/views/mail/mailbox.ts";

/** How long a mail waits for a task's next step in review or rework, so that one mail can tell the whole cycle. */
const PATIENCE = HOUR;
/** And how long for all such steps together. */
const LONGEST_WAIT = 4 * HOUR;

/** The tasks whose rework or verdict the next ticks will bring. */
function unsettled(harness: Harness): Task[] {
  const { settings, forge, asked } = harness;
  const tasks = liveTasks(harness).filter((task) => task.failures.length === 0);
  const canRework =
    settings.cadences.rework !== "off" && !currentPause(harness) && !shutGate(harness, settings, settings.AGENT);
  return tasks.filter((task) =>
    needsRework(task) ? canRework : task.stage === "submitted" && !task.blocked && forge.hasCi && !asked,
  );
}

/** Whether the last mail may have told of it as under way. */
const wasReworked = (task: Task): boolean => hasPull(task) && task.pull.rounds.review + task.pull.rounds.ci > 0;

/** Whether the owner waits for any of this: an answer, a release to approve, the end of rework, or a request or a red branch that is ready, stuck or over. */
function holdsAwaited(tasks: readonly Task[], news: readonly Event[]): boolean {
  return news.some(({ type, task: id }) => {
    if (type === "answered" || type === "release-waits") return true;
    const task = tasks.find((each) => each.id === id);
    if (!task) return false;
    if (type === "approve" && isMergeable(task) && wasReworked(task)) return true;
    return isAwaited(task) && (isMergeable(task) || Boolean(task.closed) || task.blocked?.kind === "human");
  });
}

export async function find(harness: Harness): Promise<FoundWork<null> | Idle> {
  const { settings, clock } = harness;
  const now = clock.now();
  const { cursor, digestAt } = mailbox.read(harness);
  // Every tick asks, and the log may have grown for months since the last mail.
  const holding = (text: string): Event[] => eventsAfter(harness, cursor, text).events;
  const news = holding('"news":true').filter((event) => event.news);
  const [oldest] = news;
  if (!oldest) return { idle: "there is no news" };
  const found = { work: null, lines: [`mail ${count(news.length, "piece")} of news`] };
  if (harness.asked === "act") return found;

  const daily = settings.NOTIFY_EVERY === "daily";
  const atOnce =
    !daily &&
    (harness.asked || holding("cycle").some(({ type }) => type === "cycle") || holdsAwaited(liveTasks(harness), news));
  const left =
    digestAt && !atOnce
      ? (daily ? DAY : settings.CYCLE_MIN_SECONDS + settings.CYCLE_JITTER_SECONDS) - since(digestAt, now)
      : 0;
  if (left > 0)
    return { idle: `the news goes with the next ${daily ? "day" : "cycle"}'s mail`, lookAgainAt: now + left };

  const steps = unsettled(harness).map(({ movedAt }) => PATIENCE - since(movedAt, now));
  const patience = Math.min(Math.max(0, ...steps), LONGEST_WAIT - since(oldest.at, now));
  return patience > 0 ? { idle: "the mail waits for rework and verdicts", lookAgainAt: now + patience } : found;
}

export async function run(harness: Harness): Promise<Report> {
  // Loaded here, since `find` runs at every tick of the work lane.
  const { writeDigest } = await import("../core/views/mail/write-digest.ts");
  const before = new Set(unsettled(harness).map(({ id }) => id));
  const mail = await writeDigest(harness);
  // Its look at the forge may have found work for the acts before it.
  const lookAgainAt = unsettled(harness).some(({ id }) => !before.has(id)) ? harness.clock.now() + MINUTE : undefined;
  if (!mail) return { lines: [], lookAgainAt };
  return {
    lookAgainAt,
    lines: [
      harness.settings.NOTIFY_TO
        ? `"${mail.subject}" to ${harness.settings.NOTIFY_TO}`
        : `"${mail.subject}" is in ${mail.file}`,
    ],
  };
}
