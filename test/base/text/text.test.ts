import { expect, test } from "bun:test";
import { errorLine } from "../../../scripts/base/text/error-line.ts";
import { pageText } from "../../../scripts/base/text/page-text.ts";
import { clip, opening, plain, tail, titleInMarkdown } from "../../../scripts/base/text/text.ts";

test.each([
  ["It fails.\n\nMore on that.", "It fails."],
  ["It asks in vain for:\n\n- logo.png\n\nMore on that.", "It asks in vain for: - logo.png"],
  ["It throws:\n\n```text\nTypeError\n```\n\nMore on that.", "It throws: TypeError"],
  ["It fails.\n```\nlong output\n```", "It fails."],
])("the opening of %j never stops at a colon", (text, expected) => expect(opening(text)).toBe(expected));

test.each([
  ["## Description\n\nIt fails.\n\nMore.", "It fails."],
  ["# Pull request\r\n### Why\r\nIt fails.", "It fails."],
  ["Description\n---\n**What is wrong?**\n\nIt fails.", "It fails."],
  ["**It fails.**\n\nMore.", "**It fails.**"],
  ["**Summary**\n\n**Apples now cost 5**\n\nMore.", "**Apples now cost 5**"],
  ["#12 fails.\n\nMore.", "#12 fails."],
])("the opening of %j is no heading", (text, expected) => expect(opening(text)).toBe(expected));

test.each([
  ["Persian", "می\u200cخواهم API\u200cها"],
  ["Sinhala", "ශ්\u200dරී ලංකා"],
  ["Malayalam", "അവന്\u200d"],
  ["Hebrew", "גרסה\u200f 2"],
  ["Arabic", "\u0600١٢"],
  ["Mongolian", "ᠬᠠᠷ\u180eᠠ"],
  ["Khmer", "ខ្មែរ\u200bភាសា"],
  ["Japanese", "葛\u{e0100}城"],
  ["emoji", "👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}"],
])("cleaning keeps the spelling of %s", (_, text) => expect(plain(text)).toBe(text));

test.each([
  ["a\u200c\u200d\u200b\ufe0f\u200eb", "ab"],
  ["😀\ufe0f\ufe01\u{e0145}\u{e0045}", "😀\ufe0f"],
  ["🏴\u{e0065}\u{e0076}\u{e0069}\u{e006c}\u{e007f}", "🏴"],
  ["م\u202e\u200c\u200d\u200c\u2066ا", "ما"],
])("but %j hides nothing", (text, shown) => expect(plain(text)).toBe(shown));

test("text is not cut within a letter or an emoji", () =>
  expect([clip("ab👩\u200d💻cd", 5), clip("ab😀cd", 4), clip("cafe\u0301s", 5)]).toEqual(["ab…", "ab…", "caf…"]));

test("text is not cut within a word", () => {
  const text = "never merge unchecked work";
  expect([clip(text, 16), clip(text, 22), tail(text, 12), tail(text, 15)]).toEqual([
    "never merge…",
    "never merge unchecked…",
    "…work",
    "…unchecked work",
  ]);
});

test.each([
  ["Error: first\nTypeError: x is null\n    at run (a.js:1:1)\n\nNode.js v24", "TypeError: x is null"],
  ['Traceback (most recent call last):\n  File "a.py"\njson.JSONDecodeError: no\n', "json.JSONDecodeError: no"],
  ["panic: index out of range\n\ngoroutine 1 [running]:", "panic: index out of range"],
  ["thread 'main' panicked at a.rs:1:1:\nno key\nnote: run", "thread 'main' panicked at a.rs:1:1:\nno key"],
  ["    at handleError: x\n0 errors", undefined],
])("the error line of %j", (output, line) => expect(errorLine(output)).toBe(line));

test.each([
  '[a](https://example.org "HIDDEN")',
  "[a](<HIDDEN words>) [](HIDDEN)",
  "a\n\n[unused]: https://example.org 'HIDDEN'",
  "a\n\n[HIDDEN\nlabel]: x",
  "![HIDDEN](a.png)",
  'a <img alt="HIDDEN"> <span title="b > HIDDEN">c</span> <HIDDEN>',
  "<div\nHIDDEN\n>a</div>",
  "a <?HIDDEN ?> <!HIDDEN> <![CDATA[HIDDEN]]> <!-- HIDDEN -->",
  "a <svg>HIDDEN</svg> <video>HIDDEN</video> <p hidden>HIDDEN</p>",
  "```js HIDDEN\na\n```",
  "| a |\n|---|\n| b | HIDDEN |",
  "a\n\n[^note]: HIDDEN words",
  `${"> ".repeat(300)}HIDDEN`,
])("the page does not show all of %j", (markdown) => expect(pageText(markdown)).not.toContain("HIDDEN"));

test("what the page shows is kept, with its code as it was typed", () => {
  const code = '```\n<a title="b">\n  [c](d "e")\n```';
  const shown = `It fails\n\nOn \`Vec<T>\` & the docs, https://example.org/a.\n\n- [x] one\n- two\n\n${code}\n\n| a | b |\n| 1 | 2 |`;
  const typed = `## It fails\nOn \`Vec<T>\` &amp; [the **docs**](x), https://example.org/a.\n* [x] one\n* two\n${code}\n\na | b\n-|-\n1 | 2`;
  expect(pageText(typed)).toBe(shown);
});

test("a title's HTML, links and images stay text in markdown, and its code stays code", () =>
  expect(titleInMarkdown("Mend <img src=x> ![a](b) in `Vec<T>`")).toBe("Mend &lt;img src=x> ![a]\\(b) in `Vec<T>`"));
