import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { DAY } from "../../../scripts/base/time/time.ts";
import { prepareBase } from "../../../scripts/core/proof/base.ts";
import { prove } from "../../../scripts/core/proof/proof.ts";
import { SANDBOX } from "../../support/needs.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { changeTo, PLACES, prepared, workshop } from "./bench.ts";

const RUN_TESTS = 'for t in tests/*.sh; do sh "$t" || exit 1; done';
const FILES = { answer: "41", "tests/old.sh": "test -s answer" };
const NEW_TEST = { "tests/new.sh": "grep -q 42 answer" };
const ready = (overrides = {}, shop = undefined) =>
  prepared(FILES, { overrides: { test: RUN_TESTS, ...overrides }, shop });

test.each([...new Set([SANDBOX, "none"])])("each change gets its own verdict, also side by side (%s)", async (kind) => {
  const { proofOf } = await ready({}, workshop({ kind }));
  const [bad, good] = await Promise.all([proofOf({ answer: "" }), proofOf({ answer: "42" })]);
  expect(bad).toMatchObject({ outcome: "failed", cause: expect.stringContaining("tests/*.sh") });
  expect(good).toMatchObject({ outcome: "passed", cause: null, regression: null });
});

describe.each(PLACES)("%s", (_, prepared) => {
  const ready = (overrides = {}) => prepared(FILES, { overrides: { test: RUN_TESTS, ...overrides } });

  test("red on the base is reported and not held against a change", async () => {
    const proof = await (await ready({ checks: ["false"] })).proofOf({ answer: "42" });
    const text = "`false` is red on the base too (`It exited with status 1 and printed nothing.`).";
    expect(proof).toMatchObject({ outcome: "partial", gaps: [{ text, job: null }] });
    expect(proof.checks[0]).toMatchObject({ command: "false", base: "failed", head: "failed" });
  });

  test("no checks, or red tests beside a green linter, is never a pass", async () => {
    expect((await (await prepared(FILES)).proofOf({ answer: "42" })).outcome).toBe("unchecked");
    expect((await (await ready({ checks: ["true"], test: "false" })).proofOf({ answer: "42" })).outcome).toBe(
      "unchecked",
    );
  });

  test("deleting the test script fails the proof, and is not taken for a missing tool", async () => {
    const { proofOf } = await prepared({ run: "#!/bin/sh\n" }, { overrides: { test: "./run" } });
    expect(await proofOf({ run: null })).toMatchObject({ outcome: "failed", checks: [{ head: "failed" }] });
  });

  test("a change that breaks set-up fails", async () => {
    const proof = await (await ready({ setup: ["grep 41 answer"] })).proofOf({ answer: "42" });
    expect(proof).toMatchObject({ outcome: "failed", cause: expect.stringContaining("grep 41 answer") });
  });

  describe("a bug fix", () => {
    const regression = async (files, tests) => {
      const proof = await (await ready()).proofOf({ answer: "42", ...files }, tests);
      expect(proof.outcome).toBe("passed");
      return proof.regression;
    };
    const unproven = (words) => ({ proven: false, reason: expect.stringContaining(words) });

    test("is proven by a test that fails on the base", async () => {
      expect((await regression(NEW_TEST, ["./tests/new.sh::answer"])).proven).toBe(true);
    });

    test("is unproven when the named test is not in the diff, or is a source file", async () => {
      expect(await regression({}, ["tests/old.sh", "answer", "../x"])).toEqual(unproven("no test"));
    });

    test("is unproven when its test passes on the base, given its data", async () => {
      const files = { "tests/new.sh": "cat fixtures/data", "fixtures/data": "" };
      expect(await regression(files, ["tests/new.sh"])).toEqual(unproven("passes on the base too"));
    });

    test("is unproven when its test only fails to import on the base", async () => {
      const files = { "tests/new.sh": `node -e 'require("./added.cjs")'`, "added.cjs": "" };
      expect(await regression(files, ["tests/new.sh"])).toEqual(unproven("does not compile or import"));
    });
  });
});

test("a change is not blamed for a tool that was upgraded since its base was checked", async () => {
  const tools = writeFiles(scratch(), { linter: "#!/bin/sh\n" });
  const shop = workshop({ kind: "none", env: { LINTER: join(tools, "linter") } });
  const { proofOf, project } = await ready({ checks: ['"$LINTER"'] }, shop);
  writeFiles(tools, { linter: "#!/bin/sh\nexit 1" });
  shop.time += DAY;
  expect((await proofOf({ answer: "42" })).outcome).toBe("partial");
  expect((await prepareBase(shop, project)).results[0].status).toBe("failed");
});

test("a change is not blamed when the base's set-up now fails too", async () => {
  const registry = writeFiles(scratch(), { up: "" });
  const shop = workshop({ kind: "none", env: { REGISTRY: registry } });
  const { proofOf, project } = await ready({ setup: ['cat "$REGISTRY/up"'] }, shop);
  writeFiles(registry, { up: null });
  expect(await proofOf({ answer: "42" })).toMatchObject({ outcome: "unchecked", cause: null });
  expect((await prepareBase(shop, project)).usable).toBe(false);
});

test("a bug fix that starts from an older base is judged by its own diff", async () => {
  const { shop, project } = await ready();
  const revision = changeTo(project, { answer: "42", ...NEW_TEST });
  const newer = await prepareBase(shop, { ...project, revision: changeTo(project, { answer: "42!" }) });
  expect((await prove(shop, newer, { revision, kind: "bug", tests: ["tests/new.sh"] })).regression.proven).toBe(true);
});
