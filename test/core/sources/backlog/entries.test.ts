import { expect, test } from "bun:test";
import { DAY, iso } from "../../../../scripts/base/time/time.ts";
import { jsonSchemaOf, OPINION } from "../../../../scripts/core/agents/results.ts";
import { backlogOf, settledBy, surplusOf, twinOf } from "../../../../scripts/core/sources/backlog/entries.ts";
import { isSameAs } from "../../../../scripts/core/sources/proposals/proposal.ts";
import { composeSlate } from "../../../../scripts/core/sources/sweep/slate.ts";
import { NOW, taskWith } from "../../../support/properties.ts";

const entry = (fields) => taskWith({ stage: "proposed", found: { by: "sweep", commit: "c", at: iso(NOW) }, ...fields });
const titles = (list) => list.map(({ title }) => title);
const limits = { slate: { small: 1, medium: 0, large: 1 }, caps: { open: 9, perRepo: 9 } };

test("the backlog keeps a repository's best 20 and the org's best 100, for 30 days, and every vulnerability", () => {
  const last = entry({ rank: 500, vulnerability: true });
  const many = (n, repos) => Array.from({ length: n }, (_, rank) => entry({ rank, repoId: `r${rank % repos}` }));
  const dropped = (tasks, now = NOW) => surplusOf([last, ...tasks.toReversed()], now).map(({ task }) => task.rank);

  expect(backlogOf([...many(2, 1).reverse(), last]).map(({ rank }) => rank)).toEqual([500, 0, 1]);
  expect(dropped(many(22, 1))).toEqual([20, 21]);
  expect(dropped(many(101, 10))).toEqual([100]);
  expect([29, 30].map((days) => dropped(many(1, 1), NOW + days * DAY))).toEqual([[], [0]]);
});

test("two faults in one file are two entries, and a rewording is none", () => {
  const paths = ["parse.rs"];
  const known = [entry({ title: "Parse negative durations", paths })];
  const isKnown = (title, more) => Boolean(twinOf(taskWith({ title, paths, ...more }), known));

  expect(isKnown("Fix parsing of a negative duration")).toBe(true);
  expect(isKnown("Parse fractional durations")).toBe(false);
  expect(isKnown("Parse negative durations", { vulnerability: true })).toBe(false);
});

test.each([
  [false, "Reject a negative length in padStart", "Reject a negative length in padEnd"],
  [false, "Escape < in attributes", "Escape & in attributes"],
  [false, "Escape ' in attributes", 'Escape " in attributes'],
  [false, "Parse `as` in patterns", "Parse `is` in patterns"],
  [true, "Reject a negative length in padStart", "`padStart()`: reject negative lengths."],
  [true, "Parser: reject non-ASCII names", "Reject non ASCII names in the parser."],
  [true, "Reject a negative length in padStart", "Reject a negative length"],
])("in one file, these are one finding (%p): %s, and %s", (same, first, title) => {
  const paths = ["pad.js"];
  expect(Boolean(twinOf(taskWith({ title, paths }), [entry({ title: first, paths })]))).toBe(same);
});

test("a merged change has done its own title again, though that names another second file", () => {
  const pad = (...paths) => taskWith({ title: "Reject a negative length", paths });
  const merged = { ...pad("pad.js", "util.js"), stage: "shipped", shippedAt: iso(NOW) };
  expect(settledBy(pad("pad.js", "index.js"), [merged], NOW)).toContain("has done it");
  expect(settledBy(pad("repeat.js"), [merged], NOW)).toBeNull();
});

const flaw = (paths, more) => taskWith({ title: "Validate the file name", vulnerability: true, paths, ...more });
const offered = (...args) => ({ ...flaw(...args), createdAt: undefined });

test.each([
  [false, ["upload.js"], ["export.js"]],
  [false, ["upload.js", "test/all.test.js", "README.md"], ["export.js", "test/all.test.js", "README.md"]],
  [false, ["upload.js", "util.js"], ["export.js", "util.js"]],
  [true, ["upload.js", "test/a.test.js"], ["upload.js", "util.js", "test/b.test.js"]],
  [true, ["Cargo.lock"], ["Cargo.lock"]],
  [true, ["upload.js"], []],
])("vulnerabilities with one title are one (%p) in %j and %j", (same, first, second) => {
  const [open, topic] = [flaw(first), offered(second)];
  const merged = { ...open, stage: "shipped", shippedAt: iso(NOW) };

  expect({
    twin: Boolean(twinOf(topic, [open])),
    done: Boolean(settledBy(topic, [merged], NOW)),
    slate: composeSlate([open, topic], [], limits, NOW).picked.length === 1,
    tenant: [open, merged].map((task) => isSameAs(task, topic, "scout", NOW)),
  }).toEqual({ twin: same, done: same, slate: same, tenant: [same, same] });
});

test("the owner's no to a vulnerability covers a rewording, but none in other files or already told apart", () => {
  const refused = flaw(["upload.js"], { stage: "closed", closed: { by: "owner", reason: "", at: iso(NOW) } });
  const topics = [
    offered(["upload.js", "util.js"]),
    offered(["upload.js"], { title: "Validate the uploaded file name" }),
    offered(["export.js"]),
  ];
  const pad = (name) => ({ title: `Reject a negative length in ${name}` });
  const noToStart = { ...refused, ...pad("padStart") };

  expect(topics.map((topic) => Boolean(settledBy(topic, [refused], NOW)))).toEqual([true, true, false]);
  const reworded = offered(["upload.js"], { title: "Refuse a negative length in padStart" });
  expect(settledBy(reworded, [noToStart], NOW)).toContain("closed before");
  expect(settledBy(flaw(["upload.js"], pad("padEnd")), [noToStart], NOW)).toBeNull();
});

test("a vulnerability beside like work is put to the owner in public, and waits its turn in private", () => {
  const paths = ["search.rs"];
  const busy = [taskWith({ title: "Speed up the search", paths })];
  const slateFor = (hidden) =>
    composeSlate(
      [taskWith({ title: "Escape the search", paths, vulnerability: true, private: hidden })],
      busy,
      limits,
      NOW,
    );

  expect(titles(slateFor(false).picked)).toEqual(["Escape the search"]);
  expect(slateFor(true)).toMatchObject({ picked: [], passed: [{ canWait: true }] });
});

test("a fourth question waits until one of three is answered", () => {
  const decision = { question: "Which?", options: [] };
  const asking = ["A", "B", "C"].map((title) => taskWith({ title, decision, blocked: { kind: "human", reason: "" } }));
  const slateBeside = (tasks) => composeSlate([taskWith({ size: "large", decision })], tasks, limits, NOW);

  expect(slateBeside(asking)).toMatchObject({ picked: [], passed: [{ canWait: true }] });
  expect(slateBeside(asking.slice(1)).picked).toHaveLength(1);
});

test("`noticed` is optional, and a malformed one costs only itself", () => {
  const read = (noticed) => OPINION.read.parse({ verdict: "merge", summary: "", noticed }).noticed;

  expect([undefined, null, "none"].map((each) => read(each) ?? [])).toEqual([[], [], []]);
  expect(read([{ why: "No title" }, { title: "Pears", why: "Sour" }])).toMatchObject([{ title: "Pears", kind: "bug" }]);
  expect(jsonSchemaOf(OPINION).required).not.toContain("noticed");
  expect(jsonSchemaOf(OPINION).properties.noticed.items.required).toEqual(["title", "why"]);
});
