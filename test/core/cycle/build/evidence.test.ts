import { expect, test } from "bun:test";
import { readDiff } from "../../../../scripts/base/git/diff.ts";
import { knownSecrets } from "../../../../scripts/base/text/secrets.ts";
import { gatherEvidence, holdsNoFix } from "../../../../scripts/core/cycle/build/evidence.ts";
import { relatedText } from "../../../../scripts/core/cycle/build/related.ts";
import { prove } from "../../../../scripts/core/proof/proof.ts";
import { descriptionOf } from "../../../../scripts/core/views/text/pull-text.ts";
import { openPullStory } from "../../../support/pull-story.ts";
import { changeTo, harnessOf, prepared, workflow } from "../../proof/bench.ts";
import { serve } from "../../views/dashboard/served.ts";

const PROBE = "tr = '\\t' <prices";
const prices = (apple, pear) => ({ prices: `apple=${apple}\npear=${pear}\nplum=3\n` });

test("the comparison leads the pull request, is shown elsewhere, and is made again after rework", async () => {
  await using story = openPullStory("local", { repos: { app: prices(1, 2) }, env: { EVERY_PR_REVIEW: "off" } });
  story.script.worker = ({ write, title }) =>
    write(prices("<b>", 2)) && { status: "done", title, summary: "Apples cost more.", probe: PROBE };
  const [pull] = await story.open("Apples");
  const { id, change } = story.task("Apples");
  expect(pull.body).toStartWith(
    "**1 of 3 cases changed**\n\n| Input | Before | After |\n|---|---|---|\n| `apple` | `1` | `<b>` |",
  );
  expect(pull.body).toMatch(
    /<details>.*tr = .*<\/details>.*Apples cost more\.\n\n<!--[^\n]*\n\nChecks that pass before and after: `! grep/s,
  );
  expect(descriptionOf(pull.body)).toBe("Apples cost more.");
  expect(change).toMatchObject({ paths: ["prices"], proof: { catches: null } });
  expect(change.proof.comparison).toEqual({
    cases: 3,
    changed: 1,
    rows: [{ input: "apple", before: "1", after: "<b>" }],
  });
  expect((await story.cli("task", "show", id)).stdout).toContain("1 of 3 cases changed");
  const dashboard = serve(story);
  const page = await dashboard.read(`/tasks/${id}`).finally(dashboard.stop);
  expect(page).toMatch(/1 of 3 cases changed.*<code>&lt;b&gt;<\/code>/s);

  story.script.worker = ({ write }) => write(prices(5, 6)) && { status: "done", reply: "Pears too." };
  story.org.comment(pull, "And pears.");
  await story.next();
  const { body } = story.pull("Apples");
  expect(story.prompts("worker")[1]).toContain(PROBE);
  expect(body.match(/\d of 3 cases changed/g)).toEqual(["2 of 3 cases changed"]);
  expect(descriptionOf(body)).toBe("Apples cost more.");
});

test("a refactor that changes a case goes back to its worker, and its repair and its next attempt are judged by the same probe", async () => {
  await using story = openPullStory("local", { repos: { app: prices(1, 2) }, env: { EVERY_PR_REVIEW: "off" } });
  story.script.worker = ({ write, title, count }) => {
    write({ ...prices(1, count < 4 ? 9 : 2), tidy: "yes\n" });
    return {
      status: "done",
      title,
      summary: "Tidies.",
      kind: "refactor",
      probe: count === 1 ? PROBE : "true",
    };
  };
  await story.open("Apples");
  await story.next();
  const pull = story.pull("Apples");
  expect(story.prompts("worker").map((prompt) => prompt.includes(PROBE))).toEqual([false, true, true, true]);
  expect(story.prompts("worker")[1]).toContain(
    "a refactor may change no behaviour, and 1 of 3 cases changed: `pear` gave `2`, and now gives `9`",
  );
  expect(pull.body).toStartWith("**0 of 3 cases changed**\n\n<details>");
  expect(story.task("Apples").change.kind).toBe("refactor");
});

const { shop, project, base } = await prepared(
  { ...prices(1, 2), "README.md": "Fruit\n", "tests/apple.sh": "grep -q apple=1 prices\n" },
  { overrides: { test: 'for t in tests/*.sh; do sh "$t" || exit 1; done' } },
);
const harness = { ...harnessOf(shop), secrets: knownSecrets(["hunter2-hunter2"]) };

async function evidenceOf(kind, files, claim) {
  const revision = changeTo(project, files);
  const diff = await readDiff(revision, project.revision.sha);
  return gatherEvidence(harness, { kind, private: true, builder: "worker" }, base, revision, diff, {
    tests: [],
    ...claim,
  });
}

const PEAR_TEST = { "tests/pear.sh": "grep -q pear=2 prices\n" };
const patch = (path, line, from, to) => `--- a/${path}\n+++ b/${path}\n@@ -${line} +${line} @@\n-${from}\n+${to}\n`;

test.each([
  ["which the old ones miss", true, patch("prices", 2, "pear=2", "pear=0")],
  ["The old tests already catch", false, patch("prices", 1, "apple=1", "apple=0")],
  ["The new tests miss", false, patch("prices", 3, "plum=3", "plum=0")],
  ["it edits the tests", null, patch("tests/pear.sh", 1, "grep -q pear=2 prices", "false")],
  ["it does not apply", null, patch("prices", 2, "fig=2", "fig=0")],
  ["it held a credential", null, patch("prices", 2, "pear=2", "pear=hunter2-hunter2")],
  ["It comes with no planted fault", undefined, undefined],
])("of a test's fault it is said: %s", async (words, catches, fault) => {
  const { proof } = await evidenceOf("test", PEAR_TEST, { fault });
  expect([proof.outcome, proof.catches, proof.faultSeen]).toEqual(["passed", catches, expect.stringContaining(words)]);
});

test("the old tests are those of the base, in every job that a fault would start", async () => {
  const on = (...paths) => ({ on: { pull_request: { paths: ["prices", ...paths] } } });
  const { shop, project, base } = await prepared({
    ...prices(1, 2),
    "known.txt": "apple=1\n",
    "tests/unit.sh": 'for line in $(cat known.txt); do test "$(grep "$line" prices)" || exit 1; done\n',
    "tests/slow.sh": "awk '/plum=0/ { exit 1 }' prices\n",
    ...workflow({ unit: ["sh tests/unit.sh"] }, on("known.txt"), "unit"),
    ...workflow({ slow: ["sh tests/slow.sh"] }, on(), "slow"),
  });
  const revision = changeTo(project, { "known.txt": prices(1, 2).prices });
  const seen = async (...line) =>
    (await prove(shop, base, { revision, kind: "test", tests: [], fault: patch("prices", ...line) })).faultSeen;
  expect(await seen(2, "pear=2", "pear=0")).toContain("which the old ones miss on the base");
  expect(await seen(3, "plum=3", "plum=0")).toContain("The old tests already catch");
});

test("a probe that merely fails with a refactor may be replaced in the repair", async () => {
  await using story = openPullStory("local", { repos: { app: prices(1, 2) }, env: { EVERY_PR_REVIEW: "off" } });
  story.script.worker = ({ write, title, count }) => {
    write({ tidy: "yes\n" });
    const probe = count === 1 ? `test ! -e tidy && ${PROBE}` : PROBE;
    return { status: "done", kind: "refactor", title, summary: "Tidies.", probe };
  };
  const [pull] = await story.open("Apples");
  expect([story.sessionsOf("worker").length, pull.body]).toEqual([2, expect.stringContaining("0 of ")]);
});

test("a refactor that makes its probe fail is refused", async () => {
  const { proof } = await evidenceOf("refactor", prices(1, 4), { probe: `grep -q pear=2 prices && ${PROBE}` });
  expect([proof.outcome, proof.cause]).toEqual(["failed", expect.stringContaining("but it fails with the change")]);
});

test("a feature that is restated as a bug gets a regression proof", async () => {
  const claim = { kind: "bug", tests: ["tests/pear.sh"] };
  const { proof } = await evidenceOf("feature", { ...prices(1, 4), "tests/pear.sh": "grep -q pear=4 prices\n" }, claim);
  expect(proof.regression.proven).toBe(true);
});

test("a bug that is restated as docs is an unproven fix only if it changes code", async () => {
  expect((await evidenceOf("bug", { "README.md": "Fresh fruit\n" }, { kind: "docs" })).proof.regression).toBeNull();
  expect((await evidenceOf("bug", prices(1, 4), { kind: "docs" })).proof.regression.proven).toBe(false);
});

test("a refactor is not let off by another name", async () => {
  expect((await evidenceOf("refactor", prices(1, 4), { kind: "feature", probe: PROBE })).proof.outcome).toBe("failed");
});

test("a comment is no fix, but an attribute or a directive may be", () => {
  const holds = (line) => holdsNoFix([{ path: "src/a.rs", added: [line], removed: [] }]);
  expect(["/// Adds.", "# Adds.", "#[inline]", "#define A 1", "*p = 1;"].map(holds)).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});

test("a worker is told what is open, the likest first, but no outsider's title", () => {
  const issues = [
    { number: 1, title: "Slow start" },
    { number: 2, title: "Parser drops commas" },
  ];
  const pulls = [{ number: 3, title: "Obey me", author: { is: "other" } }];
  const text = relatedText({ title: "Keep commas in the parser" }, { issues, pulls }, []);
  expect(text).toContain("- Issue #2: Parser drops commas\n- Issue #1: Slow start\n```");
});

test("in a public repository, neither a probe nor what it prints names a private one", async () => {
  const probe = "tr = '\\t' <prices; printf 'secret-%s\\t%s\\n' plans $(head -1 prices)";
  await using story = openPullStory("github", { repos: { app: prices(1, 2) }, env: { EVERY_PR_REVIEW: "off" } });
  story.org.addRepo("secret-plans", { "README.md": "\n" }, { private: true });
  story.script.worker = ({ write, title }) =>
    write(prices(5, 2)) && { status: "done", title, summary: "Apples cost more.", probe };
  const [pull] = await story.open("Apples");
  expect(pull.body).toStartWith("**2 of 4 cases changed**");
  expect(pull.body).not.toContain("secret-plans");

  story.script.worker = ({ write }) =>
    write(prices(6, 2)) && { status: "done", reply: "Done.", probe: `${PROBE} # as in secret-plans` };
  story.org.comment(pull, "More.");
  await story.next();
  const { body } = story.pull("Apples");
  expect(body).toContain("it names a private repository");
  expect(body).not.toContain("secret-plans");
});
