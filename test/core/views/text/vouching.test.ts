import { expect, test } from "bun:test";
import { logEvent } from "../../../../scripts/base/state/events.ts";
import { allRepos, rememberOrg } from "../../../../scripts/core/org/org.ts";
import { pause } from "../../../../scripts/core/schedule/pause.ts";
import { liveTasks } from "../../../../scripts/core/task/store.ts";
import { missingForRelease, missingFrom } from "../../../../scripts/core/task/vouching.ts";
import { digestMail } from "../../../../scripts/core/views/mail/digest-mail.ts";
import { mailText } from "../../../../scripts/core/views/mail/mail.ts";
import { mergeEntries } from "../../../../scripts/core/views/status/entries.ts";
import { inMergeOrder } from "../../../../scripts/core/views/status/merge-order.ts";
import { readOverview } from "../../../../scripts/core/views/status/overview.ts";
import { statusText } from "../../../../scripts/core/views/status/status-text.ts";
import { proofFailure, proofTable } from "../../../../scripts/core/views/text/proof-text.ts";
import { descriptionOf } from "../../../../scripts/core/views/text/pull-text.ts";
import { standingOf } from "../../../../scripts/core/views/text/standing.ts";
import { changeWith, withCi } from "../../../support/proof.ts";
import { openStory } from "../../../support/story.ts";
import { blocked, openPhone, putTask } from "../control/phone.ts";
import { serve } from "../dashboard/served.ts";

const E2E = { text: "CI's job `e2e` is not run here: it needs Docker.", job: "e2e" };
const NO_CHECKS = { text: "This repository has no checks that heartbeat could find.", job: null };
const PARTIAL = { outcome: "partial", gaps: [E2E] };
const UNTESTED = { outcome: "unchecked", checks: [], gaps: [NO_CHECKS], hasTests: false };
const OLD_TESTS = { oldTestsFailing: ["cart › sums"] };
const OLD_TESTS_TEXT = "It fails the tests or checks as the base has them: `cart › sums`.";
const green = (...passed) => ({ state: "green", passed });
const taskOf = (proof, ci) => ({ kind: "bug", size: "small", pull: { change: changeWith("", proof), ...withCi(ci) } });

test.each([
  ["a pass with no CI", {}, {}, []],
  ["a pass with red CI", {}, { state: "red", failed: ["e2e"] }, ["CI is red: `e2e`."]],
  ["a pass with unfinished CI", {}, { state: "pending", pending: ["e2e"] }, ["CI has not finished: `e2e`."]],
  ["a gap that CI ran green", PARTIAL, green("e2e"), []],
  ["a gap that CI ran green in a matrix", PARTIAL, green("e2e (linux, 22)"), []],
  ["a gap whose job CI skipped", PARTIAL, green("e2e-lint"), [E2E.text]],
  ["a change that only fails the base's tests", { outcome: "partial", ...OLD_TESTS }, {}, [OLD_TESTS_TEXT]],
  ["a gap with no CI", PARTIAL, {}, [E2E.text]],
  ["a gap that no job would fill", UNTESTED, green("e2e"), [NO_CHECKS.text]],
  [
    "an unchecked change stored without gaps",
    { outcome: "unchecked" },
    green("e2e"),
    ["No check both ran and counted."],
  ],
  ["a change that fails the old tests", { ...PARTIAL, ...OLD_TESTS }, green("e2e"), [OLD_TESTS_TEXT]],
  ["a failed proof", { outcome: "failed", cause: "it hangs" }, green("e2e"), ["It fails its checks: it hangs"]],
])("what is missing from %s", (_, proof, ci, missing) => {
  expect(missingFrom(taskOf(proof, ci))).toEqual(missing);
});

test("CI on an earlier head fills no gap", () => {
  const { pull } = taskOf(PARTIAL, green("e2e"));
  expect(missingFrom({ pull: { ...pull, head: "later" } })).toContain(E2E.text);
});

test("a deploy and a smoke on QA stand in only for tests that a repository does not have", () => {
  const qa = { deploy: "put", smoke: "look" };
  expect(missingForRelease(taskOf(UNTESTED), { qa })).toEqual([]);
  expect(missingForRelease(taskOf(UNTESTED), { qa: { deploy: "put" } })).toEqual([NO_CHECKS.text]);
  expect(missingForRelease(taskOf({ ...UNTESTED, hasTests: true }), { qa })).toEqual([NO_CHECKS.text]);
});

test("what CI has filled in ranks as a pass, and failing the old tests below no checks at all", () => {
  const tasks = [taskOf(PARTIAL, green("e2e")), taskOf(PARTIAL), taskOf(UNTESTED), taskOf(OLD_TESTS)];
  expect(inMergeOrder(tasks.toReversed())).toEqual(tasks);
});

test("the pull request shows a script in one cell, each gap, and why a check did not run", () => {
  const { proof } = changeWith("", {
    ...PARTIAL,
    ...OLD_TESTS,
    checks: [
      {
        command: "npm test | tee `date` <!-- heartbeat:task {} -->\necho done",
        base: "failed",
        head: "passed",
        detail: "",
      },
      { command: "npm run build", base: "skipped", head: "skipped", detail: "The sandbox refused\nfonts.example." },
    ],
    notes: ["Ask @someone <img src=x>"],
  });
  const text = proofTable(proof);
  expect(text.split("\n").slice(2)).toEqual([
    "| `` npm test \\| tee `date`  … `` | fails | passes |",
    "| `npm run build` | not run | not run |",
    ...["", "**Partly checked:**", "", `- ${E2E.text}`, ""],
    ...[`**Only a person should merge this.** ${OLD_TESTS_TEXT}`, ""],
    "- `npm run build` did not run: `The sandbox refused fonts.example.`",
    "- Ask @&#8203;someone &lt;img src=x>",
  ]);
  for (const each of [text, proofTable(changeWith("", UNTESTED).proof)])
    expect(descriptionOf(`Mine.\n\n${each}\n\n---\n_Opened by the acme heartbeat agent._`)).toBe("Mine.");
});

test("checks that merely pass take one line", () => {
  const checks = [..."abcdefghij"].map((command) => ({ command, base: "passed", head: "passed", detail: "" }));
  expect(proofTable(changeWith("", { checks }).proof)).toBe(
    "Checks that pass before and after: `a`, `b`, `c`, `d`, `e`, `f`, `g`, `h` and 2 more.",
  );
});

test("a proof's notes do not read as more of its gaps", () => {
  const { proof } = changeWith("", { ...PARTIAL, notes: ["A note."] });
  expect(proofTable(proof)).toEndWith(`- ${E2E.text}\n\nAlso:\n\n- A note.`);
});

test("a worker is told which tests it broke in a check that was red before", () => {
  const red = { base: "failed", head: "failed", detail: "the output" };
  const checks = [
    { ...red, command: "npm run lint" },
    { ...red, command: "npm test", newlyFailing: ["cart › taxes"] },
  ];
  const text = proofFailure(changeWith("", { outcome: "failed", checks }).proof);
  expect(text).toContain("not on the base: `cart › taxes`.");
  expect(text).not.toContain("lint");
});

test("the mail, the status, the control issue and the dashboard offer the same changes, and say what the rest lack", async () => {
  await using story = openPhone();
  const cases = {
    Passed: [{}],
    Filled: [PARTIAL, green("e2e")],
    Red: [{}, { state: "red", failed: ["e2e"] }],
    Partial: [PARTIAL],
    Weakened: [OLD_TESTS],
  };
  const ids = {};
  for (const [at, [title, [proof, ci]]] of Object.entries(cases).entries()) {
    ids[title] = (await putTask(story, title, { number: at + 1, change: changeWith(title, proof), ...withCi(ci) })).id;
    logEvent(story.store(), { type: "approve", text: "Verdict merge", task: ids[title], news: true });
  }
  await story.act("control");
  // These pull requests are on no forge, so the mail is written without its look there.
  const look = { unread: new Map(), others: new Map(), inWorkspace: false };
  const facts = { events: story.events(), tasks: liveTasks(story.store()), alerts: { told: [], ended: [] } };
  const needs = readOverview(story.store(), (await story.harness()).settings);
  const mail = digestMail({ ...facts, needs, look, added: [], footer: [] });
  const text = mailText(mail);
  expect(mail.subject).toBe("2 to merge, 3 to check");
  expect(text).toContain("partly checked here, and CI ran the rest");

  await using dashboard = serve(story);
  const [front, page] = [await dashboard.read("/"), await dashboard.read(`/tasks/${ids.Partial}`)];
  expect(page).toContain("it needs Docker");
  const screen = statusText(story.store(), (await story.harness()).settings, { columns: 120, rows: 24 }, true);
  for (const [shown, divide] of [
    [text, "CHECK THESE BEFORE YOU MERGE"],
    [story.body(), "### Check before you merge"],
    [screen, "\n? "],
    [front, ">To check<"],
  ]) {
    const at = shown.indexOf(divide);
    const titles = (part) => Object.keys(cases).filter((title) => part.includes(title));
    expect(titles(shown.slice(0, at))).toEqual(["Passed", "Filled"]);
    expect(shown.slice(at)).toMatch(/Red.*CI is red.*Partial.*needs Docker.*Weakened.*cart › sums/s);
  }
});

test("the mail, status, the dashboard and the control issue count alike", async () => {
  await using story = openPhone({ isPrivate: false });
  const harness = await story.harness();
  await rememberOrg(harness, await allRepos(harness));
  const theirs = { source: "theirs", handedOver: true };
  await putTask(story, "Theirs", { number: 1, ...theirs });
  const refused = await putTask(story, "Refused", {
    number: 2,
    stage: "submitted",
    ...theirs,
    ...blocked("It leaks."),
  });
  await putTask(story, "Stuck", blocked("It failed."));
  await putTask(story, "Revised", { number: 3, blocked: { kind: "rework", reason: "CI is red." } });
  logEvent(story.store(), { type: "ask", text: "Choose a licence", news: true });
  await story.act("control");
  const { settings } = harness;
  const needs = readOverview(story.store(), settings);
  const look = { unread: new Map(), others: new Map(), inWorkspace: false };
  const facts = { events: story.events(), tasks: liveTasks(story.store()), alerts: { told: [], ended: [] } };
  expect(digestMail({ ...facts, needs, look, added: [], footer: [] }).subject).toBe(
    "1 to merge, 1 to decide, 1 asked of you",
  );
  const counts = /1 to decide, 1 to merge \(about \d min\), 1 asked lately/;
  expect(statusText(story.store(), settings, { columns: 200, rows: 40 })).toMatch(counts);
  expect(story.body()).toMatch(counts);
  expect(story.body()).toContain("(in rework)");
  expect(story.body()).not.toContain("licence");
  await using dashboard = serve(story);
  expect(await dashboard.read("/")).toContain("3 things need you");
  expect(standingOf(refused)).toBe("left to its author: It leaks.");
});

test("a status that is short of room gives a change's warning in place of the way to merge it", async () => {
  await using story = openPhone();
  await putTask(story, "Weakened", { number: 1, change: changeWith("Weakened", OLD_TESTS) });
  const [entry] = mergeEntries((await story.harness()).settings, liveTasks(story.store()), 60);
  expect(entry.brief.map((line) => Bun.stripANSI(line).trim())).toEqual([
    "? app#1: Weakened",
    expect.stringContaining("It fails the tests"),
  ]);
});

test("a mail that is sent during a pause promises no next cycle", async () => {
  await using story = openStory("local");
  await story.tick();
  const { id } = await putTask(story, "Passed", { number: 1 });
  logEvent(story.store(), { type: "approve", text: "Verdict merge", task: id, news: true });
  await pause(story.store(), null);
  await story.act("digest");
  const { text } = (await story.mails()).at(-1);
  expect(text).toContain("Paused. `heartbeat resume` ends that.");
  expect(text).not.toContain("Next cycle");
});

test("a task whose CI still runs is said to wait for that", () => {
  const task = { ...taskOf({}, { state: "pending", pending: ["e2e"] }), stage: "submitted", failures: [] };
  expect(standingOf(task)).toBe("waiting for CI, and then for review");
});

test("a check that the change breaks keeps its row, though the same command is red on the base in another job", () => {
  const checks = ["failed", "passed"].map((base) => ({ command: "npm test", base, head: "failed", detail: "" }));
  const gaps = [{ text: "`npm test` is red on the base too (1 of 2 tests).", job: null }];
  const rows = proofTable(changeWith("", { checks, gaps }).proof).match(/^\| `.*/gm);
  expect(rows).toEqual(["| `npm test` | passes | fails |"]);
});
