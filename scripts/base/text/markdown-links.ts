import type { fromMarkdown as parse } from "mdast-util-from-markdown";

type Node = ReturnType<typeof parse>["children"][number];

const within = (node: Node): Node[] => [node, ...("children" in node ? node.children.flatMap(within) : [])];

const percentEncoded = (sign: string): string => `%${sign.charCodeAt(0).toString(16)}`;

/** Writes `[guide][g]` as `[guide](URL)`, so that its definition, which no page shows, can go. */
export function withLinksInline(markdown: string): string {
  if (!markdown.includes("]:")) return markdown;
  const { fromMarkdown }: typeof import("mdast-util-from-markdown") = require("mdast-util-from-markdown");
  const nodes = fromMarkdown(markdown).children.flatMap(within);
  // The first definition of a name counts. One that starts with `^` is a footnote.
  const definitions = nodes.filter((node) => node.type === "definition").filter(({ label }) => label?.[0] !== "^");
  const references = nodes.filter((node) => "referenceType" in node);
  const edits = [
    ...references.flatMap(({ identifier, referenceType, position }) => {
      const url = definitions.find((each) => each.identifier === identifier)?.url;
      const end = position?.end.offset ?? 0;
      const start = referenceType === "shortcut" ? end : markdown.lastIndexOf("[", end - 1);
      return url === undefined ? [] : { start, end, text: `(${url.replace(/[ ()<>\\]/g, percentEncoded)})` };
    }),
    // `[BREAKING]: pears` was meant to be read, so it stays.
    ...definitions
      .filter(({ identifier, url }) => /^https?:/.test(url) || references.some((to) => to.identifier === identifier))
      .map(({ position }) => ({ start: position?.start.offset ?? 0, end: position?.end.offset ?? 0, text: "" })),
  ];
  return edits
    .sort((a, b) => b.start - a.start)
    .reduce((result, { start, end, text }) => result.slice(0, start) + text + result.slice(end), markdown);
}
