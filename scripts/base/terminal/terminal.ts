import { isatty } from "node:tty";
import type { styleText } from "node:util";
import { cutAfterWord, flat } from "../text/text.ts";

export const atTerminal = (): boolean => isatty(1);

export const canRedraw = (): boolean => atTerminal() && process.env.TERM !== "dumb";

/** Away from a terminal, that of the classic one. */
export const screenSize = (): { columns: number; rows: number } => ({
  columns: Math.max(30, process.stdout.columns || 80),
  rows: process.stdout.rows || 24,
});

const util = (): typeof import("node:util") => require("node:util");

/** Colour, unless output is not a terminal or NO_COLOR is set. */
export const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
  canRedraw() && !process.env.NO_COLOR ? util().styleText(style, text, { validateStream: false }) : text;

/** Text on one line, in at most so many columns, which wide characters take two of. */
export function shortened(text: string, width: number): string {
  const line = flat(text);
  return Bun.stringWidth(line) <= width ? line : cutAfterWord(line, Bun.sliceAnsi(line, 0, Math.max(0, width - 1)));
}

/** The same broken into lines, and cut after `most` of them. A word that is too long, such as a link, stays whole. */
export function wrapped(text: string, width: number, most = Number.POSITIVE_INFINITY): string[] {
  const lines = Bun.wrapAnsi(flat(text), width, { hard: false }).split("\n");
  return lines.length <= most
    ? lines
    : [...lines.slice(0, most - 1), shortened(lines.slice(most - 1).join(" "), width)];
}

export function showProgress(text: string, kind?: "act"): void {
  if (!kind) console.log(paint("dim", `  · ${flat(text)}`));
}

/** Rows as columns that line up. */
export function columns(rows: readonly (readonly string[])[]): string {
  const width = (at: number): number => Math.max(...rows.map((row) => Bun.stringWidth(row[at] ?? "")));
  const widths = (rows[0] ?? []).map((_, at) => width(at));
  const padded = (cell: string, at: number): string =>
    cell + " ".repeat(Math.max(0, (widths[at] ?? 0) - Bun.stringWidth(cell)));
  return rows.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd()).join("\n");
}
