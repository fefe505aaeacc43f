import { code, fenced, paragraphs, withFullStop } from "../../../base/text/text.ts";
import { shortened } from "../../proof/cases.ts";
import type { Comparison, Difference } from "../../task/proof.ts";
import { scrubMarkdown } from "./scrub.ts";

const number = (n: number): string => n.toLocaleString("en");
export const casesText = (n: number): string => `${number(n)} ${n === 1 ? "case" : "cases"}`;

/** Such as `3 of 20,000 cases changed`. */
export const casesChanged = ({ changed, cases }: Comparison): string =>
  `${number(changed)} of ${casesText(cases)} changed`;

/** What a page would hide, fold into one space, or take for the end of a cell, and the signs that stand for those. */
const UNSEEN = /[\p{C}\p{Default_Ignorable_Code_Point}␣⇥↵␍]|⟨(?=U\+)|[^\S ]|(?<=^| ) | $|\\(?=\|)/gu;
/** None has a backslash, so that a tab is told from the `\t` that a probe prints. */
const SIGNS: Record<string, string> = { " ": "␣", "\t": "⇥", "\n": "↵", "\r": "␍" };
/** One character of each thing that acts on a forge even in code: a closing reference, a marker, `[skip ci]`. */
const ACTING = /#(?=\d)|(?<=GH)-|(?<=https?):|<(?=!--)|\[/gi;

const signFor = (character: string): string =>
  SIGNS[character] ?? `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;

/** An input or a result with every character in sight, since a stray space may be the whole difference. */
export const spelledOut = (value: string): string => value.replace(UNSEEN, signFor);

/** Words for a result that has no text. */
export const absence = (value: string | null): string => (value === null ? "(not printed)" : "(empty)");

/** Spelled out so far that scrubbing, which would reword it, finds nothing to do. */
function inert(value: string): string {
  const text = spelledOut(value);
  return scrubMarkdown(code(text), 1000) === code(text) ? text : text.replace(ACTING, signFor);
}

/** Where `code` would cut it. */
const MAX_SPAN_CHARS = 300;

/** A case's input and results as markdown. Results that grow too long as they are spelled out are cut to where they differ. */
function valuesOf(row: Difference, most = Number.POSITIVE_INFINITY): string[] {
  const { before, after } = shortened(row, most);
  if ([before, after].some((value) => value && inert(value).length > MAX_SPAN_CHARS))
    return valuesOf(row, Math.min(most / 2, 128));
  return [row.input, before, after].map((value) => (value ? code(inert(value)) : absence(value)));
}

const cell = (value: string): string => scrubMarkdown(value, 1000).replace(/\\*\|/g, "\\|");

export function exampleText(row: Difference): string {
  const [input, before, after] = valuesOf(row);
  return `${input} gave ${before}, and now gives ${after}`;
}

/** What the table leaves out, in a sentence or two, or nothing. */
export const comparisonNotes = ({ changed, rows, unstable, unreadable, lastInDoubt }: Comparison): string =>
  [
    changed > rows.length &&
      `${number(changed - rows.length)} of the changed cases ${changed - rows.length === 1 ? "is" : "are"} not shown.`,
    unstable && `The count leaves out ${casesText(unstable)} on which two runs of the base disagree.`,
    unreadable &&
      `The count leaves out ${casesText(unreadable)} with U+FFFD, which may stand for any bytes that are not UTF-8.`,
    lastInDoubt && "The count leaves out the last case, since the lines after it differ and may be part of its result.",
  ]
    .filter(Boolean)
    .join(" ");

export const noEvidenceText = (reason: string): string => `The probe is no evidence: ${withFullStop(reason)}`;

/** The count, and a table of examples. */
export function comparisonText(comparison: Comparison): string {
  const rows = comparison.rows.map((row) => `| ${valuesOf(row).map(cell).join(" | ")} |`);
  return paragraphs(
    `**${casesChanged(comparison)}**`,
    rows.length > 0 && ["| Input | Before | After |", "|---|---|---|", ...rows].join("\n"),
    rows.some((row) => row.includes("⟨U+")) && "⟨U+…⟩ stands for a character that cannot be shown here as it is.",
    comparisonNotes(comparison),
  );
}

/** A script or a diff, folded away under a title of heartbeat's own. */
export function folded(title: string, text: string, language: string): string {
  const block = fenced(text, language);
  const safe = scrubMarkdown(block, Number.POSITIVE_INFINITY);
  const altered =
    safe !== block && "This copy differs from what was run, since some of its text would act on the forge.";
  return paragraphs(`<details><summary>${title}</summary>`, safe, altered, "</details>");
}

export const foldedProbe = (script: string): string =>
  folded("The probe: run it from the top of the repository, before and after", script, "sh");
