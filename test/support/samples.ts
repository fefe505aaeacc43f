import { DAY, iso } from "../../scripts/base/time/time.ts";
import { taskFrom } from "./task.ts";

/** Well in the past, so that no test changes on the day when the real clock, which the command line reads, passes it. */
export const NOW = Date.parse("2026-02-03T08:00:00Z");
export const daysAgo = (days) => iso(NOW - days * DAY);

export const topicOf = (title, more = {}) => ({
  ...{ repoId: "app", repo: "app", private: false, title, why: "", size: "small", kind: "bug" },
  ...{ paths: [`${title}.txt`], source: "sweep", fixer: null, issue: null, ...more },
});

/** A task whose pull request was opened this many days ago. */
export const taskOf = (id, more = {}, days = 2) =>
  taskFrom({
    ...topicOf(id),
    ...{ id, stage: "reviewed", createdAt: daysAgo(days), movedAt: daysAgo(days) },
    pull: { number: 1, url: "", openedAt: daysAgo(days) },
    ...more,
  });

export const merged = (days) => ({ stage: "archived", merged: "main", shippedAt: daysAgo(days) });
export const closed = (days, by = "owner") => ({ stage: "archived", closed: { by, reason: "No.", at: daysAgo(days) } });
