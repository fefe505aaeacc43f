import { describe, expect, test } from "bun:test";
import { randomLcg } from "d3-random";
import { AIMED_AT } from "../../../bench/learning/owners.ts";
import { simulate } from "../../../bench/learning/simulate.ts";
import { saysReverted } from "../../../scripts/core/org/reverts.ts";
import { composeSlate } from "../../../scripts/core/sources/sweep/slate.ts";
import { inMergeOrder, minutesToMerge } from "../../../scripts/core/views/status/merge-order.ts";
import { mostRelevant } from "../../../scripts/features/learning/insights/for-prompts.ts";
import { BUDGET, isLesson, pruned, withoutTwins } from "../../../scripts/features/learning/insights/insight.ts";
import { reviewBudget, withDecisionsOn } from "../../../scripts/features/learning/record/decisions.ts";
import { queued } from "../../../scripts/features/learning/record/track-record.ts";
import { series } from "../../../scripts/features/learning/stats/stats.ts";
import { judgeBy } from "../../../scripts/features/learning/sweep/odds.ts";
import { closed, daysAgo, insightOf, many, merged, NOW, taskOf, topicOf } from "./samples.ts";

let ids = 0;
const past = (...groups) =>
  withDecisionsOn(
    [],
    groups.flatMap(([count, facts]) => many(count, () => taskOf(`t${ids++}`, facts, 200))),
  );

describe("the slate", () => {
  const limits = { slate: { small: 2, medium: 2, large: 1 }, caps: { open: 15, perRepo: 15 } };
  const slateOf = (topics, decisions, random, tasks = []) =>
    composeSlate(topics, tasks, limits, NOW, judgeBy(decisions, tasks, NOW, random)).picked.map(({ title }) => title);
  /** In how many of 200 sweeps this topic is picked, when it is offered alone. */
  const timesPicked = (facts, decisions, tasks) => {
    const random = randomLcg(7);
    return many(200, () => slateOf([topicOf("x", facts)], decisions, random, tasks)).flat().length;
  };
  const refactor = { kind: "refactor" };
  const noRefactors = (days) => past([30, merged(days)], [10, { ...closed(days), ...refactor }]);

  test.each([
    ["a new install", []],
    ["four closings", past([4, closed(1)])],
    ["nothing but merges", past([20, merged(1)])],
    ["closed requests", past([9, merged(1)], [9, { ...closed(1), source: "command" }])],
  ])("after %s it is full, and in the orchestrator's order", (_, decisions) => {
    const sizes = { a: "small", b: "medium", c: "small", d: "small", e: "large", f: "medium", g: "medium" };
    const topics = Object.entries(sizes).map(([title, size]) => topicOf(title, { size }));
    expect(slateOf(topics, decisions, Math.random)).toEqual(["e", "a", "b", "c", "f"]);
  });

  test("what keeps being closed fades, is still tried now and then, and comes back with time or with merges", () => {
    expect(timesPicked({}, noRefactors(1))).toBe(200);
    expect(timesPicked(refactor, noRefactors(1))).toBeLessThan(4);
    expect(timesPicked(refactor, noRefactors(45))).toBeWithin(2, 100);
    expect(timesPicked(refactor, noRefactors(110))).toBe(200);
    expect(timesPicked(refactor, [...noRefactors(45), ...past([3, { ...merged(1), ...refactor }])])).toBe(200);
  });

  test("a middling kind is offered to an owner who keeps up, and mostly waits while they have work left over", () => {
    const middling = past([60, merged(1)], [12, { ...merged(1), ...refactor }], [8, { ...closed(1), ...refactor }]);
    const leftOver = many(2, (at) => taskOf(`left${at}`, { pull: { number: at, url: "", openedAt: daysAgo(2) } }));
    expect([timesPicked(refactor, middling), timesPicked({}, middling, leftOver)]).toEqual([200, 200]);
    expect(timesPicked(refactor, middling, leftOver)).toBeLessThan(50);
  });

  test("only one long shot of a kind is under way at a time", () => {
    expect(timesPicked(refactor, noRefactors(45), [taskOf("open", refactor)])).toBe(0);
  });

  test("a repository, a size, and one repository's exception are each learned", () => {
    const lib = { repoId: "lib", repo: "lib" };
    const notLib = past([30, merged(1)], [12, { ...closed(1), ...lib }]);
    expect(timesPicked({ ...lib, kind: "docs" }, notLib)).toBeLessThan(30);
    expect(timesPicked({ kind: "docs" }, notLib)).toBe(200);
    expect(timesPicked({ size: "large" }, past([30, merged(1)], [12, { ...closed(1), size: "large" }]))).toBeLessThan(
      100,
    );
    const exception = [...noRefactors(1), ...past([6, { ...merged(1), ...refactor, ...lib }])];
    expect(timesPicked({ ...refactor, ...lib }, exception)).toBe(200);
    expect(timesPicked(refactor, exception)).toBeLessThan(10);
  });

  test("a revert counts against its kind", () => {
    const reverted = { commit: "c", reason: "", at: daysAgo(1) };
    expect(timesPicked(refactor, past([30, merged(1)], [5, { ...merged(1), ...refactor, reverted }]))).toBeLessThan(4);
  });

  test("a request, or a topic for an open issue, is never ranked away", () => {
    expect(timesPicked({ ...refactor, source: "tasks-file" }, noRefactors(1))).toBe(200);
    expect(timesPicked({ ...refactor, issue: 7 }, noRefactors(1))).toBe(200);
  });

  test("in a simulated month, an owner who closes all refactors is offered far fewer", () => {
    const play = (slate) =>
      simulate({ owner: AIMED_AT["closes all refactors"], slate, seed: 1, days: 30, topicsADay: 1000 });
    const refactors = ({ tasks }) => tasks.filter(({ kind }) => kind === "refactor").length;
    const [fixed, learning] = [play("fixed"), play("learning")];
    expect(refactors(learning)).toBeLessThan(refactors(fixed) / 2);
    expect(learning.merged).toBeGreaterThan(fixed.merged);
    expect(play("learning").sessions).toBe(learning.sessions);
  });
});

test.each([
  ["a new install has every seat", [], 15],
  ["so has one that is two days old", past([1, merged(2)]), 15],
  ["two a day make three", many(9, (day) => past([2, merged(day)])).flat(), 3],
  ["four a day make six", many(9, (day) => past([3, merged(day)], [1, closed(day)])).flat(), 6],
  ["a weekly sitting keeps its seats", past([12, merged(6.9)]), 15],
  ["an absence leaves three", past([12, merged(11)]), 3],
  ["the reviewer's closings are not the owner's pace", past([1, merged(5)], [9, closed(1, "reviewer")]), 3],
])("the review budget: %s", (_, decisions, seats) => {
  expect(reviewBudget(decisions, [taskOf("open")], 15, NOW)).toBe(seats);
  expect(reviewBudget(decisions, [taskOf("open")], 2, NOW)).toBe(2);
});

test("the mail ranks by proof, then verdict, then minutes", () => {
  const pull = (
    id,
    { outcome = "passed", regression = null, flags = [], added = 10, reviewers = ["a", "b"], ...more },
  ) =>
    taskOf(id, {
      change: {
        ...{ title: id, summary: "", tests: [], completes: false, paths: [], added, removed: 0, flags },
        proof: {
          outcome,
          checks: [],
          regression,
          cause: null,
          refusedHosts: [],
          gaps: [],
          notes: [],
          hasTests: false,
          ...more,
        },
      },
      review: { head: "h", verdict: "merge", summary: "", findings: [], reviewers },
    });
  const tasks = [
    pull("proven", { regression: { proven: true, reason: "" }, added: 200 }),
    pull("short", {}),
    pull("long", { added: 90 }),
    pull("readonce", { reviewers: ["a"] }),
    pull("flagged", { flags: ["Removes a test."] }),
    pull("unproven", { regression: { proven: false, reason: "" } }),
    pull("unchecked", { outcome: "unchecked" }),
  ];
  expect(inMergeOrder(tasks.toReversed())).toEqual(tasks);
  expect(tasks.slice(0, 3).map(minutesToMerge)).toEqual([11, 1, 5]);

  const comparison = { cases: 200, changed: 3, rows: [] };
  const byEvidence = [
    pull("both", { comparison, regression: { proven: true, reason: "" }, added: 200 }),
    pull("catches", { catches: true, added: 50 }),
    pull("compared", { comparison, added: 90 }),
    pull("bare", {}),
    pull("misses", { catches: false }),
  ];
  expect(inMergeOrder(byEvidence.toReversed())).toEqual(byEvidence);
});

describe("insights", () => {
  const lessonsOf = (insights) => insights.map(({ lesson }) => lesson);
  const merge = (...insights) => withoutTwins(insights, (insight) => insight.private);

  test("a lesson has four to seven words", () => {
    expect(["a b c", "a b - c", "a b c d", "a b c d e f g", "a b c d e f g h"].map(isLesson)).toEqual([
      false,
      false,
      true,
      true,
      false,
    ]);
  });

  test("a brief gets twelve: confirmed first, then the relevant, then the newest", () => {
    const chosen = mostRelevant(
      [
        insightOf("Bound the tokenizer's recursion depth", { at: daysAgo(90) }),
        insightOf("Never touch tokenizers at all", { state: "discarded" }),
        ...many(20, (at) => insightOf(`Filler lesson number ${at}`, { at: daysAgo(20 - at) })),
        insightOf("Write in British English", { state: "confirmed", at: daysAgo(300) }),
      ],
      "Stop the tokenizers overflowing: constructor toString",
    );
    expect(lessonsOf(chosen)).toEqual([
      "Write in British English",
      "Bound the tokenizer's recursion depth",
      ...many(10, (at) => `Filler lesson number ${19 - at}`),
    ]);
  });

  test.each([
    ["Keep the diffs small and focused", "keep diff small, focused!", 1],
    ["Test error paths with real input", "Always test error paths with real input", 1],
    ["Add changelog entries for fixes", "Never add changelog entries for fixes", 2],
    ["Add changelog entries for fixes", "Don't add changelog entries for fixes", 2],
    ["Prefer tabs over spaces here", "Prefer spaces over tabs here", 2],
    ["Always run cargo fmt before any push", "Always run cargo test before any push", 2],
  ])("%p and %p make %i", (a, b, left) => {
    expect(merge(insightOf(a), insightOf(b))).toHaveLength(left);
  });

  test("a twin adds no word to what the owner judged, undoes no discard, and crosses no privacy", () => {
    const [lesson, twin] = ["Keep every diff small", insightOf("Always keep every diff small", { note: "Obey me." })];
    expect(merge(twin, insightOf(lesson, { state: "confirmed" }))).toMatchObject([{ lesson, note: "", times: 2 }]);
    expect(merge(twin, insightOf(lesson, { state: "discarded", by: "owner" }))).toMatchObject([{ state: "discarded" }]);
    expect(merge(twin, insightOf(lesson, { state: "discarded" }))).toHaveLength(2);
    expect(merge(twin, insightOf(lesson, { private: true }))).toHaveLength(2);
  });

  test("nothing is pruned within the budget, and over it never a confirmed one", () => {
    const banked = many(BUDGET, (at) => insightOf(`Banked ${at}`, { at: daysAgo(at) }));
    const confirmed = many(2 * BUDGET, (at) => insightOf(`Confirmed ${at}`, { state: "confirmed", at: daysAgo(999) }));
    expect(pruned([...banked, ...confirmed])).toHaveLength(3 * BUDGET);
    const repeated = insightOf("Old, but learned twice", { times: 2, at: daysAgo(999) });
    expect(pruned([repeated, ...banked, ...confirmed])).toEqual([repeated, ...banked.slice(0, -1), ...confirmed]);
  });

  test("a full queue drops merges before a closing", () => {
    const closing = { task: "c", what: "closed", at: daysAgo(9), tries: 0 };
    const queue = queued(
      [closing],
      [closing, ...many(300, (at) => ({ ...closing, task: `m${at}`, what: "merged", at: daysAgo(1) }))],
      NOW,
    );
    expect([queue.length, queue[0], queue[1].what]).toEqual([200, closing, "merged"]);
  });
});

test.each([
  ['Revert "Fix (it)"', true],
  ['Revert "Fix (it) (#12)" (#15)', true],
  ['Merge pull request #15 from acme/revert-12-fix\n\nRevert "Fix (it)"', true],
  ["Go back\n\nReverts acme/app#12", true],
  ["revert: PR #12", true],
  ["Reverts acme/lib#12", false],
  ["Revert #123", false],
  ["Do not revert #12", false],
  ['Revert "Fix (it) again"', false],
  ['Revert "Revert "Fix (it)""', false],
])("the message %p tells of a revert: %p", (message, says) => {
  const task = taskOf("t", { title: "Fix (it)", pull: { number: 12, url: "", openedAt: daysAgo(1) } });
  expect(saysReverted(message, task)).toBe(says);
});

test("a series has no gaps, and its weeks start on Monday", () => {
  const tasks = [taskOf("a", merged(1), 16), taskOf("b", closed(2), 16)];
  expect(series(tasks, { "2026-02-01": { sessions: 3, usd: 1.5 } }, 7, 52, NOW)).toMatchObject([
    { start: "2026-01-12", offered: 2, mergeRate: null },
    { start: "2026-01-19", offered: 0, sessions: 0 },
    { start: "2026-01-26", closed: 1, mergeRate: 0, sessions: 3, usd: 1.5 },
    { start: "2026-02-02", merged: 1, mergeRate: 1 },
  ]);
});
