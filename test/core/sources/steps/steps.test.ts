import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stepsAfter } from "../../../../scripts/core/sources/steps/plan.ts";
import { writeFiles } from "../../../support/scratch.ts";
import { HOUR, MINUTE, openStory, topic } from "../../../support/story.ts";

const env = { EVERY_SWEEP: "off", EVERY_PR_REVIEW: "off" };
const later = (...titles) => titles.map((title) => ({ title, why: `Then ${title}.`, size: "small" }));
const splitting = {
  worker: ({ title, usual }) => ({ ...usual(), ...(title === "One" && { next: later("Two", "Three") }) }),
};

test("a closed step stops the rest and asks, and the request's box is checked with the last", async () => {
  await using story = openStory("local", { env, script: { ...splitting } });
  const next = () => story.tick(20 * MINUTE);
  const file = join(writeFiles(story.org.home, { "TASKS.md": "- [ ] app: One\n" }), "TASKS.md");
  await next();
  story.org.close(story.pull("One"), "Not so.");
  await next();
  expect(story.task("Two").blocked.reason).toContain("Step 1 of 3 was closed (owner): Not so.");
  expect((await story.mails()).at(-1).text).toMatch(/DECIDE THESE\s+\* Two\s+app \(2 of 3\)/);

  await story.cli("task", "retry", "app#1");
  await next();
  expect([story.task("Two").closed.by, story.pulls().length]).toEqual(["obsolete", 2]);
  story.org.merge(story.pull("One"));
  await next();
  expect(story.sessionsOf("worker").at(-1).prompt).toMatch(/Then Two\.[\s\S]*step 2 of 3[\s\S]*1\. Three/);
  expect((await story.cli("status")).stdout).toContain("app#3 (2 of 3): Two");
  expect(readFileSync(file, "utf8")).toMatch(/^- \[ \] app: One\n.*step 2 of 3/);

  story.org.close(story.pull("Two"));
  await next();
  await story.cli("task", "unblock", story.task("Three").id);
  await next();
  story.org.merge(story.pull("Three"));
  await next();
  expect(readFileSync(file, "utf8")).toMatch(/^- \[x\] app: One\n.*merged/);
});

test("a planner's steps count where the worker gives none, and a no to the question ends them", async () => {
  const planner = () => ({ plan: "In parts.", next: later("Two", "Three") });
  await using story = openStory("local", { env, script: { planner } });
  await story.cli("task", "add", "app", "One", "--size", "large");
  await story.tick();
  expect(story.sessionsOf("worker")[0].prompt).toContain("2. Three: Then Three.");
  expect(story.pull("One").body).toContain("Step 1 of 3.");
  story.org.close(story.pull("One"));
  await story.tick(20 * MINUTE);
  await story.cli("task", "close", story.task("Two").id);
  await story.tick(20 * MINUTE);
  expect(
    story
      .tasks()
      .map(({ title, closed }) => `${title}: ${closed?.by}`)
      .sort(),
  ).toEqual(["One: owner", "Two: owner"]);
});

test("a swept topic's steps join the backlog, wait for each other, and go with a no", async () => {
  await using story = openStory("local", { env: { EVERY_PR_REVIEW: "off" }, script: { ...splitting } });
  story.offer(topic("app", "One"));
  await story.tick();
  story.offer();
  await story.cycle(3 * HOUR);
  const backlog = async () =>
    (await story.cli("task", "list", "--proposed", "--json")).json().map(({ title }) => title);
  expect([await backlog(), story.pulls().length]).toEqual([["Two", "Three"], 1]);

  story.org.merge(story.pull("One"));
  await story.cycle(3 * HOUR);
  expect([await backlog(), story.pulls().length]).toEqual([["Three"], 2]);
  story.org.close(story.pull("Two"));
  await story.tick(20 * MINUTE);
  expect([await backlog(), story.task("Three").closed.by]).toEqual([[], "obsolete"]);
});

test.each([
  [{}, "Closes #1."],
  [{ completes: false }, "Part of #1."],
  [{ next: later("Two") }, "Part of #1."],
])("after a repair's %j, the pull request says %j", async (said, line) => {
  const worker = ({ count, usual, write }) => {
    const result = usual();
    if (count > 1) return { ...result, ...said };
    write({ "one.txt": "BROKEN\n" });
    return { ...result, completes: true };
  };
  await using story = openStory("github", { env, script: { worker } });
  story.org.label(story.org.addIssue("app", { title: "One", body: "All of it." }));
  await story.tick();
  expect(story.sessionsOf("worker")[1].prompt).toContain("one chance to mend it");
  expect(story.pull("One").body).toContain(line);
});

test.each([
  [{}, ["Kept"]],
  [{ next: [] }, ["Kept"]],
  [{ completes: true }, ["Kept"]],
  [{ next: [], completes: true }, []],
  [{ next: [{ title: "Anew", why: "", paths: [] }], completes: true }, ["Anew"]],
])("after a worker's %j, the steps left are %j", (result, titles) => {
  const task = { series: { next: later("Kept") } };
  expect(stepsAfter(task, null, result).map(({ title }) => title)).toEqual(titles);
});
