import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { notePath } from "../../../scripts/base/state/in-memory.ts";
import { lockHolder } from "../../../scripts/base/state/kernel-lock.ts";
import { resume } from "../../../scripts/core/schedule/pause.ts";
import { missedTick } from "../../../scripts/core/views/status/for-owner.ts";
import { previewTick } from "../../../scripts/tick.ts";
import { compiled, start } from "../../support/cli.ts";
import { doomedTick } from "../../support/kill.ts";
import { FORGES, steppedClock } from "../../support/org.ts";
import { writeFiles } from "../../support/scratch.ts";
import { DAY, HOUR, MINUTE, openStory, topic } from "../../support/story.ts";

const UNREVIEWED = { EVERY_PR_REVIEW: "off" };
const FRUIT = [topic("app", "Apples"), topic("app", "Pears")];
const titles = (list) => list.map(({ title }) => title);

/** When each file of the state was last written. */
const writeTimes = ({ org }) =>
  readdirSync(org.stateDir, { recursive: true })
    .map((name) => [name, statSync(join(org.stateDir, name), { bigint: true })])
    .flatMap(([name, stat]) => (stat.isFile() ? [`${name} ${stat.mtimeNs}`] : []));

test("of twenty ticks at once, one does the work", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0" } });
  story.offer(...FRUIT);

  await Promise.all(Array.from({ length: 20 }, () => doomedTick(story, { only: /never/ })));

  expect(story.sessions).toHaveLength(4);
  expect(story.pulls()).toMatchObject([{ reviews: [{ state: "approved" }] }]);
  expect(await story.mails()).toHaveLength(1);
});

test("a tick that is killed in mid-session leaves no orphan and no lock", async () => {
  const nap = `${process.pid}.5`;
  await using story = openStory("local", { env: { AGENT: "command", AGENT_CMD: `sleep ${nap}` } });
  const isNap = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${nap}\0`;
  const naps = () => Promise.allSettled(readdirSync("/proc").map(async (pid) => isNap(pid)));
  async function until(napping) {
    while ((await naps()).some(({ value }) => value) !== napping) await Bun.sleep(100);
  }

  const tick = start([join(compiled(), "tick"), story.config]);
  await until(true);
  const busy = await story.cli("sweep");
  tick.kill("SIGKILL");
  await tick.exited;
  await until(false);

  expect(busy).toMatchObject({ exit: 1, stderr: expect.stringContaining(`held by a tick (process ${tick.pid})`) });
  expect(lockHolder(story.store(), "work")).toBeNull();
});

test("a task that kills the process every time ends with the owner, and the rest of the slate goes on", async () => {
  await using story = openStory("local", { env: UNREVIEWED });
  story.offer(...FRUIT);

  for (const _ of [1, 2, 3]) {
    await doomedTick(story, { only: /session worker/ });
    story.clock.advance(5 * MINUTE);
  }
  await story.tick();

  expect(story.task("Apples").blocked).toMatchObject({
    kind: "human",
    reason: expect.stringContaining("killed 3 times"),
  });
  expect(titles(story.pulls())).toEqual(["Pears"]);
  // Each killed session was counted before it started.
  expect(story.status().today.sessions).toBe(1 + 3 + 1);
});

test.each([
  ["sweep", /session orchestrator/],
  ["reconcile", /reconcile: write schedule.json begun/],
])("an act that kills the process every time comes to rest with an alert: %s", async (act, only) => {
  await using story = openStory("local");
  const ends = [];

  for (let tick = 0; tick < 7; tick++) {
    ends.push("step" in (await doomedTick(story, { only })));
    story.clock.advance(5 * MINUTE);
  }

  expect(ends).toEqual([true, true, true, true, true, false, false]);
  expect((await story.mails()).map(({ subject }) => subject)).toEqual([
    expect.stringContaining(`${act} was killed 5 times`),
  ]);
  await story.tick(12 * HOUR);
  expect(story.status().alerts).toEqual([]);
});

test.each(FORGES)(
  "open and refused work is rebuilt after every state file is cut off, and after the folder is lost, on the %s forge",
  async (kind) => {
    await using story = openStory(kind);
    const { stateDir } = story.org;
    story.offer(...FRUIT);
    await story.tick();
    story.org.close(story.pull("Pears"));
    const standing = () =>
      story
        .tasks()
        .map(({ title, closed, review }) => [title, closed?.by ?? review?.verdict])
        .sort();
    const before = [
      ["Apples", "merge"],
      ["Pears", "owner"],
    ];

    const files = readdirSync(stateDir, { recursive: true }).filter((name) => name.endsWith(".json"));
    for (const name of [...files, "events/000001.jsonl"]) truncateSync(join(stateDir, name), 20);
    await story.tick(HOUR);
    await resume(story.store());
    await story.tick(DAY);
    expect(standing()).toEqual(before);
    expect(story.status().alerts).toMatchObject([{ code: "state-set-aside" }]);
    const aside = readdirSync(join(stateDir, "set-aside"));
    expect(aside.filter((name) => name.startsWith("tasks-"))).toHaveLength(2);

    rmSync(stateDir, { recursive: true });
    await story.tick(HOUR);
    expect(standing()).toEqual(before);
    expect(story.pulls().map(({ reviews }) => reviews.length)).toEqual([1, 1]);
    expect(story.sessions.filter(({ role }) => role !== "orchestrator")).toHaveLength(6);
  },
);

test("a state file from a newer heartbeat stops the tick, and is left as it is", async () => {
  await using story = openStory("local");
  writeFiles(story.org.stateDir, { "schedule.json": '{"format":3}' });

  await expect(story.tick()).rejects.toThrow("written by a newer heartbeat");
  expect(readFileSync(join(story.org.stateDir, "schedule.json"), "utf8")).toBe('{"format":3}');
});

test("a disk that fills up blames no task and loses no work", async () => {
  await using story = openStory("local", { env: UNREVIEWED });
  story.offer(FRUIT[0]);
  story.script.worker = ({ count, write, usual }) => {
    if (count > 1) return usual();
    // The next write of its journal goes to a device that is always full.
    symlinkSync("/dev/full", join(story.org.stateDir, `journal/.${story.task("Apples").id}.json.${process.pid}.tmp`));
    write({ "early.txt": "Kept\n" });
    return usual();
  };

  await story.tick();
  expect(story.status().alerts).toMatchObject([{ code: "state", message: expect.stringContaining("ENOSPC") }]);
  expect(story.task("Apples").failures).toEqual([]);

  await story.tick(20 * MINUTE);
  expect(story.org.fileAt("app", "early.txt", "heartbeat/apples")).toBe("Kept\n");
  expect(story.status().alerts).toEqual([]);
});

test("in 1970 a tick waits, and a clock that jumps a year ahead and back brings no burst and no year of sleep", async () => {
  const clock = steppedClock(0);
  const orchestrator = ({ count }) => ({ topics: [topic("app", `Fruit${count}`)] });
  const worker = () => ({ status: "declined", summary: "No." });
  await using story = openStory("local", { clock, script: { orchestrator, worker } });
  const sweepsAfter = (wait) => story.tick(wait).then(() => story.sessionsOf("orchestrator").length);

  expect(await story.tick()).toMatchObject([{ result: "waiting" }]);
  expect(existsSync(story.org.stateDir)).toBe(false);
  expect(await sweepsAfter(Date.UTC(2027, 0, 5))).toBe(1);
  expect(await sweepsAfter(365 * DAY)).toBe(2);
  expect(await sweepsAfter(5 * MINUTE)).toBe(2);
  expect(await sweepsAfter(-365 * DAY)).toBe(2);
  expect(story.status().today.sessions).toBe(4);
  expect(await sweepsAfter(HOUR)).toBe(2);
  expect(await sweepsAfter(1.5 * HOUR)).toBe(3);
});

test("a dry run writes nothing, and ticks that only reconcile write one file an hour", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0" } });
  story.offer(...FRUIT);
  await story.tick();
  await story.tick(15 * MINUTE);
  const before = writeTimes(story);

  const preview = await previewTick(await story.harness({ asked: "cycle" }));
  const lines = ["draw on the backlog of app", "sweep app, unless that fills the slate"];
  expect(preview).toContainEqual({ act: "sweep", result: "would-run", lines });
  expect(await story.tick(10 * MINUTE)).toEqual([]);
  expect(writeTimes(story)).toEqual(before);

  expect(await story.tick(5 * MINUTE - 1000)).toContainEqual(expect.objectContaining({ act: "reconcile" }));
  expect(writeTimes(story)).toEqual(before);
  expect(await story.tick(MINUTE)).toEqual([]);

  // A restart loses the times in memory. That costs one early look, and is not taken for stopped ticks.
  await story.tick(15 * MINUTE);
  rmSync(notePath(story.org, "schedule"));
  story.clock.advance(10 * MINUTE);
  expect(missedTick(await story.harness())).toBeNull();
  expect(await story.tick()).toContainEqual(expect.objectContaining({ act: "reconcile" }));
  const saved = writeTimes(story);
  expect(saved).not.toEqual(before);
  await story.tick(HOUR);
  expect(writeTimes(story).filter((entry) => !saved.includes(entry))).toEqual([
    expect.stringMatching(/^schedule.json/),
  ]);
});

test("a sweep that has nothing to look at waits for the hourly write", async () => {
  await using story = openStory("local", { env: { SLATE: "1,0,0", CYCLE_MIN_SECONDS: 1200, CYCLE_JITTER_SECONDS: 0 } });
  await story.tick();
  await story.tick(15 * MINUTE);
  const before = writeTimes(story);

  expect(await story.tick(6 * MINUTE)).toContainEqual(expect.objectContaining({ act: "sweep", result: "idle" }));
  expect(await story.tick(MINUTE)).toEqual([]);
  expect(writeTimes(story)).toEqual(before);
});
