import type { Identity } from "../../../base/git/git.ts";
import { afterHeadings, clip, paragraphs } from "../../../base/text/text.ts";
import { scrubPlain } from "./scrub.ts";

const WIDTH = 72;
/** commitlint's limit for a line without a URL. */
const LONGEST = 100;

/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** Punctuation that ends something, and what git or commitlint would read as a comment, a reference or a trailer. */
const STARTS_NO_LINE = /^(?:[\p{Pe}\p{Pf}、。，．：；！？・]+\s*$|#|[\w-]+:(?!\/\/)|BREAKING\b)/u;

function joined(pieces: readonly string[], joins: (last: string, piece: string) => boolean): string[] {
  const result: string[] = [];
  for (const piece of pieces) {
    const last = result.at(-1);
    result.push(last && joins(last, piece) ? `${result.pop()}${piece}` : piece);
  }
  return result;
}

/** A line in the pieces between which it may break, each with the space that follows it. */
function piecesOf(line: string): string[] {
  const segmented = (text: string, granularity: "word" | "grapheme"): string[] =>
    Array.from(new Intl.Segmenter(undefined, { granularity }).segment(text), ({ segment }) => segment);
  const pieces = (line.match(/[ \t]*[^ \t]+[ \t]*/g) ?? [])
    .flatMap((word) => word.split(/(https?:\/\/[!-~]+[ \t]*)/))
    .flatMap((word) => {
      if (/^https?:\/\//.test(word)) return [word];
      // Only between their own words, so that a name in Latin letters stays whole.
      const parts = UNSPACED.test(word)
        ? word.split(/([ -~]+)/).flatMap((run) => (UNSPACED.test(run) ? segmented(run, "word") : run))
        : [word];
      return parts.flatMap((part) => (part.length > LONGEST ? segmented(part, "grapheme") : part));
    })
    .filter(Boolean);
  return joined(
    pieces,
    (last, piece) => (STARTS_NO_LINE.test(piece) || /\p{Ps}$/u.test(last)) && last.length + piece.length <= LONGEST,
  );
}

/** Marks above and below a letter take no column, but commitlint counts them. */
const fits = (line: string): boolean => Bun.stringWidth(line) <= WIDTH && line.length <= LONGEST;

const wrapped = (text: string): string =>
  text
    .split("\n")
    .flatMap((line) => joined(piecesOf(line), (last, piece) => fits((last + piece).trimEnd())))
    .map((line) => line.trimEnd())
    .join("\n");

/** The title, the summary's first paragraph, and any note of a breaking change, which release tools look for. */
export function commitMessage({ title, summary }: { title: string; summary: string }, signer: Identity | null): string {
  // The note is often in bold or an item, and tools find it only as a plain paragraph.
  const noted = summary.replace(/^[ *_-]*(BREAKING[ -]CHANGE)[*_]*:[*_]* +/gm, "\n$1: ");
  const [lead = "", ...rest] = scrubPlain(afterHeadings(noted).replace(/^#+ .*/gm, ""), 4000).split(/\n\s*\n/);
  const kept = [lead, ...rest.filter((part) => /^BREAKING[ -]CHANGE: (?!([Nn]one|[Nn]o|N\/A)\W*$)/.test(part))];
  const body = kept.filter((part) => !part.includes("```")).map((part) => wrapped(clip(part, 800)));
  return `${paragraphs(title, ...body, signer && `Signed-off-by: ${signer.name} <${signer.email}>`)}\n`;
}
