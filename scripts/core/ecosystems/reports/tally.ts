import type { Outcome, TestReport } from "./runner.ts";

/** Past this many names of one outcome, only the counts go on. */
const MAX_NAMES = 50_000;
const MAX_NAME_LENGTH = 300;

/** A name without the folders that differ from one working copy to the next. */
const steady = (name: string): string =>
  name
    .replace(/^(?:file:\/\/)?\/\S*\/([^\s/]+\.\w+)(?= |$)/, "$1")
    .replace(/(?<![\w.])\/(?:var\/)?tmp\/[^\s'")\]]+/g, (path) => /[^/]+\.\w{1,4}$/.exec(path)?.[0] ?? "/tmp/…")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, MAX_NAME_LENGTH);

export const emptyReport = (): TestReport => ({ passed: [], failed: [], counts: { passed: 0, failed: 0, skipped: 0 } });

export function addName(report: TestReport, outcome: Outcome, name: string): void {
  if (outcome !== "skipped" && report[outcome].length < MAX_NAMES) report[outcome].push(steady(name));
}

export function addResult(report: TestReport, outcome: Outcome, name: string): void {
  report.counts[outcome]++;
  addName(report, outcome, name);
}
