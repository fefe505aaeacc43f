import { expect, test } from "bun:test";
import { refuseTask, unblockTask } from "../../../../scripts/core/sources/requests/owner-tasks.ts";
import { fileTopics } from "../../../../scripts/core/sources/sweep/file-topics.ts";
import { statusText } from "../../../../scripts/core/views/status/status-text.ts";
import { HOUR, openStory, topic } from "../../../support/story.ts";

const CYCLE = 3 * HOUR;
const titles = (list) => list.map(({ title }) => title);
const at = (story, wanted) => titles(story.tasks().filter(({ stage }) => stage === wanted));
const sweeps = (story) => story.sessionsOf("orchestrator");
const refuse = async (story, title, reason = "") => refuseTask(await story.harness(), story.task(title), reason);

test("what is left over fills later slates with no sweep, until its files change and a sweep has to find it again", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0", EVERY_DISPATCH: "off" } });
  story.offer(...["Apples", "Pears", "Plums", "Kiwis", "Pears"].map((title) => topic("app", title)));
  await story.act("sweep");

  const listed = JSON.parse((await story.cli("task", "list", "--proposed", "--json")).stdout);
  expect(titles(listed)).toEqual(["Pears", "Plums", "Kiwis"]);
  expect(story.status()).toMatchObject({ backlog: 3, tasks: [{ title: "Apples" }] });

  await refuse(story, "Apples");
  await story.act("sweep");
  expect(sweeps(story)).toHaveLength(1);
  expect(story.task("Pears")).toMatchObject({ stage: "ready", why: "Because of Pears." });

  await refuse(story, "Pears");
  story.org.commit("app", { "plums.txt": "new\n", "kiwis.txt": "new\n" });
  story.offer(topic("app", "Kiwis", "small", { why: "Still so." }), topic("app", "Apples"));
  await story.act("sweep");
  expect(sweeps(story)[1].prompt).toMatch(/have changed.*Because of Plums/s);
  expect(story.tasks().filter(({ title }) => title === "Kiwis")).toMatchObject([{ stage: "ready", why: "Still so." }]);
  expect([at(story, "archived"), at(story, "proposed")]).toEqual([["Plums"], []]);

  // Being dropped is no refusal.
  await refuse(story, "Kiwis");
  story.offer(topic("app", "Plums"));
  await story.act("sweep");
  expect(at(story, "ready")).toEqual(["Plums"]);
});

test("a like finding is kept beside an entry, a looser title adds to its evidence, and a twin is logged", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0", EVERY_DISPATCH: "off" } });
  const pad = (title, why) => topic("app", `Reject a negative length${title}`, "medium", { paths: ["pad.js"], why });
  story.offer(pad(" in padStart", "Start hangs."), pad(" in padStart()", "Twin."));
  await story.act("sweep");
  story.org.commit("app", { "other.txt": "new\n" });
  story.offer(pad(" in padEnd", "End hangs."), pad("", "It hangs."), pad(" in `padStart`", "Twin."));
  await story.act("sweep");

  const [start, end] = [" in padStart", " in padEnd"].map((name) => story.task(pad(name).title));
  expect(story.tasks()).toHaveLength(2);
  expect([start.why, end.why]).toEqual([
    'Start hangs.\n\nA later sweep reported "Reject a negative length":\n\nIt hangs.',
    "End hangs.",
  ]);
  expect(story.events().filter(({ text }) => text.endsWith(`the same as task ${start.id}`))).toHaveLength(2);
});

test("what sessions notice is kept once and stays out of the mail, but a vulnerability is named there and goes first", async () => {
  const [pears, flaw] = [topic("elsewhere", "Pears"), topic("app", "Check the key", "large", { vulnerability: true })];
  const workflow = topic("app", "Workflow", "small", { paths: [".github/workflows/ci.yml"] });
  const script = {
    worker: ({ usual }) => ({ ...usual(), noticed: [pears, workflow, topic("app", "Apples")] }),
    reviewer: ({ usual }) => ({ ...usual(), noticed: [pears, { ...flaw, paths: ["pears.txt"] }] }),
  };
  await using story = openStory("local", { env: { SLATE: "1,0,0" }, script });
  story.offer(topic("app", "Apples"));
  await story.tick();

  expect(at(story, "proposed").sort()).toEqual(["Check the key", "Pears"]);
  expect(story.task("Pears")).toMatchObject({ repo: "app", private: true, found: { by: "worker" } });
  const [mail] = await story.mails();
  expect(mail.text).toContain("Check the key");
  expect(mail.text).not.toContain("Pears");

  await story.act("sweep");
  expect([at(story, "ready"), sweeps(story).length]).toEqual([["Check the key"], 1]);
});

test("in a public repository, a noticed vulnerability waits for the owner, and nothing that names a private one is kept", async () => {
  const noticed = [
    topic("app", "Escape the search", "small", { why: "Try ?q=boom.", paths: ["apples.txt"], vulnerability: true }),
    topic("app", "Pears", "small", { why: "As in war-plans." }),
  ];
  const worker = ({ usual }) => ({ ...usual(), noticed });
  await using story = openStory("github", { script: { worker }, toml: "[repos.war-plans]\nskip = true" });
  story.org.addRepo("war-plans", { "README.md": "Attack at dawn\n" }, { private: true });
  story.offer(topic("app", "Apples"));
  await story.act("sweep");
  await story.act("dispatch");

  expect(titles(story.tasks()).sort()).toEqual(["Apples", "Escape the search"]);
  expect(story.task("Escape the search")).toMatchObject({ finding: "Try ?q=boom.", blocked: { kind: "human" } });
  expect(JSON.stringify(story.pulls())).not.toContain("boom");
});

test("a large topic that needs a decision is asked and not built, and a no's reason can ask for another", async () => {
  await using story = openStory("local", { env: { SLATE: "0,0,1", EVERY_PR_REVIEW: "off" } });
  const decision = { question: "May the format change?", options: ["Change it", "Add a flag"] };
  const large = (title, more) => topic("app", title, "large", { paths: ["dates.txt"], decision, ...more });
  story.offer(large("Store dates in UTC"), large("Speed up sorting"));
  await story.tick();

  expect(story.sessions).toHaveLength(1);
  const [mail] = await story.mails();
  expect(mail.subject).toBe("heartbeat: 1 to decide");
  expect(mail.text).toMatch(/May the format change\?\s+Option 1: Change it\s+Option 2: Add a flag/);

  const { id } = await refuse(story, "Store dates in UTC", "Keep the offset instead.");
  story.offer(large("Store dates with their offset", { insteadOf: id }));
  await story.act("sweep");
  expect(sweeps(story)[1].prompt).toContain(`Keep the offset instead. (task ${id})`);
  expect(at(story, "ready")).toEqual(["Store dates with their offset"]);

  await unblockTask(story.store(), story.task("Store dates with their offset"), "Option 2");
  await story.act("dispatch");
  expect(story.sessionsOf("worker")[0].prompt).toMatch(/Option 2: Add a flag.*The owner added.*Option 2/s);

  await refuse(story, "Store dates with their offset");
  await story.tick(CYCLE);
  expect(sweeps(story)).toHaveLength(2);
  expect(story.task("Speed up sorting")).toMatchObject({ stage: "ready", blocked: { kind: "human" } });
});

test("a sweep's topics are filed once after a kill, within the bound, and take one line of `status`", async () => {
  await using story = openStory("local", { repos: {} });
  const harness = await story.harness();
  const found = { by: "sweep", commit: "c", at: new Date(story.clock.now()).toISOString() };
  const whole = (title, more) => ({
    ...topic("app", title),
    repoId: "app",
    private: true,
    source: "sweep",
    issue: null,
    ...more,
  });
  const kept = Array.from({ length: 22 }, (_, n) => ({ topic: whole(`Fruit${n}`), found }));
  const swept = { topics: [whole("Check the key", { vulnerability: true })], kept, outdated: [] };

  await fileTopics(harness, "sweep", swept);
  const events = story.events();
  await fileTopics(harness, "sweep", swept);

  expect(story.events()).toEqual(events);
  expect([at(story, "ready"), at(story, "archived")]).toEqual([["Check the key"], ["Fruit20", "Fruit21"]]);
  expect(events.filter(({ news }) => news)).toMatchObject([{ text: expect.stringContaining("Check the key") }]);
  const screen = statusText(harness, harness.settings, { columns: 100, rows: 40 }, true);
  expect(screen).toContain("Backlog: 20 topics");
  expect(screen).not.toContain("Fruit");
});
