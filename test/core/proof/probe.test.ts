import { expect, test } from "bun:test";
import { knownSecrets } from "../../../scripts/base/text/secrets.ts";
import { runProbe } from "../../../scripts/core/cycle/run-probe.ts";
import { compareCases, readCases, shortened, unstableIn } from "../../../scripts/core/proof/cases.ts";
import { findUnstable, probe } from "../../../scripts/core/proof/probe.ts";
import { comparisonText, foldedProbe } from "../../../scripts/core/views/text/comparison-text.ts";
import { changeTo, harnessOf, prepared } from "./bench.ts";

const compared = (before, after) => compareCases(readCases(before), readCases(after), new Set());

test("a case that only one side prints is a difference, and neither noise nor a repeat is a case", () => {
  expect(compared(["Compiling", "a\t1", "a\t1", "b\t2", "s\t1", "s\t2"], ["c\t", "a\t1", "s\t2", "s\t1"])).toEqual({
    cases: 4,
    changed: 3,
    rows: [
      { input: "b", before: "2", after: null },
      { input: "s", before: "1\n2", after: "2\n1" },
      { input: "c", before: null, after: "" },
    ],
  });
});

test("a result goes on over lines with no tab, and an input may hold a tab in quotes", () => {
  expect([
    ...readCases(["Compiling", "a\t{", " n: 1", "}", 'f("a\tb")\t1', 'f("a\tc")\t2\t3', 'odd"\tx', "y"]),
  ]).toEqual([
    ["a", "{\n n: 1\n}"],
    ['f("a\tb")', "1"],
    ['f("a\tc")', "2\t3"],
    ['odd"', "x\ny"],
  ]);
});

test("a timing after a case neither hides its change nor counts as one", () => {
  const run = (result, took) => readCases([`a\t${result}`, `Done in ${took}s`]);
  expect(unstableIn(run(1, 5), run(1, 6), run(2, 7))).toEqual([]);
  expect(unstableIn(run(1, 5), run(1, 6), run(1, 7))).toEqual(["a"]);
});

test("a case with U+FFFD may be seen to change, but never to stay the same", () => {
  const comparison = compared(["a\t\uFFFD", "b\t\uFFFD", "c\t1"], ["a\t\uFFFD", "b\té", "c\t1"]);
  expect(comparison).toMatchObject({ cases: 2, changed: 1, unreadable: 1 });
  expect(comparisonText(comparison)).toContain("The count leaves out 1 case with U+FFFD");
});

test("the base is run again only while a difference may be chance", async () => {
  // Each letter is a case, and a capital is its other result.
  const cases = (text) => new Map([...text].map((letter) => [letter.toLowerCase(), letter]));
  async function seen(head, ...later) {
    let runs = 0;
    const found = await findUnstable(cases("abcd"), cases(head), () => ({ cases: cases(later[runs++] ?? "abcd") }));
    return [runs, found.failure ?? [...found.unstable].join("")];
  }
  expect(await seen("abcd")).toEqual([0, ""]);
  expect(await seen("Abcd")).toEqual([1, ""]);
  expect(await seen("ABcd", "Abcd", "abcd", "aBcd")).toEqual([3, "ab"]);
  expect(await seen("ABcd", "Abcd")).toEqual([5, "a"]);
  expect(await seen("ABCD", "Abcd", "abcd", "abcd", "aBcd", "abcd", "abCd")).toEqual([
    6,
    expect.stringContaining("vary by chance"),
  ]);
});

test("one odd difference is shown among a thousand that are alike", () => {
  const lines = (result) => Array.from({ length: 1000 }, (_, n) => `${n}\t${result(n)}`);
  const odd = { 700: "TypeError: no", 800: "-5", 900: "901 " };
  const { changed, rows } = compared(
    lines((n) => n + 1),
    lines((n) => odd[n] ?? n + 2),
  );
  expect([changed, rows.length]).toEqual([1000, 5]);
  expect(rows.map(({ after }) => after)).toEqual(expect.arrayContaining(["2", ...Object.values(odd)]));
});

test("each function that changed is shown, however many ways another changed in", () => {
  const forms = [..."!#$%&*+,/:;<=>?@"];
  const before = [...forms.map((_, n) => `${n}: print\tx`), "1000: getValue\tx"];
  const after = [...forms.map((sign, n) => `${n}: print\tx${sign}`), "1000: getValue\tx!"];
  expect(compared(before, after).rows.map(({ input }) => input)).toContain("1000: getValue");
});

test("a long result is cut to where it differs", () => {
  const long = "x".repeat(500);
  expect(shortened({ input: "i", before: `${long}a`, after: `${long}b${long}` }, 4)).toEqual({
    input: "i",
    before: "…xxa",
    after: "…xxbx…",
  });
});

test("a probe's text and output stay text, and spaces stay in sight", () => {
  const rows = [
    { input: "a|b\\|c", before: " x  y", after: "x\u200by\t" },
    { input: "`@all <img>", before: null, after: "" },
  ];
  expect(comparisonText({ cases: 20_000, changed: 3, rows, unstable: 1 }).split("\n")).toEqual([
    "**3 of 20,000 cases changed**",
    "",
    "| Input | Before | After |",
    "|---|---|---|",
    "| `a\\|b⟨U+005C⟩\\|c` | `␣x ␣y` | `x⟨U+200B⟩y⇥` |",
    "| `` `@all <img> `` | (not printed) | (empty) |",
    "",
    "⟨U+…⟩ stands for a character that cannot be shown here as it is.",
    "",
    "1 of the changed cases is not shown. The count leaves out 1 case on which two runs of the base disagree.",
  ]);
  expect(foldedProbe("```\n</details>")).toEndWith("````sh\n```\n</details>\n````\n\n</details>");
  expect(foldedProbe("echo closes #1")).toMatch(/closes issue #1\n```\n\nThis copy differs/);
});

test.each([
  ["a\tb", "a\\tb", "`a⇥b` | `a\\tb`"],
  ["⇥", "⟨U+21E5⟩", "`⟨U+21E5⟩` | `⟨U+27E8⟩U+21E5⟩`"],
  ["[skip ci]", "(skip ci)", "`⟨U+005B⟩skip ci]` | `(skip ci)`"],
  ["fixes #12", "[#12]", "`fixes ⟨U+0023⟩12` | `[#12]`"],
  [
    "fix GH-1 <!-- heartbeat -->",
    "fix http://a/pull/1",
    "`fix GH⟨U+002D⟩1 ⟨U+003C⟩!-- heartbeat -->` | `fix http⟨U+003A⟩//a/pull/1`",
  ],
  [`${"\0".repeat(70)}1`, `${"\0".repeat(70)}2`, `\`…${"⟨U+0000⟩".repeat(32)}1\` | \`…${"⟨U+0000⟩".repeat(32)}2\``],
])("the table tells two results apart, and rewords neither (%#)", (before, after, shown) => {
  expect(comparisonText({ cases: 1, changed: 1, rows: [{ input: "i", before, after }] })).toContain(`| ${shown} |`);
});

const { shop, project, base } = await prepared({ answer: "41", token: "none" }, { overrides: { test: "true" } });
const head = changeTo(project, { answer: "42", token: "hunter2-hunter2", added: "" });
const RANDOM = "$(od -An -N8 -tx8 /dev/urandom)";

test("a probe runs in fresh checkouts with no network, and what is unstable on the base is dropped", async () => {
  shop.commands.length = 0;
  const script = `set -e; mkdir once; printf 'noise\\t%s\\n' "$(cat answer)" >&2
printf '%s\\t%s\\n' answer "$(cat answer)" same 1 dice "${RANDOM}" "${RANDOM}" unseeded
if [ -e added ]; then printf 'new\\tyes\\n'; fi`;
  expect((await probe(shop, base, head, script)).comparison).toEqual({
    cases: 3,
    changed: 2,
    unstable: 2,
    rows: [
      { input: "answer", before: "41", after: "42" },
      { input: "new", before: null, after: "yes" },
    ],
  });
  expect(shop.commands.map(({ network }) => network.registries)).toEqual(Array(8).fill(false));
});

test.each([
  ["printf 'a\\t1\\n'; echo broken >&2; exit 1", { reason: "it fails on the base: `broken`" }],
  ["test ! -e added", { reason: "it fails with the change", onlyOnHead: true }],
  [`printf 'a\\t%s\\n' "${RANDOM}"`, { reason: expect.stringContaining("no stable case") }],
  ["printf 'help\\tUsage:\\n'; cat answer", { reason: expect.stringContaining("after its only stable case differs") }],
  ["echo hello", { reason: expect.stringContaining("prints no case") }],
  [
    `printf '%s\\tseed %s\\n' a $PYTHONHASHSEED b 0`,
    { reason: expect.stringContaining("every stable case gives `seed 0`") },
  ],
  ["printf '%s\\t\\351\\n' a b", { reason: expect.stringContaining("U+FFFD") }],
  ["printf 'a\\t1\\n'; head -c 5000000 /dev/zero", { reason: "it prints a line of over 4 MB on the base" }],
  ["yes", { reason: "it prints over 200,000 lines or 16 MB on the base" }],
])("%s is no evidence", async (script, why) => {
  expect(await probe(shop, base, head, script)).toEqual({ is: "no-evidence", ...why });
});

test("a test runner's summary after the last case is no change, and a property that always holds is evidence", async () => {
  const { comparison } = await probe(
    shop,
    base,
    head,
    `printf '%s\\ttrue\\n' a b c; echo "$(ls | wc -l) filtered out"`,
  );
  expect(comparison).toEqual({ cases: 2, changed: 0, rows: [], lastInDoubt: true });
  expect(comparisonText(comparison)).toContain("leaves out the last case");
});

test("a probe that hangs is no evidence", async () => {
  expect((await probe({ ...shop, checkTimeoutMs: 100 }, base, head, "sleep 60")).reason).toStartWith(
    "it does not finish",
  );
});

test("a set-up that fails for the probe's run says nothing against the change", async () => {
  const recipe = { ...base.recipe, agentsCopy: { ...base.recipe.agentsCopy, setup: [["test ! -e added"]] } };
  expect(await probe(shop, { ...base, recipe }, head, "printf 'a\\t1\\n'")).toEqual({
    is: "no-evidence",
    reason: "its set-up, `test ! -e added`, fails with the change",
  });
});

test("a credential keeps a probe from running, and a case from being shown but not from counting", async () => {
  const harness = { ...harnessOf(shop), secrets: knownSecrets(["hunter2-hunter2"]) };
  const run = (script) => runProbe(harness, { private: true }, base, head, script);
  expect(await run("echo hunter2-hunter2")).toMatchObject({ script: null, probed: { is: "no-evidence" } });
  expect((await run(`printf 'token\\t%s\\n' "$(cat token)"`)).probed.comparison).toEqual({
    cases: 1,
    changed: 1,
    rows: [],
  });
});
