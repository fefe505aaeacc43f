import { code } from "../../../base/text/text.ts";
import { asSentence, type Insight, insightText, mostLearnedFirst } from "../insights/insight.ts";
import { LINE } from "./size.ts";

export const BEGIN = "<!-- heartbeat:lessons begin -->";
export const END = "<!-- heartbeat:lessons end -->";

const HEADING = "Lessons that the owner has confirmed. `heartbeat insight` changes them.";
const MORE = /^- And \d+ more: see/;

/**
 * A model's words, which stay words in markdown. Whatever could be a tag, a link, or an agent's `@file` import becomes
 * code, and nothing is left that a prompt template would expand.
 */
const escapeMarkdown = (text: string): string =>
  text
    .replace(/heartbeat:(?=lessons)/gi, "heartbeat: ")
    .replaceAll("`", "")
    .replaceAll("${", "$ {")
    .replace(/\S*(?:[@<[\]\\&*]|:\/\/|www\.)\S*/g, code);

/** The lines between the markers, at most `maxLines` of them. Orphans never give way, and the most learned come next. */
export function lessonLines(
  confirmed: readonly Insight[],
  maxLines: number,
  orphans: readonly string[] = [],
): string[] {
  const known = confirmed.toSorted(mostLearnedFirst).map((insight) => `- ${escapeMarkdown(insightText(insight))}`);
  const lines = [...orphans, ...known];
  if (lines.length > 0 && lines.length < maxLines) return [HEADING, ...lines];
  if (lines.length === 0 || maxLines < orphans.length + 2) return lines.slice(0, Math.max(orphans.length, maxLines));
  const shown = lines.slice(0, maxLines - 2);
  return [HEADING, ...shown, `- And ${lines.length - shown.length} more: see \`heartbeat insight list\`.`];
}

/**
 * The lessons in a block on which the bank holds no word of the owner's. The bank that they were confirmed in is lost,
 * so the block is their only copy.
 */
export function orphansIn(block: string, bank: readonly Insight[]): string[] {
  const judged = bank
    .filter(({ by }) => by === "owner")
    .map(({ lesson }) => `- ${escapeMarkdown(asSentence(lesson))} `);
  return block
    .split(/[\r\n]/)
    .filter((line) => line.startsWith("- ") && !MORE.test(line) && !judged.some((start) => line.startsWith(start)));
}

/** A file's text around its block, or what is wrong with its markers. */
export type SplitFile = { before: string; after: string; eol: string; hasBlock: boolean } | { broken: string };

/**
 * `before` ends with the first marker's line and `after` starts with the second's, which are added at the end of a file
 * that has none. A marker that is damaged, doubled or alone is never guessed at, since the owner's text lies beyond it.
 */
export function splitAtMarkers(text: string): SplitFile {
  const lines = text.match(LINE) ?? [];
  const eolOf = (part: string): string | undefined => /\r\n|\r|\n/.exec(part)?.[0];
  const marks = lines.flatMap((line, at) => (/heartbeat:lessons/i.test(line) ? [{ at, is: line.trim() }] : []));
  const [begin, end] = marks;
  if (!begin) {
    const eol = eolOf(text) ?? "\n";
    const gap = text.trim() === "" ? "" : /[\r\n]$/.test(text) ? eol : eol + eol;
    return { before: `${text}${gap}${BEGIN}${eol}`, after: `${END}${eol}`, eol, hasBlock: false };
  }
  const stray = marks.find(({ is }, at) => is !== [BEGIN, END][at]);
  if (stray) return { broken: `line ${stray.at + 1} holds a marker that is damaged, doubled or out of order` };
  if (!end) return { broken: `the block that begins on line ${begin.at + 1} has no end` };
  return {
    before: lines.slice(0, begin.at + 1).join(""),
    after: lines.slice(end.at).join(""),
    eol: eolOf(lines[begin.at] as string) as string,
    hasBlock: true,
  };
}
