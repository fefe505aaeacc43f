import { Problem } from "../../../base/problem.ts";
import { hashOf } from "../../../base/text/json.ts";
import { count } from "../../../base/text/text.ts";
import { HOUR } from "../../../base/time/time.ts";
import type { Harness } from "../../../core/harness/harness.ts";
import { orgMemory } from "../../../core/org/org-memory.ts";
import type { FoundWork, Idle, Report } from "../../../core/schedule/act.ts";
import { activeAlerts, endAlerts, raiseAlert } from "../../../core/schedule/alerts.ts";
import { bankStamp, insightBank, mentorNotes } from "../insights/bank.ts";
import { fitFor, sharedFiles, writeBlock } from "../lesson-files/files.ts";
import { lessonsFile } from "../lesson-files/size.ts";

/** Changes with whatever decides the files' blocks, and every hour while one of them cannot be written. */
function stampOf(harness: Harness): string {
  const { settings, clock } = harness;
  const stuck = activeAlerts(harness).some(({ code }) => code === "lessons");
  const privacy = Object.entries(orgMemory.read(harness).repos).map(([id, repo]) => [id, repo.private]);
  const prompts = [settings.templates, settings.souls, settings.variables];
  const facts = [bankStamp(harness), settings.config.stamp, privacy, prompts, stuck && Math.floor(clock.now() / HOUR)];
  return hashOf(facts);
}

export async function find(harness: Harness): Promise<FoundWork<string> | Idle> {
  if (!bankStamp(harness)) return { idle: "there is no insight yet" };
  const stamp = stampOf(harness);
  if (harness.asked !== "act" && stamp === mentorNotes.read(harness).shared) return { idle: "the lessons are shared" };
  return { work: stamp, lines: sharedFiles(harness.settings).map((path) => `bring the lessons in ${path} up to date`) };
}

export async function run(harness: Harness, stamp: string): Promise<Report> {
  const { settings } = harness;
  const { insights } = insightBank.read(harness);
  const confirmed = insights.filter(({ state }) => state === "confirmed");
  const lines: string[] = [];
  const refused: string[] = [];
  for (const path of sharedFiles(settings)) {
    const fit = fitFor(harness, settings, path, confirmed);
    const withheld = fit.length < confirmed.length ? ` (and ${confirmed.length - fit.length} private, left out)` : "";
    try {
      const wrote = writeBlock(path, fit, path === lessonsFile(settings), insights);
      lines.push(`${path}: ${count(fit.length, "confirmed lesson")}${withheld}${wrote ? "" : ", as before"}`);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      await raiseAlert(harness, { code: "lessons", subject: path, message: error.message, remedy: error.remedy });
      lines.push(`${error.message} ${error.remedy}`);
      refused.push(path);
    }
  }
  await endAlerts(harness, ({ code, subject }) => code === "lessons" && !refused.includes(subject));
  await mentorNotes.edit(harness, (notes) => Object.assign(notes, { shared: stamp }));
  // From cron, the alert has told of a file that is refused.
  return harness.asked === "act" ? { lines, failed: refused.length > 0 } : { lines: [] };
}
