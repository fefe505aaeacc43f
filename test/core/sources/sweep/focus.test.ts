import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { askForFocus } from "../../../../scripts/core/actions/focus.ts";
import { clearFocus, currentFocus, setFocus } from "../../../../scripts/core/org/focus.ts";
import { allRepos, rememberOrg } from "../../../../scripts/core/org/org.ts";
import { withFocus } from "../../../../scripts/core/sessions/focus-brief.ts";
import { refuseTask } from "../../../../scripts/core/sources/requests/owner-tasks.ts";
import { answersFocus } from "../../../../scripts/core/sources/sweep/focus-first.ts";
import { writeFiles } from "../../../support/scratch.ts";
import { DAY, HOUR, openStory, topic } from "../../../support/story.ts";

const CYCLE = 3 * HOUR;

test("a focus wakes a resting repository, leads the slate, reaches the worker beside the standards, and runs out", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0", EVERY_PR_REVIEW: "off" } });
  writeFiles(story.org.home, { "prompts/orchestrator.md": "Find work in ${REPOS}" });
  await story.tick();
  await story.tick(CYCLE);
  expect(story.sessions).toHaveLength(1);

  await setFocus(story.store(), "Pears, and ${SOUL}", null, DAY);
  story.offer(topic("app", "Apples", "small", { inFocus: false }), topic("app", "Pears"));
  await story.tick(CYCLE);

  const [, sweep, worker] = story.sessions;
  expect(sweep.prompt).toContain("In every repository:\n\n```text\nPears, and ${SOUL}\n```");
  expect(worker.title).toBe("Pears");
  expect(worker.prompt).toMatch(/Real value.*Pears, and/s);
  expect(story.status().focus).toMatchObject([{ text: "Pears, and ${SOUL}", repo: null }]);
  expect(answersFocus(story.store(), story.task("Pears"))).toBe(true);

  story.clock.advance(DAY);
  expect(story.status().focus).toEqual([]);
  expect(answersFocus(story.store(), story.task("Pears"))).toBe(false);
});

test("a repository with its own focus is swept out of turn", async () => {
  const seen = [];
  const orchestrator = ({ dir }) => seen.push(readdirSync(dir).join()) && { topics: [] };
  const env = { SWEEP_REPOS: "1" };
  await using story = openStory("local", { env, repos: { a: {}, b: {} }, script: { orchestrator } });
  await setFocus(story.store(), "Speed", (await allRepos(await story.harness()))[1], DAY);

  await story.tick();

  expect(seen).toEqual(["b"]);
});

test("a topic answers no focus that its sweep was not told of, be it private or set meanwhile", async () => {
  await using story = openStory("github", { env: { EVERY_DISPATCH: "off" }, toml: "[repos.war-plans]\nskip = true" });
  story.org.addRepo("war-plans", { "README.md": "Attack at dawn\n" }, { private: true });
  await setFocus(story.store(), "Whatever war-plans calls", null, DAY);
  story.offer(topic("app", "Apples"));
  await story.act("sweep");
  await refuseTask(await story.harness(), story.task("Apples"), "");
  story.script.orchestrator = async () => {
    await setFocus(story.store(), "Speed", null, DAY);
    return { topics: [topic("app", "Pears")] };
  };
  await story.act("sweep");

  for (const { focus, picked } of [story.task("Apples"), story.task("Pears")]) {
    expect(focus).toBeUndefined();
    expect(picked).not.toContain("focus");
  }
});

test("a session is told only of its own repositories' focus, and a public one of nothing private", async () => {
  await using story = openStory("local", { repos: {} });
  const harness = await story.harness();
  const [app, plans] = [
    { id: "1", name: "app", private: false },
    { id: "2", name: "war-plans", private: true },
  ];
  await rememberOrg(harness, [app, plans]);
  await setFocus(harness, "Whatever war-plans calls", null, DAY);
  await setFocus(harness, "Buttons", app, DAY);
  await setFocus(harness, "Dawn", plans, DAY);
  const told = (...repos) => withFocus(harness, "", { repos, text: "" }).match(/Whatever|Buttons|Dawn/g);

  expect([told(app), told(plans), told(app, plans)]).toEqual([["Buttons"], ["Whatever", "Dawn"], ["Buttons"]]);
  await clearFocus(harness, app.id);
  expect(told(app)).toBeNull();
});

test("a guess at a subcommand and an `m` that may be months are refused, and change nothing", async () => {
  await using story = openStory("local", { repos: {} });
  const harness = await story.harness();
  for (const length of ["3min", "30m", "1h3m"]) await askForFocus(harness, "Clear errors", { for: length });

  await expect(askForFocus(harness, "clear", {})).rejects.toThrow("reads as a command");
  await expect(askForFocus(harness, "Speed", { for: "3m" })).rejects.toMatchObject({ remedy: "Write 3min or 90d." });
  expect(currentFocus(harness)).toMatchObject([{ text: "Clear errors" }]);
});

test("`focus` sets, replaces, shows and clears, and refuses what it cannot mean", async () => {
  await using story = openStory("local", { clock: { now: Date.now, sleep: Bun.sleep } });
  const json = async (...args) => JSON.parse((await story.cli("focus", ...args, "--json")).stdout).focus;
  const days = ({ setAt, until }) => (Date.parse(until) - Date.parse(setAt)) / DAY;
  await setFocus(story.store(), "Old", null, DAY);

  await story.cli("focus", "Speed", "--repo", "App", "--for", "2w");
  const both = await json("Error", "messages");
  expect(both.map((each) => [each.repo, each.text, days(each)])).toEqual([
    [null, "Error messages", 30],
    ["app", "Speed", 14],
  ]);
  expect((await story.cli("status")).stdout).toContain("Focus: Speed (app, until ");
  expect((await story.cli("focus", "X", "--for", "30")).stderr).toContain("no length of time");
  expect((await story.cli("focus", "X", "--clear")).stderr).toContain("--clear takes no text");
  expect(await json("--clear")).toMatchObject([{ repo: "app" }]);

  story.org.remove("app");
  expect(await json("--clear", "--repo", "app")).toEqual([]);
});
