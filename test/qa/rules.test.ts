import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { objectionsIn } from "../../scripts/lib/qa/gate.ts";
import { folderFor, keepReport } from "../../scripts/lib/qa/keep-report.ts";
import { finding, hindered, ran, skipped, verdictOf } from "../../scripts/lib/qa/report.ts";
import { siteOf } from "../../scripts/lib/qa/site.ts";
import { accessibilityPhase } from "../../scripts/lib/qa/site-phases.ts";
import { failingTest, testCounter } from "../../scripts/lib/qa/test-counts.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

test.each([
  [
    "cargo",
    "test result: FAILED. 3 passed; 1 failed; 2 ignored; 0 measured; 9 filtered out\ntest result: ok. 1 passed; 0 failed",
  ],
  ["nextest", "     Summary [   0.1s] 5 tests run: 4 passed, 1 failed, 2 skipped"],
  ["node:test", "ℹ tests 7\nℹ suites 1\nℹ pass 4\nℹ fail 1\nℹ cancelled 0\nℹ skipped 1\nℹ todo 1"],
  ["jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 4 passed, 7 total"],
  ["vitest", " Test Files  1 failed (1)\n      Tests  \x1b[31m1 failed\x1b[0m | 4 passed | 2 skipped (7)"],
  ["mocha", "  4 passing (12ms)\n  2 pending\n  1 failing"],
  ["ava", "  4 tests passed\n  1 test failed\n  2 tests skipped"],
  ["bun", " 4 pass\n 2 skip\n 1 fail\n 9 expect() calls\nRan 7 tests across 1 file."],
  ["pytest", "===== 1 failed, 4 passed, 2 skipped, 3 warnings in 0.12s ====="],
  ["unittest", "Ran 7 tests in 0.001s\n\nFAILED (failures=1, skipped=2)"],
  [
    "go",
    `${"--- PASS: TestA (0.00s)\n".repeat(4)}    --- PASS: TestA/sub\n--- FAIL: TestB\n--- SKIP: TestC\n--- SKIP: TestD`,
  ],
])("the tests that %s ran are counted", (_, output) => {
  const counter = testCounter();
  counter.read("a test that logs 99 passed");
  expect(counter.counts()).toBeNull();
  output.split("\n").forEach(counter.read);
  expect(counter.counts()).toEqual({ passed: 4, failed: 1, skipped: 2 });
});

test("a failing test is named", () => {
  const lines = [
    "not ok 2 - adds",
    "✖ adds (1.2ms)",
    "test adds ... FAILED",
    "--- FAIL: adds (0.00s)",
    "(fail) adds [3ms]",
    "FAILED adds",
  ];
  expect(lines.map(failingTest)).toEqual(Array(6).fill("adds"));
  expect(["ok 1 - adds", "✖ failing tests:", "FAILED (failures=1)"].filter(failingTest)).toEqual([]);
});

test("the gravest finding decides, nothing ships unchecked, and a gate holds what it is told to", () => {
  const at = (level) => ran("build", "", [finding(level, "", level, "")]);
  const cases = [
    [at("note")],
    [at("fix")],
    [at("fix"), at("block")],
    [skipped("tests", "")],
    [at("note"), hindered("tests", "")],
  ];
  expect(cases.map(verdictOf)).toEqual(["SHIP", "FIX FIRST", "BLOCK", "FIX FIRST", "FIX FIRST"]);
  expect(cases.map((phases) => objectionsIn(phases, "block").length)).toEqual([0, 0, 1, 0, 1]);
  expect(cases.map((phases) => objectionsIn(phases, "fix-first").length)).toEqual([0, 1, 2, 0, 1]);
});

test("a candidate is looked at on QA and never in production, and a template is not taken for a site", () => {
  const copy = { folder: writeFiles(scratch(), { "public/index.html": "" }), cwd: "." };
  const where = (settings, isCandidate, tracked = []) =>
    siteOf({ settings }, { copy, tracked, isPlain: false }, isCandidate).orders;
  const [qa, site] = [{ serve: "run", deploy: "put", url: "https://qa.example.org" }, { url: "https://example.org" }];
  expect([where({ qa, site }, false), where({ qa, site }, true)]).toMatchObject([{ serve: "run" }, { url: qa.url }]);
  expect([where({ site }, false), where({ site }, true)]).toEqual([site, { folder: "public" }]);
  expect(where({}, false, ["public/index.html"])).toBeUndefined();
});

test("five reports of each repository are kept", () => {
  const store = { stateDir: scratch() };
  for (const repo of ["lib", ...Array(6).fill("app")]) {
    const folder = folderFor(store, repo);
    keepReport(store, { verdict: "SHIP", repo, sha: "a", of: "main", at: "", phases: [], screenshots: [], folder }, []);
  }
  expect(readdirSync(join(store.stateDir, "qa")).sort()).toEqual([
    "00001-lib",
    ...[3, 4, 5, 6, 7].map((n) => `0000${n}-app`),
  ]);
});

test("accessibility has not passed while a page that loaded is unchecked", () => {
  const pages = [
    { path: "/", violations: [] },
    { path: "/shop", violations: null },
  ];
  expect(accessibilityPhase({ pages })).toMatchObject({ status: "skipped", hindered: true });
});
