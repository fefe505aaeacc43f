import type { Feature } from "../../base/extensions.ts";
import { DAY, MINUTE } from "../../base/time/time.ts";
import { commands, type Source } from "../../core/cli/commands.ts";
import { afterReconcile, reviewBudgets } from "../../core/cycle/hooks.ts";
import { acts } from "../../core/schedule/acts.ts";
import { lessonSources } from "../../core/sessions/hooks.ts";
import { sweepAdvisers } from "../../core/sources/sweep/advisers.ts";
import { healthParts, logReaders } from "../../core/upkeep/hooks.ts";
import { checkoutFolders } from "../../core/upkeep/litter.ts";
import { issueSections } from "../../core/views/control/parts.ts";
import { dashboardParts } from "../../core/views/dashboard/parts.ts";
import { settings } from "./settings.ts";

const bank = (): typeof import("./insights/bank.ts") => require("./insights/bank.ts");
const decisions = (): typeof import("./record/decisions.ts") => require("./record/decisions.ts");
const record = (): typeof import("./record/track-record.ts") => require("./record/track-record.ts");

const insightsExcept =
  (not: string): Source =>
  (store) =>
    bank()
      .insightBank.read(store)
      .insights.flatMap(({ id, lesson, state }) => (state === not ? [] : [[id, lesson]]));

export const learning: Feature = [
  ...settings,
  sweepAdvisers.with(async () => (await import("./sweep/adviser.ts")).sweepAdviser),
  reviewBudgets.with((store, { REVIEW_BUDGET, MAX_OPEN_PRS: most }, inFlight) =>
    REVIEW_BUDGET === "off"
      ? most
      : decisions().reviewBudget(record().trackRecord.read(store).decisions, inFlight, most, store.clock.now()),
  ),
  afterReconcile.with(async (harness, org) => (await import("./record/follow-up.ts")).followUpMerges(harness, org)),
  logReaders.with((store) => record().trackRecord.read(store).cursor),
  lessonSources.with(async (store, subject) => (await import("./insights/for-prompts.ts")).lessonsFor(store, subject)),
  acts.with(
    {
      name: "grade-events",
      order: 190,
      lane: "work",
      cadence: DAY,
      does: "Grade finished work, and bank its lessons",
      load: () => import("./acts/grade-events.ts"),
    },
    {
      name: "dream",
      order: 200,
      lane: "work",
      cadence: 60 * MINUTE,
      does: "Tidy the insights, and report what is out of date",
      load: () => import("./acts/dream.ts"),
    },
    {
      name: "share-insights",
      order: 210,
      lane: "work",
      cadence: "ready",
      does: "Write the confirmed lessons to their files",
      load: () => import("./acts/share-insights.ts"),
    },
    {
      name: "retrospective",
      order: 220,
      lane: "work",
      cadence: 7 * DAY,
      does: "Mail the week in review",
      load: () => import("./acts/retrospective.ts"),
    },
  ),
  commands.with(
    { name: "stats", order: 80, load: async () => (await import("./commands/stats.ts")).statsCommand },
    {
      name: "insight",
      order: 110,
      completions: {
        "insight confirm …": insightsExcept("confirmed"),
        "insight discard …": insightsExcept("discarded"),
        "insight restore …": insightsExcept("banked"),
      },
      load: async () => (await import("./commands/insight.ts")).insightCommand,
    },
  ),
  dashboardParts.later(
    (): typeof import("./views/dashboard.ts").learningDashboard => require("./views/dashboard.ts").learningDashboard,
  ),
  issueSections.later(
    (): typeof import("./views/control-issue.ts").insightsSection =>
      require("./views/control-issue.ts").insightsSection,
  ),
  checkoutFolders.with("grade-events"),
  healthParts.with({
    look: async (settings) => ({
      code: "lessons-large",
      ...(await import("./lesson-files/size.ts")).lessonsSize(settings),
    }),
  }),
];
