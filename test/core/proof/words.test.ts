import { expect, test } from "bun:test";
import { gist, tally } from "../../../scripts/core/proof/check-result.ts";
import { lackedNetwork } from "../../../scripts/core/proof/read-output.ts";
import { inHouseStyle } from "../../../scripts/core/sources/fixers/fix-text.ts";

test.each([
  ["Diff in /sandbox/work/src/widget/src/lib.rs:13:\n-  f(a,b);\n+  f(a, b);\n }", "Diff in src/lib.rs:13"],
  [
    "failures:\n\n---- tests::sums stdout ----\nassertion failed\n\nerror: test failed, to rerun pass `--lib`",
    "test tests::sums failed",
  ],
  ["not ok 5 - should be equal\nnot ok 78 - sums # time=1ms\n# { total: 9 }\n# time=3ms", "not ok 78 - sums"],
  [
    "  throw new AssertionError(obj);\nAssertionError [ERR_ASSERTION]: 1 == 2\n}\n\nNode.js v20.1.0",
    "AssertionError [ERR_ASSERTION]: 1 == 2",
  ],
  [
    "FAILED tests/test_a.py::test_sums - assert 1 == 2\n== 1 failed ==",
    "FAILED tests/test_a.py::test_sums - assert 1 == 2",
  ],
  ["--- FAIL: TestSums (0.00s)\nFAIL\nFAIL\twidget\t0.1s", "--- FAIL: TestSums (0.00s)"],
  [
    "Compiling widget\nerror[E0425]: cannot find value `x`\nerror: could not compile",
    "error[E0425]: cannot find value `x`",
  ],
  ["test a ... FAILED\nIt did not finish in 20m (CHECK_TIMEOUT).", "It did not finish in 20m (CHECK_TIMEOUT)."],
  ["a.go:3:9: unused result (errcheck)\n1 issues:\n* errcheck: 1", "a.go:3:9: unused result (errcheck)"],
  ["/home/pi/go/a.h:2:1: no such header", "~/go/a.h:2:1: no such header"],
  ["something else\n}", "something else"],
])("a failure is told by its most telling line: %#", (output, line) => {
  expect(gist(output)).toBe(line);
});

test("someone watching learns how a base's checks went", () => {
  const verdicts = [
    { command: "make lint", status: "skipped", detail: "ruff is not installed" },
    { command: "make check", status: "passed", detail: "" },
    { command: "make test", status: "failed", detail: "not ok 1 - sums" },
  ];
  expect(tally(verdicts)).toBe(
    "1 check passes; make lint is skipped (ruff is not installed); make test already fails (not ok 1 - sums)",
  );
  expect(tally([])).toBe("no checks were found");
});

test.each([
  ["lint", ["feat: a", "fix(x)!: b", "Oops", "1.2.0"], "chore: format A.js"],
  ["deps", ["feat: a", "fix: b", "docs: c"], "chore(deps): format A.js"],
  ["lint", ["Bump a", "Bump b", "Bump c", "add a", "readme: b", "fix: c"], "format A.js"],
  ["lint", ["Add a", "add b", "Mend c"], "Format A.js"],
  ["lint", ["init"], "Format A.js"],
])("a %s fix after %j is titled %j", (kind, subjects, title) => {
  expect(inHouseStyle("Format A.js", kind, subjects)).toBe(title);
});

test("Go's words for a proxy that could not connect are a lack of network, and a test's own are not", () => {
  const lines = ['go: a@v1.0.0: Get "https://mods.example/a/@v/v1.0.0.mod": Bad Gateway', "want OK, got Bad Gateway"];
  expect(lines.map(lackedNetwork)).toEqual([true, false]);
});
