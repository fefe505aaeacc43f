import { expect, spyOn, test } from "bun:test";
import { mkdirSync, readdirSync, renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { pause, resume } from "../../../scripts/core/schedule/pause.ts";
import { bookSession, settleSession } from "../../../scripts/core/sessions/book-session.ts";
import { ledger } from "../../../scripts/core/sessions/ledger.ts";
import { soulFor } from "../../../scripts/core/sessions/souls.ts";
import { previewTick } from "../../../scripts/tick.ts";
import { snapshot, zero } from "../../support/damage.ts";
import { DAY, ending, HOUR, MINUTE, openStory } from "../../support/story.ts";

const inState = (story, name) => join(story.org.stateDir, name);
const codes = (story) => story.status().alerts.map(({ code }) => code);
const subjects = async (story) => (await story.mails()).map(({ subject }) => subject);

/** Each of its cycles is one session, since the orchestrator fails. */
const spender = (env = {}, outcome = {}) =>
  openStory("local", { env, script: { orchestrator: () => ending({ ended: "timeout", cause: "slow", ...outcome }) } });

async function sessionsAfter(story, wait, cycles = 3) {
  story.clock.advance(wait);
  for (let cycle = 0; cycle < cycles; cycle++) await story.cycle(MINUTE);
  return story.sessions.length;
}

test.each([
  ["zeroed", zero],
  ["emptied", (path) => truncateSync(path)],
  ["turned into a folder", (path) => rmSync(path) ?? mkdirSync(path)],
])("with holds.json %s, heartbeat is paused until `resume`, and says why", async (_, damage) => {
  await using story = spender();
  await pause(story.store(), HOUR);
  damage(inState(story, "holds.json"));

  expect(await sessionsAfter(story, 0, 1)).toBe(0);
  rmSync(inState(story, "set-aside"), { recursive: true });
  expect(await sessionsAfter(story, 3 * DAY, 1)).toBe(0);
  expect((await subjects(story))[0]).toContain("paused, since holds.json was damaged");

  expect((await resume(story.store())).paused).toBe(true);
  expect(codes(story)).not.toContain("pause-assumed");
  expect(await sessionsAfter(story, 0, 1)).toBe(1);
});

test("a kill just after holds.json was set aside leaves heartbeat paused", async () => {
  await using story = spender();
  await story.tick();
  mkdirSync(inState(story, "set-aside"));
  renameSync(inState(story, "holds.json"), inState(story, "set-aside/holds.json.0a1b2c3d"));

  expect(await sessionsAfter(story, 0, 1)).toBe(1);
});

test("a pause whose file is deleted comes back from the log, with its end", async () => {
  await using story = spender();
  await pause(story.store(), 3 * HOUR);
  rmSync(inState(story, "holds.json"));

  expect(await sessionsAfter(story, 2 * HOUR, 1)).toBe(0);
  expect(await sessionsAfter(story, HOUR, 1)).toBe(1);
});

test("a dry run and the commands that read leave damaged state as it is, and `status` tells of it", async () => {
  await using story = spender();
  await story.tick();
  for (const name of readdirSync(story.org.stateDir)) if (name.endsWith(".json")) zero(inState(story, name));
  const before = snapshot(story.org.stateDir);

  const preview = await previewTick(await story.harness({ asked: "cycle" }));
  const [status] = await Promise.all(
    ["status", "stats", "log", "tick --dry-run"].map((words) => story.cli(...words.split(" "))),
  );

  expect(snapshot(story.org.stateDir)).toEqual(before);
  expect(preview.find(({ act }) => act === "sweep")).toMatchObject({ result: "waiting" });
  expect(status.stdout).toContain("holds.json was damaged");
});

test.each([
  ["zeroed", zero],
  ["deleted", rmSync],
])("with sessions.json %s, the day's sessions and dollars are rebuilt from the log", async (_, damage) => {
  await using story = spender({ DAILY_SESSIONS: "3", DAILY_USD: "100", SESSION_USD: "4" }, { usd: 1.5 });
  await sessionsAfter(story, 0, 2);
  damage(inState(story, "sessions.json"));

  expect(story.status().today).toEqual({ sessions: 2, usd: 3 });
  expect(await sessionsAfter(story, HOUR)).toBe(3);
  expect(codes(story)).not.toContain("spend-unknown");
});

test.each([
  ["has a zeroed block", (path) => zero(path, 100, 200)],
  ["is emptied", (path) => truncateSync(path)],
  ["is deleted", rmSync],
])("with sessions.json zeroed and a log that %s, the day counts as spent", async (_, damage) => {
  await using story = spender();
  await sessionsAfter(story, 0, 2);
  zero(inState(story, "sessions.json"));
  damage(inState(story, "events/000001.jsonl"));

  expect(await sessionsAfter(story, 0, 1)).toBe(2);
  expect(await sessionsAfter(story, DAY - 5 * MINUTE, 1)).toBe(2);
  expect(codes(story)).toContain("spend-unknown");
  expect(await sessionsAfter(story, 5 * MINUTE, 1)).toBe(3);
  expect(codes(story)).not.toContain("spend-unknown");
});

test("damage to the log from before the last day does not make that day spent", async () => {
  await using story = spender();
  await sessionsAfter(story, 0, 1);
  zero(inState(story, "events/000001.jsonl"), 10, 20);
  await sessionsAfter(story, 2 * DAY, 1);
  zero(inState(story, "sessions.json"));

  expect(await sessionsAfter(story, 0, 1)).toBe(3);
});

test.each([
  ["before it", 4, 0],
  ["on both sides of it", 2, 2],
  ["while it was wrong", 0, 4],
])("a clock that goes a day back and is put right forgets no session that ran %s", async (_, before, during) => {
  await using story = spender({ DAILY_SESSIONS: "4" });
  await story.act("reconcile");
  await sessionsAfter(story, 0, before);
  await sessionsAfter(story, -DAY, during + 1);

  expect(await sessionsAfter(story, DAY, 1)).toBe(4);
  expect(await sessionsAfter(story, 23 * HOUR, 1)).toBe(4);
  expect(await sessionsAfter(story, HOUR, 1)).toBe(5);
});

test("with sessions.json zeroed after the clock was put right, the log's dates do not make room", async () => {
  await using story = spender({ DAILY_SESSIONS: "2" });
  await story.act("reconcile");
  await sessionsAfter(story, -DAY, 2);
  await sessionsAfter(story, DAY + HOUR, 1);
  zero(inState(story, "sessions.json"));

  expect(await sessionsAfter(story, 0, 1)).toBe(2);
});

test("a clock that goes a day back and is put right ends no pause and no wait for the quota", async () => {
  await using paused = spender();
  await pause(paused.store(), 3 * HOUR);
  const quota = [{ name: "five_hour", usedPercent: 99, resetsAt: paused.clock.now() + 3 * HOUR }];
  await using full = spender({}, { quota });
  await full.tick();

  for (const story of [paused, full]) {
    const before = story.sessions.length;
    expect(await sessionsAfter(story, -DAY, 1)).toBe(before);
    expect(await sessionsAfter(story, DAY, 1)).toBe(before);
    expect(await sessionsAfter(story, 3 * HOUR, 1)).toBe(before + 1);
  }
});

function settleOnFullDisk(harness, session) {
  using _full = spyOn(ledger, "edit").mockRejectedValue(new Error("ENOSPC"));
  return settleSession(harness, session, 1).catch(() => {});
}

test.each([
  ["when that cannot be settled", ({ harness, first }) => settleOnFullDisk(harness, first), "no room under DAILY_USD"],
  ["when heartbeat is told to stop", ({ stop }) => stop.abort(new Error("stopped")), "stopped"],
])("the wait for another session's charge ends %s", async (_, end, reason) => {
  await using story = spender();
  const stop = new AbortController();
  const harness = await story.harness({ stopping: stop.signal });
  const [soul, ceilings] = [soulFor(harness, "worker"), { sessions: 9, usd: 5, sessionUsd: 4 }];
  const book = () => bookSession(harness, soul, { role: "worker", task: null }, ceilings, false);
  const first = await book();

  const second = book().catch(({ message }) => message);
  await end({ harness, first, stop });
  expect(await second).toContain(reason);
});
