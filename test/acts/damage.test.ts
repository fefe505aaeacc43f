import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { mirrorOf } from "../../scripts/lib/harness/org.ts";
import { beat, leaseOf } from "../../scripts/lib/state/heartbeats.ts";
import { zero } from "../support/damage.ts";
import { startSmtp } from "../support/smtp.ts";
import { DAY, HOUR, MINUTE, openStory, topic } from "../support/story.ts";

const UNREVIEWED = { EVERY_PR_REVIEW: "off" };
const TWO = { app: {}, lib: {} };
const titles = (list) => list.map(({ title }) => title).sort();
const filesIn = (folder, pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: folder, absolute: true })];

test.each([
  ["objects/pack/*.pack", (path) => zero(path, statSync(path).size - 50, statSync(path).size - 30)],
  ["objects/pack/*.idx", (path) => zero(path, 1040, 1080)],
  ["config", (path) => zero(path)],
])("a mirror with a zeroed block in %s is fetched again, and no task is blamed", async (pattern, damage) => {
  await using story = openStory("local", { env: UNREVIEWED, repos: TWO });
  await story.tick();
  const harness = await story.harness();
  const [{ id }] = await harness.forge.repos();
  const [file] = filesIn(mirrorOf(harness.settings, id), pattern);
  damage(file);

  story.offer(topic("app", "Apples"), topic("lib", "Oaks"));
  await story.cycle(8 * DAY);

  expect(titles(story.pulls())).toEqual(["Apples", "Oaks"]);
  expect(story.tasks().flatMap(({ failures }) => failures)).toEqual([]);
  expect(story.events().filter(({ text }) => text.includes("fetched again"))).toMatchObject([{ repo: "app" }]);
  expect(story.status().alerts).toEqual([]);
});

test("a task's file that is zeroed is rebuilt before any other act can miss it", async () => {
  await using story = openStory("local", { env: { ...UNREVIEWED, EVERY_RECONCILE: "1d", MAX_OPEN_PRS: "1" } });
  story.offer(topic("app", "Apples"));
  await story.tick();
  await story.act("reconcile");
  zero(filesIn(story.org.stateDir, "tasks/*.json")[0]);

  await story.tick(3 * HOUR);

  expect(story.tasks()).toMatchObject([{ title: "Apples", pull: { number: 1 } }]);
  expect(story.sessions).toHaveLength(2);
});

test("a mail that is zeroed in the outbox is set aside, and never sent", async () => {
  await using smtp = await startSmtp();
  await using story = openStory("local", { env: { ...UNREVIEWED, ...smtp.env } });
  story.offer(topic("app", "Apples"));
  smtp.down = true;
  await story.tick();
  zero(filesIn(story.org.stateDir, "mail/*.eml")[0]);

  smtp.down = false;
  await story.tick(15 * MINUTE);
  await story.tick(15 * MINUTE);

  expect(smtp.mails.map(({ subject }) => subject)).toEqual([expect.stringContaining("A state file is damaged")]);
});

test("an agent whose heartbeats are zeroed keeps its lease", async () => {
  await using story = openStory("local", { clock: { now: Date.now } });
  beat(story.store(), "brave-fox");
  zero(join(story.org.stateDir, "heartbeats/brave-fox.jsonl"));

  const startedAt = new Date(Date.now() - DAY).toISOString();
  expect(leaseOf(story.store(), { name: "brave-fox", startedAt }).state).toBe("active");
});
