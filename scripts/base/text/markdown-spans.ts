export type Span = [start: number, end: number];

interface Node {
  type: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** Where GitHub will surely see code, and where HTML. `without` names constructs that will have been escaped. */
export function spansOf(markdown: string, without: string[] = []): { code: Span[]; html: Span[] } {
  // Code and HTML begin with one of these, and plain sentences need no parser.
  if (!/[`<\t]|~~~| {4}/.test(markdown)) return { code: [], html: [] };
  const { fromMarkdown }: typeof import("mdast-util-from-markdown") = require("mdast-util-from-markdown");
  const hasTable = /^[ >]*\|?[ :]*-+[ :]*(\|[ :|-]*)$|^[ >]*\|[ :-]+$/m.test(markdown);
  // A table's cells and a bare link are split off before code is looked for, so there it may not be code.
  const mayBeSplit = ([start, end]: Span): boolean =>
    (hasTable && /[|\n]/.test(markdown.slice(start, end))) ||
    /(https?:\/\/|www\.)\S*$/.test(markdown.slice(markdown.lastIndexOf("\n", start) + 1, start));

  const found = { code: [] as Span[], html: [] as Span[] };
  const visit = ({ type, position, children = [] }: Node): void => {
    const span: Span = [position?.start.offset ?? 0, position?.end.offset ?? 0];
    if (type === "code" || (type === "inlineCode" && !mayBeSplit(span))) found.code.push(span);
    if (type === "html") found.html.push(span);
    children.forEach(visit);
  };
  visit(fromMarkdown(markdown, { extensions: [{ disable: { null: without } }] }));
  return found;
}

/** A `<!--` in code is shown as written, and so is one in a sentence that nothing closes. */
export function withoutComments(markdown: string): string {
  if (!markdown.includes("<!--")) return markdown;
  const { code, html } = spansOf(markdown);
  const within = (spans: Span[], at: number): boolean => spans.some(([start, end]) => start <= at && at < end);
  let [kept, from] = ["", 0];
  for (const { index } of markdown.matchAll(/<!--/g)) {
    if (index < from || within(code, index)) continue;
    const close = markdown.indexOf("-->", index + 4);
    if (close < 0 && !within(html, index)) continue;
    kept += markdown.slice(from, index);
    from = close < 0 ? markdown.length : close + 3;
  }
  return kept + markdown.slice(from);
}
