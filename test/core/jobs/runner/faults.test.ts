import { expect, spyOn } from "bun:test";
import { existsSync, globSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkBase } from "../../../../scripts/core/cycle/base.ts";
import { runJob } from "../../../../scripts/core/jobs/run-job.ts";
import { openLink } from "../../../../scripts/core/jobs/runner/link.ts";
import { endOutage, youngOutages } from "../../../../scripts/core/jobs/runner/outage.ts";
import * as savedChanges from "../../../../scripts/core/jobs/saved-change.ts";
import { shellLine } from "../../../../scripts/core/jobs/shell.ts";
import { setFocus } from "../../../../scripts/core/org/focus.ts";
import { activeAlerts } from "../../../../scripts/core/schedule/alerts.ts";
import { holds } from "../../../../scripts/core/schedule/holds.ts";
import { pause } from "../../../../scripts/core/schedule/pause.ts";
import { sendMessage } from "../../../../scripts/features/crew/messages/messaging.ts";
import { compiled, start } from "../../../support/cli.ts";
import { farEnd, until } from "../../../support/engines.ts";
import { testWith } from "../../../support/needs.ts";
import { steppedClock } from "../../../support/org.ts";
import { onRunner, openRunnerStory, processesWith } from "../../../support/runner.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";
import { HOUR, MINUTE } from "../../../support/story.ts";
import { projectOf } from "../../proof/bench.ts";

const test = testWith("bwrap");
const READY = { is: "ready", agent: null };
/** Only with this may SANDBOX_ENV name a model's key at all. */
const OWN_AGENT = { AGENT: "command", AGENT_CMD: "true" };
const through = (command, ...edit) =>
  `${command} | ${shellLine([process.execPath, join(import.meta.dir, "cut.ts"), ...edit])}`;
/** Shell that waits for ten minutes, under a name that no other process has. */
const hanging = () => `sleep 600.${String(Math.random()).slice(2, 10)}`;
const isRunning = (line) => processesWith(line.replace(" ", "\0")).length > 0;

test("a session whose result is lost on its way back is not run again, and what it made outlasts its runner", async () => {
  const far = farEnd();
  // Its first try breaks the check, and its repair fails, which leaves a copy for the second attempt to adopt.
  const work = `echo run; case $prompt in *"still holds"*) sed -i s/BROKEN/mended/ draft;; *) [ ! -e draft ] || exit 1; echo BROKEN >draft;; esac`;
  const runs = () => story.printed().match(/^run$/gm).length;
  await using story = openRunnerStory(through(far.command, '"status":"done"'), { work });
  await story.tickThere({ asked: "cycle" });
  expect([story.stages(), runs()]).toEqual([["ready"], 1]);
  expect(story.status().notices).toMatchObject([{ message: expect.stringContaining("was lost") }]);

  // A prompt that has changed only in its news is no reason to pay again.
  await setFocus(story.store(), "Tidy the manual", null, HOUR);
  await sendMessage(story.store(), { from: "ann", to: story.task("Apples").id, type: "INFO", text: "Use cider." });
  story.configure({ RUNNER_CMD: far.command });
  await story.act("dispatch");
  expect([story.task("Apples").failures.length, runs(), story.started("worker")]).toEqual([1, 2, 2]);
  const ends = story.events().filter(({ type, data }) => type === "session-end" && data.role === "worker");
  expect(ends.map(({ data }) => data.ended)).toEqual(["result", "failed"]);
  expect([story.status().notices, readdirSync(join(far.home, ".cache/heartbeat/runner/results"))]).toEqual([[], []]);

  story.configure({ RUNNER_CMD: farEnd().command });
  await story.act("dispatch");
  expect([story.task("Apples").stage, runs()]).toEqual(["submitted", 3]);
  expect(story.org.fileAt("app", "draft", story.task("Apples").branch)).toBe("mended\n");
});

test("a session whose result meets a full disk at the tick is collected later, and not run again", async () => {
  await using story = openRunnerStory(farEnd().command, { env: { EVERY_PR_REVIEW: "off" } });
  await story.act("sweep");
  using _full = spyOn(savedChanges, "saveChange").mockImplementationOnce(() => {
    throw new Error("ENOSPC: no space left on device, write");
  });
  await story.act("dispatch");
  expect([story.stages(), story.started("worker")]).toEqual([["ready"], 1]);
  await story.act("dispatch");
  expect([story.stages(), story.started("worker")]).toEqual([["submitted"], 1]);
});

test("a draft goes along when the owner names a runner, and when they take it away", async () => {
  const work = `case $prompt in *"still holds"*) sed -i s/BROKEN/mended/ draft;; *) [ ! -e draft ] || exit 1; echo BROKEN >draft;; esac`;
  const { command } = farEnd();
  for (const [first, second] of [
    ["", command],
    [command, ""],
  ]) {
    await using story = openRunnerStory(first, { work, env: { EVERY_PR_REVIEW: "off", SANDBOX: "bwrap" } });
    await story.act("sweep");
    await story.act("dispatch");
    expect(story.task("Apples").failures).toHaveLength(1);
    story.configure({ RUNNER_CMD: second });
    await story.act("dispatch");
    expect(story.org.fileAt("app", "draft", story.task("Apples").branch)).toBe("mended\n");
  }
});

test("a tick that is killed leaves nothing running on its runner, and nothing in a queue", async () => {
  const [far, session, queue] = [farEnd(), hanging(), hanging()];
  await using story = openRunnerStory(far.command, { work: session });
  for (const [RUNNER_CMD, busy] of [
    [far.command, session],
    [queue, queue],
  ]) {
    story.configure({ RUNNER_CMD });
    const tick = start([join(compiled(), "heartbeat"), "tick", "--now", "--config", story.config]);
    await until("it is under way", () => isRunning(busy));
    tick.kill("SIGKILL");
    await until("all has ended", () => !isRunning(busy));
  }
  await until("the copy is gone", () => globSync(".cache/heartbeat/runner/*/copies/*", { cwd: far.home }).length === 0);
  expect(story.tasks()).toMatchObject([{ failures: [] }]);
});

test("a runner that falls silent is given up, and one that is killed takes its sandbox with it", async () => {
  const [pidFile, busy] = [join(scratch(), "pid"), hanging()];
  const harness = await onRunner({
    RUNNER_CMD: `echo Authorised users only >&2; echo $$ >"${pidFile}"; exec ${farEnd().command}`,
  });
  const signal = (name) => process.kill(Number(readFileSync(pidFile, "utf8")), name);

  const job = runJob(harness, { is: "command", copy: { name: "c", clones: [] }, command: busy, timeoutMs: HOUR });
  await until("it is under way", () => isRunning(busy));
  signal("SIGKILL");
  await expect(job).rejects.toMatchObject({ message: expect.stringContaining("was lost: it "), broken: false });
  await until("all has ended", () => !isRunning(busy));

  // Once it answers, `status` no longer says that work waits. Only the same kind of job, or time, clears its record.
  const standing = () => [youngOutages(harness).length, Object.keys(holds.read(harness).runners).length];
  expect(standing()).toEqual([1, 1]);
  await endOutage(harness, harness.settings.RUNNER_CMD, "ready");
  expect(standing()).toEqual([0, 1]);
  await endOutage({ ...harness, clock: { now: () => Date.now() + 7 * HOUR } }, harness.settings.RUNNER_CMD, "ready");
  expect(standing()).toEqual([0, 0]);

  const link = openLink(harness.settings, harness.settings.RUNNER_CMD, 300);
  await link.ready;
  signal("SIGSTOP");
  await expect(link.ask({}, {})).rejects.toThrow("stopped answering");
  await link.close();
  await until("it is gone", () => !existsSync(`/proc/${readFileSync(pidFile, "utf8").trim()}`));
});

test("a disk that something else fills in the middle of a job is no verdict on the base", async () => {
  const home = scratch();
  const cache = join(home, ".cache");
  // The runner's cache is a small disk, which is filled once the check has begun.
  const fill = `until [ -n "$(find "$0" -name begun)" ]; do sleep 0.1; done; cat /dev/zero >"$0/other"`;
  const walls = ["bwrap", "--dev-bind", "/", "/", "--size", "20000000", "--tmpfs", cache];
  const beside = shellLine([...walls, "sh", "-c", `(${fill}) >/dev/null 2>&1 & exec "$@"`, cache]);
  const harness = await onRunner({ RUNNER_CMD: `${beside} ${farEnd({ home }).command}`, MIN_FREE_DISK: "10M" });
  const test = "touch begun; while head -c 5000 /dev/zero >>more; do sleep 0.1; done; false";
  const checked = checkBase(harness, projectOf({ a: "" }, { checks: [], test }));
  await expect(checked).rejects.toMatchObject({ message: expect.stringContaining("has a full disk"), broken: true });
});

test("a session's change is kept though the disk is full when it ends", async () => {
  const home = scratch();
  const walls = shellLine(["bwrap", "--dev-bind", "/", "/", "--size", "24000000", "--tmpfs", join(home, ".cache")]);
  const AGENT_CMD = 'echo new >a; echo {} >"$HEARTBEAT_RESULT"; ! cat /dev/zero >../../litter';
  const harness = await onRunner({ RUNNER_CMD: `${walls} ${farEnd({ home }).command}`, AGENT: "command", AGENT_CMD });
  const base = await checkBase(harness, projectOf({ a: "" }, { checks: [], test: "true" }));
  const copy = { name: "c", base, revision: base.project.revision, forChange: true };
  const run = { role: "worker", tier: "strong", prompt: "Go.", schema: {}, timeoutMs: HOUR, budgetUsd: null };
  const { outcome } = await runJob(harness, { is: "session", copy, agent: "command", run });
  expect([outcome.ended, await runJob(harness, { is: "change", copy })]).toEqual([
    "result",
    { bundle: expect.any(String) },
  ]);
});

test("a long queue is one alert and no failure, and a pause ends the wait", async () => {
  const [gate, clock] = [join(scratch(), "open"), steppedClock()];
  const queued = () =>
    onRunner({ RUNNER_CMD: `echo Welcome; until [ -e "${gate}" ]; do sleep 0.1; done; ${farEnd().command}` });
  const [patient, paused] = [{ ...(await queued()), clock }, await queued()];
  const [job, refusal] = [runJob(patient, READY), runJob(paused, READY).catch((error) => error.message)];
  await until("both wait", () => processesWith(gate).length >= 4);
  clock.advance(61 * MINUTE);
  await pause(paused, null);
  expect(await refusal).toContain("paused");
  await until("the owner is told", () => activeAlerts(patient).length === 1);
  mkdirSync(gate);
  expect([await job, activeAlerts(patient)]).toEqual([null, []]);
});

test("another version, a program that is no runner and a result that is not one all make the work wait", async () => {
  const { command } = farEnd();
  const cases = [
    ["echo heartbeat runner 0.0.1; cat", /is heartbeat 0\.0\.1, and this is \d/],
    ["no-such-program", /could not be started: .*not found/],
    ["yes", /no greeting/],
    [through(command, '"usable":true', '"usable":1234'), /result that cannot be used/],
  ];
  for (const [RUNNER_CMD, message] of cases) {
    const harness = await onRunner({ RUNNER_CMD });
    const wait = { message: expect.stringMatching(message), until: expect.any(Number) };
    await expect(checkBase(harness, projectOf({ a: "" }))).rejects.toMatchObject(wait);
    expect(activeAlerts(harness)).toEqual([]);
  }
});

test("a runner refuses to go without a sandbox or to show its keys, and none is sent a GitHub token or an API key", async () => {
  const home = writeFiles(scratch(), {
    ".ssh/id": "",
    ".config/heartbeat/config.env": "CLAUDE_CODE_OAUTH_TOKEN=made-up",
  });
  const refused = [
    [{ SANDBOX: "none" }, "refuses SANDBOX=none"],
    [{ SANDBOX_MOUNTS: home }, `refuses to mount ${home}`],
    [{ SANDBOX_MOUNTS: join(home, ".config") }, "config.env"],
    [{ SANDBOX_ENV: "SSL_CERT_FILE", SSL_CERT_FILE: join(home, ".ssh/id") }, ".ssh"],
    [
      { ...OWN_AGENT, SANDBOX_ENV: "CLAUDE_CODE_OAUTH_TOKEN", CLAUDE_CODE_OAUTH_TOKEN: "" },
      "refuses to show its own CLAUDE",
    ],
  ];
  for (const [keys, words] of refused) {
    const harness = await onRunner(keys, { home });
    await expect(runJob(harness, READY)).rejects.toMatchObject({ broken: true });
    expect(activeAlerts(harness)).toMatchObject([{ code: "runner", message: expect.stringContaining(words) }]);
  }
  for (const [key, value] of [
    ["GH_TOKEN", "made-up"],
    ["MINE", `ghp_${"0".repeat(36)}`],
    ["OPENAI_API_KEY", "made-up"],
  ]) {
    const harness = await onRunner({ ...OWN_AGENT, SANDBOX_ENV: key, [key]: value });
    await expect(runJob(harness, READY)).rejects.toThrow(new RegExp(`${key} holds .* no runner is given`));
    expect(harness.runners.size).toBe(0);
  }
});
