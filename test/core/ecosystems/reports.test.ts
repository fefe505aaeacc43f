import { expect, test } from "bun:test";
import { readJUnit, testReader } from "../../../scripts/core/ecosystems/reports/index.ts";

function reportOf(output) {
  const reader = testReader();
  for (const line of output.split("\n")) reader.read(line);
  return reader.report();
}

/** For each runner: a run in which one test passes, one fails and one is skipped, and the two names. */
const RUNS = {
  "node:test as TAP": [
    `TAP version 13
# Subtest: cart
    # Subtest: sums
    ok 1 - sums
      ---
      duration_ms: 0.4
      ...
    # Subtest: taxes
    not ok 2 - taxes
      ---
      error: |-
        not ok 9 - quoted in a message
      ...
    not ok 3 - ships # TODO
    1..3
not ok 1 - cart
# Subtest: empty
ok 2 - empty
  ---
  type: 'suite'
  ...
1..2`,
    "cart › sums",
    "cart › taxes",
  ],
  "node:test as spec": [
    "▶ cart\n  ✔ sums (0.3ms)\n  ✖ taxes (1.5ms)\n  ﹣ ships (0.1ms) # SKIP\n✖ cart (3ms)\nℹ pass 1\nℹ fail 1\nℹ skipped 1\nℹ duration_ms 9\n\n✖ failing tests:\n\ntest at a.js:3:1\n✖ taxes (1.5ms)",
    "cart › sums",
    "cart › taxes",
  ],
  tap: [
    "TAP version 14\n1..1\n# Subtest: a.js\n    ok 1 - sums\n    not ok 2 - taxes\n    ok 3 - ships # SKIP\n    1..3\nnot ok 1 - a.js # time=6.1ms",
    "a.js › sums",
    "a.js › taxes",
  ],
  tape: ["TAP version 13\n# cart\nok 1 sums\nnot ok 2 taxes\nok 3 ships # SKIP\n\n1..3", "cart › sums", "cart › taxes"],
  bats: [
    "1..3\nok 1 sums in 4ms\nnot ok 2 taxes\n# (in test file a.bats, line 2)\nok 3 ships # skip later",
    "sums",
    "taxes",
  ],
  jest: [
    "FAIL ./a.js (6.1 s)\n  cart\n    ✓ sums (2 ms)\n    ✕ taxes\n\n  ● Console\n\n  ● cart › taxes\n\nSummary of all failing tests\nFAIL ./a.js\n  ● cart › taxes\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 1 passed, 3 total",
    "a.js › cart › sums",
    "a.js › cart › taxes",
  ],
  vitest: [
    " RUN  v4.0.0 /w\n ✓ a.js > cart > sums 2ms\n × a.js > cart > taxes 1ms\n FAIL  a.js > cart > taxes\n Test Files  1 failed (1)\n      Tests  \x1b[31m1 failed\x1b[0m | 1 passed | 1 skipped (3)",
    "a.js › cart › sums",
    "a.js › cart › taxes",
  ],
  mocha: [
    "  cart\n{\n  logged: 1,\n}\n    ✔ sums (41ms)\n    1) taxes\n    - ships\n\n  1 passing (8ms)\n  1 pending\n  1 failing\n\n  1) cart\n       taxes:\n     Error: no",
    "cart › sums",
    "cart › taxes",
  ],
  ava: [
    "  ✔ sums (120ms)\n  ✘ [fail]: taxes Error thrown in test\n  - [skip] ships\n  ─\n\n  taxes\n\n  ─\n\n  1 test failed\n  1 test skipped",
    "sums",
    "taxes",
  ],
  bun: [
    "bun test v1.2.0\n\na.js:\n(pass) cart > sums [0.1ms]\n(fail) cart > taxes\n\n1 tests failed:\n(fail) cart > taxes\n\n 1 pass\n 1 skip\n 1 fail\nRan 3 tests across 1 file.",
    "a.js › cart › sums",
    "a.js › cart › taxes",
  ],
  uvu: [
    '   FAIL  cart  "taxes"\n\n  Total:     2\n  Passed:    1\n  Skipped:   1\n  Duration:  1.5ms',
    null,
    "cart › taxes",
  ],
  jasmine: [
    "Failures:\n1) cart taxes\nPending:\n1) cart ships\n\n3 specs, 1 failure, 1 pending spec",
    null,
    "cart taxes",
  ],
  cargo: [
    "   Doc-tests shop\n\nrunning 3 tests\ntest src/lib.rs - sums (line 4) ... ok\ntest src/lib.rs - taxes (line 9) ... FAILED\n\nfailures:\n\n    an indented message\n\nfailures:\n    src/lib.rs - taxes (line 9)\n\ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 5 filtered out",
    "shop › src/lib.rs - sums",
    "shop › src/lib.rs - taxes",
  ],
  nextest: [
    "    Starting 2 tests across 1 binary\n        PASS [   0.008s] (1/2) shop sums\n        FAIL [   0.137s] (2/2) shop taxes\n     Summary [   0.149s] 2 tests run: 1 passed, 1 failed, 1 skipped\n        FAIL [   0.137s] (2/2) shop taxes",
    "shop › sums",
    "shop › taxes",
  ],
  pytest: [
    "== test session starts ==\na.py::sums PASSED  [ 33%]\n== FAILURES ==\n__ taxes[a - b] __\n== short test summary info ==\nFAILED a.py::taxes[a - b] - assert 0\n== 1 failed, 1 passed, 1 skipped, 2 warnings in 0.12s ==",
    "a.py::sums",
    "a.py::taxes[a - b]",
  ],
  "pytest -q -rs": ["== FAILURES ==\n__ Cart.taxes __\n1 failed, 1 passed, 1 xfailed in 0.1s", null, "Cart.taxes"],
  unittest: [
    "sums (a.Cart.sums)\nAdds up. ... ok\ntaxes (a.Cart) ... FAIL\nFAIL: taxes (a.Cart)\nRan 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)",
    "a.Cart.sums",
    "a.Cart.taxes",
  ],
  "go test -v": [
    "--- FAIL: TestCart (0.00s)\n    --- PASS: TestCart/sums (0.00s)\n    --- FAIL: TestCart/taxes (0.01s)\n--- SKIP: TestShips (0.00s)\nFAIL\nFAIL\tshop\t0.02s",
    "shop › TestCart/sums",
    "shop › TestCart/taxes",
  ],
  ctest: [
    "1/3 Test #1: sums ....   Passed    0.01 sec\n2/3 Test #2: taxes ...***Exception: SegFault  0.01 sec\n3/3 Test #3: ships ...***Skipped   0.00 sec",
    "sums",
    "taxes",
  ],
  minitest: [
    "Cart#sums = 0.00 s = .\n  1) Failure:\nCart#taxes [a.rb:7]:\n3 runs, 2 assertions, 1 failures, 0 errors, 1 skips",
    "Cart#sums",
    "Cart#taxes",
  ],
  RSpec: [
    "3 examples, 1 failure, 1 pending\n\nFailed examples:\n\nrspec ./a.rb:7 # cart taxes",
    null,
    "./a.rb › cart taxes",
  ],
  Surefire: [
    "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in a.Cart\n[ERROR] a.Cart.taxes -- Time elapsed: 0.01 s <<< ERROR!\n[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1",
    null,
    "a.Cart.taxes",
  ],
};

test.each(Object.keys(RUNS))("%s is read test by test", (runner) => {
  const [output, passed, failed] = RUNS[runner];
  expect(reportOf(output.replaceAll("\n", "\r\n"))).toEqual({
    passed: passed ? [passed] : [],
    failed: [failed],
    counts: { passed: 1, failed: 1, skipped: 1 },
  });
});

test("runs of any two runners add up, and a name that fails twice is listed twice", () => {
  const runs = Object.values(RUNS);
  for (const [first, , a] of runs)
    for (const [second, , b] of runs) {
      const { failed, counts } = reportOf(`${first}\n${second}`);
      expect({ failed, counts }).toEqual({ failed: [a, b], counts: { passed: 2, failed: 2, skipped: 2 } });
    }
});

test("output that no runner printed gives no report", () => {
  expect(reportOf("a test that logs 99 passed\n✔ built\nFAIL to connect\n  1) step\nok 7 files")).toBeNull();
});

test.each([
  "TAP version 13\n1..0",
  "No tests found, exiting with code 0",
  " RUN  v4.0.0 /w\nNo test files found, exiting with code 0",
  "  0 passing (1ms)",
  "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored",
  "== test session starts ==\n== no tests ran in 0.01s ==",
  "Ran 0 tests in 0.000s\n\nOK",
  "?   \tshop\t[no test files]\nok  \tshop/b\t0.1s [no tests to run]",
])("%j ran no test", (output) => {
  expect(reportOf(output)).toEqual({ passed: [], failed: [], counts: { passed: 0, failed: 0, skipped: 0 } });
});

test("without -v, a Go package stands for the tests that it does not name", () => {
  const report = reportOf(
    "ok  \tshop/a\t0.1s\n--- FAIL: TestB (0.00s)\nFAIL\tshop/b\t0.1s\nFAIL\tshop/c [build failed]",
  );
  expect(report).toMatchObject({ passed: ["shop/a"], failed: ["shop/b › TestB", "shop/c"] });
  expect(reportOf("FAIL\tshop/d [setup failed]").failed).toEqual(["shop/d did not finish"]);
});

test("a run that dies before its summary has failed", () => {
  const output =
    "     Running tests/api.rs (target/debug/deps/api-0123456789abcdef)\nrunning 2 tests\ntest sums ... ok";
  expect(reportOf(output)).toMatchObject({ passed: ["api › sums"], failed: ["api did not finish"] });
});

test("a name holds no temporary folder", () => {
  const output = "1..2\nnot ok 1 - /tmp/copy-x1/src/a.test.js\nnot ok 2 - GET /api/users writes /tmp/out-9f";
  expect(reportOf(output).failed).toEqual(["a.test.js", "GET /api/users writes /tmp/…"]);
});

test.each([
  ["pnpm -r", (name) => [`packages/${name} test`, "$ mocha"]],
  ["turbo", (name) => [`@shop/${name}:test`, ": cache miss, executing 1f"]],
  ["lerna", (name) => [`@shop/${name}`, `: > @shop/${name}@1.0.0 test`]],
])("packages whose lines %s interleaves are read apart", (_, start) => {
  const packages = ["a", "b"].map(start);
  const lines = RUNS.mocha[0].split("\n").flatMap((line) => packages.map(([prefix]) => `${prefix}: ${line}`));
  const { failed } = reportOf([...packages.map((parts) => parts.join("")), ...lines].join("\n"));
  expect(failed).toEqual(packages.map(([prefix]) => `${prefix} › cart › taxes`));
});

test("past 50,000 names only the counts go on", () => {
  const { passed, counts } = reportOf(`1..50001\n${"ok 1 sums\n".repeat(50_001)}`);
  expect([passed.length, counts.passed]).toEqual([50_000, 50_001]);
});

test("JUnit XML is read by its cases, and anything else is not", () => {
  const xml = `\uFEFF<?xml version="1.0"?><testsuites><testsuite name="a.Cart">
    <testcase classname="a.Cart" name="sums &amp; rounds" time="0.1"/>
    <testcase classname="a.Cart" name="taxes"><error>\x1b[31mno</error></testcase>
    <testcase name="ships"><skipped/><failure/></testcase></testsuite></testsuites>`;
  expect(readJUnit(xml)).toEqual({
    passed: ["a.Cart › sums & rounds"],
    failed: ["a.Cart › taxes"],
    counts: { passed: 1, failed: 1, skipped: 1 },
  });
  expect([xml.slice(0, -20), "<project/>", ""].map(readJUnit)).toEqual([null, null, null]);
});
