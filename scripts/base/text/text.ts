import { withoutInvisible } from "./invisible.ts";
import { spansOf, withoutComments } from "./markdown-spans.ts";

export { showingInvisible, withoutInvisible } from "./invisible.ts";

/** Markdown as its reader saw it: without comments, which may be unclosed or nested, or invisible characters. */
export function visibleText(markdown: string): string {
  const text = withoutInvisible(markdown);
  const rest = withoutComments(text).replace(/^ {0,3}\[[^\]\n]*\]:[ \t]*(#|<>)[ \t].*$/gm, "");
  return rest === text ? text.trim() : visibleText(rest);
}

/** The start of a text that was cut, without the piece of a word that it may end in, and with a sign of the cut. */
export function cutAfterWord(text: string, kept: string): string {
  const words = /\s/.test(text.charAt(kept.length)) ? kept : kept.replace(/\s\S{1,40}$/, "");
  return `${words.trimEnd()}…`;
}

/** Cuts text to a length: after a word unless that is very long, and never within a letter or an emoji, which may be several characters. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  // Plain letters need no segmenter, whose tables take several megabytes.
  const isPlain = /^[ -~]{3}$/.test(text.slice(most - 2, most + 1));
  const cut = isPlain ? most - 1 : new Intl.Segmenter().segment(text.slice(0, most + 1)).containing(most - 1)?.index;
  return cutAfterWord(text, text.slice(0, cut).toWellFormed());
}

/** The end of a text, from the start of a word unless that is very long. */
export const tail = (text: string, most: number): string =>
  text.length <= most
    ? text
    : `…${text
        .slice(-most)
        .replace(/^(\S{0,40}\s|.)/su, "")
        .toWellFormed()}`;

export const oneLine = (text: string, most = 200): string => clip(plain(text).replace(/\s+/g, " ").trim(), most);

const mostBackticks = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

/** A fenced block that its content cannot close. */
export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, mostBackticks(text) + 1));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** A code span that its content cannot close. */
export function code(text: string): string {
  const marks = "`".repeat(mostBackticks(text) + 1);
  const pad = marks.length > 1 ? " " : "";
  return `${marks}${pad}${oneLine(text, 300)}${pad}${marks}`;
}

/** A title for a line of markdown, in which its HTML, links and images stay text. */
export function titleInMarkdown(title: string): string {
  const line = flat(title);
  const { code: spans } = spansOf(`# ${line}`, ["htmlText", "autolink"]);
  const inCode = (at: number): boolean => spans.some(([start, end]) => start <= at + 2 && at + 2 < end);
  return line.replace(/[\\<]|(?<=\])\(/g, (sign, at) => (inCode(at) ? sign : sign === "<" ? "&lt;" : `\\${sign}`));
}

export const count = (n: number, noun: string, plural = `${noun}s`): string => `${n} ${n === 1 ? noun : plural}`;

export const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join("\n");

/** Joins the parts that are there, with a blank line between them. */
export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

export function slug(title: string): string {
  const words = title
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}'’]/gu, "")
    .match(/[a-z0-9]+/g) ?? ["change"];
  return words
    .reduce((kept, word, at) =>
      kept.split("-").length === at && kept.length + word.length < 48 ? `${kept}-${word}` : kept,
    )
    .slice(0, 48);
}

/** The number of the line that holds this position. */
export const lineAt = (text: string, index: number): number => text.slice(0, index).split("\n").length;

/** A line after `#`, or a few words that are no sentence, underlined or in bold. */
const HEADING =
  /^(?:#{1,6} .*|[^\n.!]{1,40}\n(?:={3,}|-{3,})|\*\*(?:[^*\n.!]{1,40}[?:]|[^*\s.!]+(?: [^*\s.!]+){0,2})\*\*:?)[ \t\r]*\n/;

/** A text from its first words on, past the headings with which a template starts. */
export const afterHeadings = (text: string): string =>
  HEADING.test(text.trim()) ? afterHeadings(text.trim().replace(HEADING, "")) : text.trim();

/** The opening of a model's text, as one short paragraph. One that ends in a colon takes in what it leads up to. */
export function opening(text: string): string {
  const [first = "", next = ""] = afterHeadings(text)
    .split(/\n\s*\n|```\w*/)
    .filter((part) => part.trim());
  return oneLine(/:\s*$/.test(first) ? `${first} ${next}` : first, 320);
}

/** The same, with a sign if more follows. */
export function excerpt(text: string): string {
  const start = opening(text);
  return start === flat(text) || start.endsWith("…") ? start : `${start} …`;
}

/** Someone's words, as material that cannot pass for part of the prompt. */
export const quoted = (text: string, most = 8000): string => fenced(clip(visibleText(text), most), "text");

export const pathsText = (paths: readonly string[], most = 12): string =>
  [...paths.slice(0, most).map(code), ...(paths.length > most ? [`and ${paths.length - most} more`] : [])].join(", ");

/** Text from elsewhere, without what is invisible or could redraw a terminal. */
export const plain = (text: string): string => withoutInvisible(Bun.stripANSI(text));

/** On one line, and whole. */
export const flat = (text: string): string => oneLine(text, Number.POSITIVE_INFINITY);

export const dollars = (usd: number): string => `$${usd.toFixed(2)}`;

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export const shortSha = (sha: string): string => sha.slice(0, 12);

export const withFullStop = (text: string): string => text.replace(/\.?$/, ".");
