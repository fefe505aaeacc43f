// `health` looks at this in every tick, so it needs nothing of the bank.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { besideConfig } from "../../../base/settings/config.ts";
import type { Settings } from "../../../base/settings/settings.ts";
import { count } from "../../../base/text/text.ts";

export const MAX_LINES = 50;

export const LINE = /[^\r\n]*(\r\n|\r|\n)|[^\r\n]+/g;

export const lineCount = (text: string): number => text.match(LINE)?.length ?? 0;

export const lessonsFile = (settings: Settings): string =>
  settings.LESSONS_FILE ? besideConfig(settings.config, settings.LESSONS_FILE) : join(settings.STATE_DIR, "LESSONS.md");

export function lessonsSize(settings: Settings): { well: boolean; text: string } {
  const file = lessonsFile(settings);
  const lines = statSync(file, { throwIfNoEntry: false })?.isFile() ? lineCount(readFileSync(file, "utf8")) : 0;
  const well = lines <= MAX_LINES;
  const text = `The lessons file has ${count(lines, "line")}${well ? ` of ${MAX_LINES}` : `, over its ${MAX_LINES}`}: ${file}`;
  return { well, text };
}
