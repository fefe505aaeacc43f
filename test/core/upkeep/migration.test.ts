import { afterAll, expect, setSystemTime, spyOn, test } from "bun:test";
import { mkdirSync, rmdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as files from "../../../scripts/base/files/write-atomically.ts";
import { needsMigration } from "../../../scripts/base/state/format.ts";
import { tryLock } from "../../../scripts/base/state/kernel-lock.ts";
import { cli } from "../../../scripts/commands/cli.ts";
import { activeAlerts } from "../../../scripts/core/schedule/alerts.ts";
import { pause, resume } from "../../../scripts/core/schedule/pause.ts";
import { archivedTasks, findTask, liveTasks } from "../../../scripts/core/task/store.ts";
import { missingFrom } from "../../../scripts/core/task/vouching.ts";
import { migrateState, migrationChecks } from "../../../scripts/core/upkeep/migration.ts";
import { tick } from "../../../scripts/tick.ts";
import { compiled, FROM_SOURCE, heartbeat, run } from "../../support/cli.ts";
import { testWith } from "../../support/needs.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { serve } from "../views/dashboard/served.ts";
import { filesIn, openOldInstallation } from "./format-1/open.ts";

// In this process they would look at the crontab and the home folder of whoever runs the tests.
const checks = spyOn(migrationChecks, "all").mockReturnValue([]);
afterAll(() => checks.mockRestore());

/** The environment of an owner whose cron line runs bin/heartbeat, if a test puts one there. */
function ownerOf({ root, config }) {
  writeFiles(root, {
    "bin/crontab": `#!/bin/sh\necho "*/5 * * * * ${root}/bin/heartbeat tick ${config}"\n`,
    "bin/systemctl": "#!/bin/sh\nexit 1\n",
  });
  return { env: { HOME: root, PATH: `${root}/bin:/usr/bin:/bin` } };
}

/** What a command prints, in this process and at the installation's time. */
async function ask(old, words) {
  using printed = spyOn(console, "log").mockImplementation(() => {});
  setSystemTime(old.clock.now());
  await cli([...words.split(" "), "--json", "--config", old.config]).finally(() => setSystemTime());
  return printed.mock.calls.join("\n");
}

/** Later versions may add fields, but every old one has its value. */
async function expectOldAnswers(old) {
  for (const { words, answer } of old.answers) {
    // The two changes of meaning: a merge is not advised until the forge's CI is on record, and a revert is told.
    const now = (await ask(old, words))
      .replaceAll(/to check before a merge: CI, if there is any[^"]*/g, "ready to merge")
      .replaceAll("merged, and then reverted", "merged");
    expect({ words, answer: JSON.parse(now) }).toMatchObject({ words, answer });
  }
}

async function migrate(old) {
  const harness = await old.harness();
  return migrateState(harness, harness.settings);
}

const jsonFiles = (folder) =>
  Object.fromEntries(Object.entries(filesIn(folder)).filter(([name]) => /^(?!format-1\/).*\.json$/.test(name)));
const formats = (old) => [...new Set(Object.values(jsonFiles(old.stateDir)).map((text) => JSON.parse(text).format))];

test("commands that read give the old binary's answers from format 1, and change no byte", async () => {
  const old = await openOldInstallation();
  const before = filesIn(old.stateDir);
  const stages = old.answers.find(({ words }) => words === "task list --all").answer.map(({ stage }) => stage);
  expect(new Set(stages).size).toBe(9);

  await expectOldAnswers(old);
  expect(await ask(old, "log")).toContain("Someone else pushed to its branch");
  expect(await ask(old, "tick --dry-run")).toContain("paused");
  await using dashboard = serve(old);
  expect(await dashboard.read("/")).toContain("Blocked");
  expect(filesIn(old.stateDir)).toEqual(before);

  // `doctor` runs on the real clock, by which the pause would be over.
  const holds = old.json("holds.json");
  writeFiles(old.stateDir, { "holds.json": JSON.stringify({ ...holds, pause: { ...holds.pause, until: null } }) });
  const paused = filesIn(old.stateDir);
  const doctor = await heartbeat(["doctor", "--config", old.config, "--only", "schedule"], ownerOf(old));
  expect(doctor.stdout).toContain("heartbeat is paused");
  expect(filesIn(old.stateDir)).toEqual(paused);
});

test("the migration rewrites every file, keeps a copy, and changes no answer", async () => {
  const old = await openOldInstallation();
  const before = jsonFiles(old.stateDir);

  expect(await migrate(old)).toBe(true);
  expect(formats(old)).toEqual([2]);
  expect(filesIn(join(old.stateDir, "format-1"))).toEqual(before);
  await expectOldAnswers(old);
});

test("a migration that stops before any one of its writes leaves a state that reads the same, and is carried on", async () => {
  const old = await openOldInstallation();
  const [harness, before] = [await old.harness(), jsonFiles(old.stateDir)];
  const tasks = () => [...liveTasks(harness), ...archivedTasks(harness)];
  const [whole, { writeAtomically }, stoppedAt] = [tasks(), files, new Set()];
  using _stops = spyOn(files, "writeAtomically").mockImplementation((path, text) => {
    if (stoppedAt.has(path)) return writeAtomically(path, text);
    stoppedAt.add(path);
    throw new Error("stopped");
  });

  while (!(await migrate(old).catch((error) => expect(error.message).toContain("stopped")))) {
    expect(needsMigration(old.stateDir)).toBe(true);
    expect(tasks()).toEqual(whole);
  }
  expect(stoppedAt.size).toBe(2 * Object.keys(before).length);
  expect([formats(old), tasks(), harness.damaged.size]).toEqual([[2], whole, 0]);
  expect(filesIn(join(old.stateDir, "format-1"))).toEqual(before);
});

test("the tick after one that was killed in mid-migration finishes it", async () => {
  const old = await openOldInstallation();
  const before = jsonFiles(old.stateDir);
  const folder = writeFiles(scratch(), {
    "doom.js": `const fs = require("node:fs"), { renameSync } = fs;
      let left = 25;
      fs.renameSync = (from, to) => (--left ? renameSync(from, to) : process.kill(process.pid, "SIGKILL"));`,
  });
  const [bun, script] = FROM_SOURCE;
  expect((await run([bun, "--preload", join(folder, "doom.js"), script, "tick", old.config], ownerOf(old))).exit).toBe(
    137,
  );
  expect(formats(old).sort()).toEqual([1, 2]);

  // Or this would wait ten seconds for the edit lock to go stale.
  utimesSync(join(old.stateDir, "locks/edit.lock"), 1, 1);
  await tick(await old.harness());
  expect(formats(old)).toEqual([2]);
  expect(jsonFiles(join(old.stateDir, "format-1"))).toEqual(before);
});

test.each(["watch", "work"])(
  "while an older tick holds the %s lane, only a pause is written, in format 1",
  async (lane) => {
    const old = await openOldInstallation();
    const [harness, before] = [await old.harness(), filesIn(old.stateDir)];
    using _lock = tryLock(harness, lane, "an older tick");

    const lines = (await tick(harness)).flatMap(({ lines }) => lines);
    expect(lines).toContainEqual(expect.stringContaining(`the ${lane} lane is held by an older tick`));
    await expect(ask(old, "task add app More")).rejects.toThrow("an older tick");
    expect(filesIn(old.stateDir)).toEqual(before);

    await pause(harness, null);
    expect(old.json("holds.json").pause.until).toBeNull();
    expect(formats(old)).toEqual([1]);
  },
);

test("half-finished steps carry on without their sessions, and the release in flight stands", async () => {
  const old = await openOldInstallation();
  const harness = await old.harness();
  const releases = async () => JSON.parse(await ask(old, "status")).releases;
  const before = await releases();
  await tick(harness);
  expect(old.sessions()).toEqual([]);

  await resume(harness);
  await tick(harness);
  await tick(harness);
  const sessionsOn = (title) => old.sessions().filter((line) => line.endsWith(` ${title}`));
  expect(sessionsOn("Submitted")).toEqual(["reviewer strong Submitted"]);
  expect(sessionsOn("Building").sort()).toEqual(["reviewer cheap Building", "reviewer strong Building"]);
  for (const title of ["Submitted", "Building"]) expect(findTask(harness, old.idOf(title)).stage).toBe("reviewed");
  expect(await releases()).toEqual(before);
  expect(activeAlerts(harness)).toEqual([]);
});

test("a damaged file of format 1 is set aside with an alert, and the rest are migrated", async () => {
  const old = await openOldInstallation();
  const [cut, misshapen] = ["Ready", "Proposed"].map((title) => `tasks/${old.idOf(title)}.json`);
  const damage = { [cut]: '{"format": 1, "ti', [misshapen]: '{"format": 1, "stage": 7}' };
  writeFiles(old.stateDir, { ...damage, "schedule.json": "" });

  const harness = await old.harness();
  await tick(harness);
  expect(formats(old)).toEqual([2]);
  expect(Object.values(filesIn(join(old.stateDir, "set-aside"))).sort()).toEqual(["", ...Object.values(damage)].sort());
  expect(activeAlerts(harness)).toMatchObject([{ code: "state-set-aside" }]);
});

testWith("bwrap")("a folder that is closed to the user, such as lost+found, does not stop the migration", async () => {
  const old = await openOldInstallation();
  mkdirSync(join(old.stateDir, "lost+found"), { mode: 0 });
  // Root can read anything.
  const asUser = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/", join(compiled(), "heartbeat")];

  const added = await run([...asUser, "task", "add", "app", "More", "--config", old.config], ownerOf(old));
  rmdirSync(join(old.stateDir, "lost+found"));
  expect(added).toMatchObject({ exit: 0, stderr: "" });
  expect(formats(old)).toEqual([2]);
});

test("an old proof says what it did not show", async () => {
  const old = await openOldInstallation();
  const [harness, id] = [await old.harness(), old.idOf("Reviewed")];
  const task = old.json(`tasks/${id}.json`);
  function missingWith(proof, flags = []) {
    const change = { ...task.change, flags, proof: { ...task.change.proof, ...proof } };
    writeFiles(old.stateDir, { [`tasks/${id}.json`]: JSON.stringify({ ...task, change }) });
    return missingFrom(findTask(harness, id)).filter((text) => !text.startsWith("CI"));
  }

  const earlier = [expect.stringContaining("earlier version")];
  expect(missingWith({})).toEqual([]);
  expect(missingWith({ checks: [{ command: "t", base: "failed", head: "failed", detail: "" }] })).toEqual(earlier);
  expect(missingWith({}, ["Removes a test."])).toEqual(earlier);
  expect(missingWith({ gaps: [] }, ["Removes a test."])).toEqual([]);
  expect(missingWith({ outcome: "unchecked", checks: [] })).toEqual([expect.stringContaining("has no checks")]);
});

test("a file of a newer format stops the migration", async () => {
  const old = await openOldInstallation();
  writeFiles(old.stateDir, { "insights.json": '{"format": 3}' });

  await expect(migrate(old)).rejects.toThrow("written by a newer heartbeat");
  expect(old.json("insights.json")).toEqual({ format: 3 });
});

test.each([
  ["a cron line", "bin/heartbeat"],
  ["the timer", ".local/share/heartbeat/heartbeat"],
])("nothing is migrated while %s starts an older binary, which still gets its pause", async (_, program) => {
  const old = await openOldInstallation();
  const HOME = writeFiles(old.root, {
    // As the binary of 396e57a answers.
    [program]: '#!/bin/sh\necho "heartbeat: Unknown arguments: state-format, stateFormat." >&2\nexit 2\n',
  });
  const upgraded = (...words) => heartbeat([...words, "--config", old.config], ownerOf(old));

  const refused = await upgraded("task", "add", "app", "More");
  expect(refused.exit).toBe(1);
  expect(refused.stderr).toContain(`${join(HOME, program)}, which runs the ticks`);
  expect(refused.stderr).toContain("heartbeat init --yes");
  expect((await upgraded("pause")).exit).toBe(0);
  expect([formats(old), old.json("holds.json").pause.until]).toEqual([[1], null]);

  writeFiles(HOME, { [program]: `#!/bin/sh\nexec "${compiled()}/heartbeat" "$@"\n` });
  expect((await upgraded("task", "add", "app", "More")).exit).toBe(0);
  expect(formats(old)).toEqual([2]);
});

test.each([
  ["cannot be read", "Input/output error", [1]],
  ["the owner may not have", "You are not allowed to use this program", [2]],
])("with a crontab that %s (%s), the state's format is %j", async (_, said, expected) => {
  const old = await openOldInstallation();
  const owner = ownerOf(old);
  writeFiles(old.root, { "bin/crontab": `#!/bin/sh\necho "${said}" >&2\nexit 1\n` });

  await heartbeat(["task", "add", "app", "More", "--config", old.config], owner);
  expect(formats(old)).toEqual(expected);
});
