import { expect, spyOn, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { eventsAfter, logEvent } from "../../../scripts/base/state/events.ts";
import { iso } from "../../../scripts/base/time/time.ts";
import { previewAct } from "../../../scripts/core/schedule/run-act.ts";
import { ledger } from "../../../scripts/core/sessions/ledger.ts";
import { next } from "../../../scripts/core/task/next.ts";
import { isForgettable } from "../../../scripts/core/task/notes.ts";
import { archivedTasks, findTask } from "../../../scripts/core/task/store.ts";
import { cacheLeftovers, cachesOfDeparted } from "../../../scripts/core/upkeep/caches.ts";
import { logReaders } from "../../../scripts/core/upkeep/hooks.ts";
import { workingCopies } from "../../../scripts/core/upkeep/make-room.ts";
import { oldRecords, pastRetention } from "../../../scripts/core/upkeep/records.ts";
import { mailbox } from "../../../scripts/core/views/mail/mailbox.ts";
import { forAll, NOW, taskWith } from "../../support/properties.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { DAY, openStory, topic } from "../../support/story.ts";
import { putTask } from "../../support/task.ts";

const range = (length) => Array.from({ length }, (_, at) => at);
const empty = (paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const datedName = (daysAgo, ending) => `${iso(NOW - daysAgo * DAY).replaceAll(":", "")}-brave-fox.${ending}`;
const standing = (folder, paths) => paths.filter((path) => existsSync(join(folder, path)));

test("whatever the files, what stays is within every limit, is the newest, and includes what is needed", () => {
  const file = fc.record({ day: fc.nat(12), bytes: fc.nat(50), isNeeded: fc.nat(9).map((n) => n === 0) });
  const limits = fc.record({ days: fc.nat(8), bytes: fc.nat(400), files: fc.nat(20) });
  forAll(fc.array(file, { maxLength: 30 }), limits, (drawn, keep) => {
    const files = drawn.map((each, at) => ({ ...each, name: datedName(each.day, at) }));
    const needed = new Set(files.flatMap(({ name, isNeeded }) => (isNeeded ? name : [])));
    const gone = pastRetention(files, keep, needed, NOW);
    const left = files.filter((each) => !gone.includes(each));
    const free = left.filter(({ isNeeded }) => !isNeeded);
    expect(gone.filter(({ isNeeded }) => isNeeded)).toEqual([]);
    if (free.length === 0) return;
    expect(left.length).toBeLessThanOrEqual(keep.files);
    expect(left.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(keep.bytes);
    expect(new Set(free.map(({ day }) => day)).size).toBeLessThanOrEqual(keep.days);
    expect(gone.every((old) => free.every(({ name }) => old.name < name))).toBe(true);
  });
});

test("files that exactly fill each limit stay", () => {
  const files = [0, 1].map((day) => ({ name: datedName(day, "eml"), bytes: 5 }));
  expect(pastRetention(files, { days: 2, bytes: 10, files: 2 }, new Set(), NOW)).toEqual([]);
});

test("however old, the owner's no stays whole, and a finding is remembered", () => {
  const refused = taskWith({
    why: "Long words.",
    stage: "archived",
    closed: { by: "owner", reason: "No.", at: iso(NOW) },
  });
  expect(next(refused, { note: "aged" }, iso(NOW))).toEqual(refused);
  expect(isForgettable(refused)).toBe(false);
  expect(isForgettable({ ...taskWith(), proposal: {} })).toBe(false);
});

test("a task's change is neither litter nor a working copy", async () => {
  await using story = openStory("local", { repos: {} });
  const harness = await story.harness();
  const cache = harness.settings.CACHE_DIR;
  await putTask(harness, taskWith({ id: "0000000a", repoId: "other" }), "Made");
  writeFiles(cache, empty(["tasks/0000000a/change.git/HEAD", "tasks/0000000a/work/a"]));

  const litter = [cacheLeftovers(harness), cachesOfDeparted(harness, []), ...oldRecords(harness)];
  expect(litter.flatMap(({ paths }) => paths)).toEqual([]);
  expect(await workingCopies(harness)).toMatchObject([{ paths: [join(cache, "tasks/0000000a/work")] }]);
});

test("old records go, but not what is unread, unsent, unfinished or someone else's, whatever the clock says", async () => {
  await using story = openStory("local");
  const [store, { stateDir }] = [story.store(), story.org];
  const task = await putTask(store, taskWith({ id: "0000000a" }), "Made");
  const session = { name: "brave-fox", soul: "worker", role: "worker", task: task.id, usd: 0 };
  const times = { startedAt: iso(NOW), endedAt: iso(NOW) };
  await ledger.edit(store, ({ sessions }) =>
    sessions.push({ ...session, ...times, transcript: datedName(39, "jsonl") }),
  );
  const logFile = (n) => `${String(n).padStart(6, "0")}.jsonl`;
  const startOf = (n) => ({ file: logFile(n), offset: 0 });
  await mailbox.edit(store, (box) => Object.assign(box, { cursor: startOf(110) }));
  let cursor = startOf(1);
  using _reader = spyOn(logReaders, "all").mockReturnValue([() => cursor]);
  const theirs = [
    "mail/2020-letter.eml",
    "transcripts/notes.jsonl",
    "events/notes",
    ".draft.tmp",
    "journal/diary.json",
  ];
  const needed = ["journal/0000000a.json", "journal/release-check.json", `tasks/.a.json.${process.pid}.tmp`];
  const litter = ["journal/0000000b.json", "journal/release-x.json", "locks/task-0000000b.lock"];
  litter.push(".org.json.99999999.tmp", "tasks/.a.json.99999999.tmp", "archive/app/.a.json.99999999.tmp");
  const records = range(40).flatMap((n) => [`transcripts/${datedName(n, "jsonl")}`, `mail/${datedName(n, "eml")}`]);
  const log = range(130).map((n) => `events/${logFile(n + 1)}`);
  writeFiles(stateDir, empty([...theirs, ...needed, ...litter, ...records, ...log]));
  await mailbox.edit(store, (box) => box.outbox.push(datedName(38, "eml")));
  const unsent = `mail/${datedName(38, "eml")}`;
  story.configure({ NOTIFY_TO: "owner@example.org", PATH: writeFiles(scratch(), { msmtp: "#!/bin/sh\nexit 75\n" }) });

  expect((await previewAct(await story.harness(), "prune")).lines).toContain("delete old transcripts (9)");
  expect(standing(stateDir, records)).toEqual(records);
  story.clock.advance(400 * DAY);
  await story.act("prune");

  expect(standing(stateDir, records)).toEqual([...records.slice(0, 60), unsent, records.at(-2)]);
  expect(standing(stateDir, [...theirs, ...needed, ...litter])).toEqual([...theirs, ...needed]);
  expect(standing(stateDir, log)).toEqual(log.slice(30));
  logEvent(store, { type: "note", text: "Still read" });
  expect(eventsAfter(store, cursor).events.at(-1).text).toBe("Still read");

  cursor = startOf(130);
  await story.act("prune");
  expect(standing(stateDir, log)).toEqual(log.slice(109));
  story.clock.advance(-400 * DAY);
  expect(await story.act("prune")).toMatchObject({ result: "idle" });
});

test("caches are pruned and repacked, in a CACHE_DIR that holds the owner's own things", async () => {
  const theirs = ["sweep/plan.txt", "tasks/0000000b/mine", "builds/gone/warm/mine", "mirrors/gone.git/HEAD", "qa/x"];
  const named = writeFiles(scratch(), empty(theirs));
  const repos = { app: {}, idle: {}, gone: {} };
  await using story = openStory("local", { repos, env: { CACHE_DIR: named } });
  story.offer(topic("app", "Apples"));
  await story.tick();
  const cache = join(named, ".heartbeat");
  const keyOf = Object.fromEntries(
    (await story.org.forge().repos()).map(({ name, id }) => [name, id.replace(/[^\w-]/g, "_")]),
  );
  const mirror = (name) => `mirrors/${keyOf[name]}.git`;
  const warm = (name) => `builds/${keyOf[name]}/warm`;
  const packs = () => readdirSync(join(cache, mirror("app"), "objects/pack"));
  story.org.remove("gone");
  await story.act("reconcile");
  await story.act("prune");
  expect(existsSync(join(cache, mirror("gone")))).toBe(true);
  story.clock.advance(7 * DAY);
  const needed = [`tasks/${story.task("Apples").id}/copy`, mirror("app"), mirror("idle"), warm("app"), warm("idle")];
  const litter = ["tasks/0000000b/copy", "sweep/src", `builds/${keyOf.app}/run/src`, "releases/x.git/HEAD"];
  const halfPack = `${mirror("app")}/objects/pack/tmp_pack_1`;
  const big = Object.fromEntries(["app", "idle"].map((name) => [`${warm(name)}/big`, Buffer.alloc(2 ** 21, 1)]));
  writeFiles(cache, { ...empty([needed[0], halfPack, `${mirror("app")}/packed-refs.lock`, ...litter]), ...big });
  utimesSync(join(cache, warm("app")), 1, 1);

  expect((await story.act("prune")).lines).toContain(`repacked the mirror ${keyOf.app}.git`);
  const departed = [mirror("gone"), `builds/${keyOf.gone}`];
  expect(standing(cache, [...needed, ...litter, ...departed, halfPack])).toEqual(needed);
  expect(
    packs().filter((name) => name.endsWith(".pack") && !packs().includes(name.replace(/pack$/, "keep"))).length,
  ).toBeLessThan(2);

  story.configure({ MAX_CACHE_SIZE: "3M" });
  await story.act("prune");
  expect(standing(cache, needed)).toEqual(needed.filter((path) => path !== warm("app")));
  story.configure({ MAX_CACHE_SIZE: "1k" });
  await story.act("prune");
  expect(standing(cache, needed)).toEqual(needed.slice(0, 2));

  story.offer(topic("idle", "Pears"));
  await story.cycle();
  expect(story.pull("Pears").state).toBe("open");
  expect(standing(named, theirs)).toEqual(theirs);
});

test("a killed process's temporary folder goes, and a living one's and a stranger's stay", async () => {
  const temporary = scratch();
  const module = JSON.stringify(join(import.meta.dir, "../../../scripts/core/jobs/sandbox/temporary.ts"));
  const inProcess = (code) =>
    Bun.spawnSync([process.execPath, "-e", `import * as it from ${module}; console.log(${code})`], {
      env: { TMPDIR: temporary },
    }).stdout.toString();
  const dead = inProcess('it.temporaryFolder("home")').trim();
  for (const name of ["heartbeat-try-abcdef", "heartbeat-home-1.99999999-abcdef"]) mkdirSync(join(temporary, name));
  const found = inProcess('(it.temporaryFolder("home"), it.abandonedFolders().join("\\n"))').split("\n");
  expect(found.filter((path) => path.startsWith(temporary))).toEqual([dead]);
  rmSync(dead, { recursive: true });
});

test("past a repository's newest 500, the archive keeps the owner's no whole, and what would else be taken up anew", async () => {
  await using story = openStory("local");
  const store = story.store();
  const at = iso(NOW - 60 * DAY);
  const old = { stage: "archived", why: "Long words.", movedAt: at };
  const closed = (by, when = at) => ({ closed: { by, reason: "No.", at: when } });
  const tasks = [
    taskWith({ ...old, id: "refused", ...closed("owner") }),
    taskWith({ ...old, id: "lately", ...closed("declined", iso(NOW)) }),
    taskWith({ ...old, id: "merged", merged: "main", shippedAt: at, pull: { number: 1, url: "", openedAt: at } }),
    taskWith({ ...old, id: "asked", source: "issue", ...closed("declined") }),
    taskWith({ ...old, id: "dropped", ...closed("obsolete") }),
    ...range(499).map((n) => taskWith({ ...old, id: `n${n}`, ...closed("obsolete"), movedAt: iso(NOW - DAY) })),
  ];
  const files = tasks.map((task) => [`archive/app/${task.id}.json`, JSON.stringify({ format: 2, ...task })]);
  writeFiles(store.stateDir, Object.fromEntries(files));
  await putTask(store, taskWith({ id: "last", stage: "closed", ...closed("obsolete") }), "Made");

  await story.act("archive-shipped");

  const whys = tasks.slice(0, 6).map(({ id }) => findTask(store, id)?.why ?? null);
  expect(whys).toEqual(["Long words.", "Long words.", "", "", null, "Long words."]);
  expect(archivedTasks(store)).toHaveLength(504);
});
