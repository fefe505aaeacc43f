import { code, fenced, paragraphs, withFullStop } from "../../../base/text/text.ts";
import type { Comparison, Difference } from "../../task/proof.ts";
import { scrubMarkdown } from "./scrub.ts";

const number = (n: number): string => n.toLocaleString("en");
export const casesText = (n: number): string => `${number(n)} ${n === 1 ? "case" : "cases"}`;

/** Such as `3 of 20,000 cases changed`. */
export const casesChanged = ({ changed, cases }: Comparison): string =>
  `${number(changed)} of ${casesText(cases)} changed`;

/** What a page would hide, fold into one space, or take for the end of a cell. */
const UNSEEN = /[\p{C}\p{Default_Ignorable_Code_Point}]|[^\S ]|(?<=^| ) | $|\\(?=\|)/gu;
const ESCAPES: Record<string, string> = { " ": "␣", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/** An input or a result with every character in sight, since a stray space may be the whole difference. */
export const spelledOut = (value: string): string =>
  value.replace(UNSEEN, (sign) => ESCAPES[sign] ?? `\\u{${sign.codePointAt(0)?.toString(16)}}`);

/** Words for a result that has no text. */
export const absence = (value: string | null): string => (value === null ? "(not printed)" : "(empty)");

const valueText = (value: string | null): string => (value ? code(spelledOut(value)) : absence(value));

const cell = (value: string | null): string => scrubMarkdown(valueText(value), 1000).replace(/\\*\|/g, "\\|");

export const exampleText = ({ input, before, after }: Difference): string =>
  `${valueText(input)} gave ${valueText(before)}, and now gives ${valueText(after)}`;

/** What the table leaves out, in a sentence or two, or nothing. */
export const comparisonNotes = ({ changed, rows, unstable }: Comparison): string =>
  [
    changed > rows.length &&
      `${number(changed - rows.length)} of the changed cases ${changed - rows.length === 1 ? "is" : "are"} not shown.`,
    unstable && `The count leaves out ${casesText(unstable)} on which two runs of the base disagree.`,
  ]
    .filter(Boolean)
    .join(" ");

export const noEvidenceText = (reason: string): string => `The probe is no evidence: ${withFullStop(reason)}`;

/** The count, and a table of examples. */
export function comparisonText(comparison: Comparison): string {
  const rows = comparison.rows.map(({ input, before, after }) => `| ${[input, before, after].map(cell).join(" | ")} |`);
  return paragraphs(
    `**${casesChanged(comparison)}**`,
    rows.length > 0 && ["| Input | Before | After |", "|---|---|---|", ...rows].join("\n"),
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
