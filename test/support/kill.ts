import { existsSync, readdirSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import PostalMime from "postal-mime";
import { writeState } from "../../scripts/base/state/state-file.ts";
import { schedule } from "../../scripts/core/schedule/schedule.ts";
import { liveTasks } from "../../scripts/core/task/store.ts";
import { buildTicker } from "./as-built.ts";
import { SCRATCH_ROOT, scratch, writeFiles } from "./scratch.ts";

/** doomed-tick.ts, built once for all tests. It is moved into place whole, since another worker may want it meanwhile. */
async function doomedProgram() {
  const folder = join(SCRATCH_ROOT, "doomed");
  if (!existsSync(folder)) {
    const built = await buildTicker(join(import.meta.dir, "doomed-tick.ts"), { minify: true });
    if (!existsSync(folder)) renameSync(dirname(built), folder);
  }
  return join(folder, "doomed-tick.js");
}

/**
 * One tick of a story, or one `act` by hand, in a real process that is killed after its first step that matches `only`
 * and is not in `killedAt`. Gives `{ step }` if it was killed, and `{ outcomes }` if it met no such step.
 * A step is its act and what was done, such as `dispatch: log submit`: `write`, `append`, `delete` or `log` in the
 * state folder, `forge` for a request or a git command that writes, `session` for one that has begun, or `mail`.
 */
export async function doomedTick(story, { only = /./, killedAt = [], act } = {}) {
  const { stateDir, workspace } = story.org;
  const { config, clock } = story;
  // It never lives long enough to gain from being optimised, or from collecting its garbage.
  const env = { ...process.env, BUN_JSC_useDFGJIT: "0", BUN_JSC_useBaselineJIT: "0", BUN_JSC_useGC: "0" };
  const child = Bun.spawn([process.execPath, await doomedProgram()], { env, stdin: "pipe", stderr: "pipe" });
  async function answer({ start, session, sleep = 0 }) {
    if (start) return { config, now: clock.now(), act, killedAt, only: only.source, stateDir, workspace };
    if (session) return (await story.harness()).agent("claude").run(null, { ...session, onLine() {} });
    clock.advance(sleep);
    return clock.now();
  }
  let end = null;
  for await (const line of createInterface(Readable.fromWeb(child.stdout))) {
    const question = JSON.parse(line);
    end ??= question.end;
    child.stdin.write(`${JSON.stringify(await answer(question))}\n`);
    await child.stdin.flush();
  }
  await child.exited;
  if (!end || (end.step && child.signalCode !== "SIGKILL"))
    throw new Error(`The tick crashed: ${await child.stderr.text()}`);

  // Cron comes back five minutes later, by when the lock of a short edit has gone stale.
  const lock = join(stateDir, "locks", "edit.lock");
  if (end.step && existsSync(lock)) utimesSync(lock, new Date(0), new Date(0));
  return end;
}

/** So many kills in a row would rightly end with the owner, so each is made to look like the first. */
async function forgiveKills(store) {
  for (const task of liveTasks(store))
    if (task.unfinished > 1) writeState(store, `tasks/${task.id}.json`, { ...task, unfinished: 1 });
  await schedule.edit(store, ({ unfinished }) => {
    for (const entry of Object.values(unfinished)) entry.runs = 1;
  });
}

/** Starts one tick again and again, each time to be killed at a new step, until it gets through. Gives those steps. */
async function killedUntilThrough(story, { gapMs = 5 * 60_000, ...which }) {
  const steps = [];
  for (;;) {
    const { step } = await doomedTick(story, which);
    if (!step) return steps;
    steps.push(step);
    if (which.killedAt.push(step) > 400) throw new Error(`The steps never end:\n${steps.slice(-20).join("\n")}`);
    await forgiveKills(story.store());
    story.clock.advance(gapMs);
  }
}

/**
 * The cheap way, for a story of several ticks whose other steps are killed elsewhere. `play(story, tick)` tells the
 * story and gives what came of it, and `tick(after, act?)` is a tick after so much time, or one act by hand.
 *
 * It is played twice: in this process, and then killed once at each step that matches `only`. Gives `unbroken` and
 * `broken`, which have to be equal, and the `steps`, which show that `only` still matches what it is meant to.
 */
export async function playWithKills({ open, play, only, gapMs }) {
  const steps = [];
  async function playBy(run) {
    await using story = await open();
    return await play(story, (after = 0, act) => {
      story.clock.advance(after);
      return run(story, act);
    });
  }
  const unbroken = await playBy((story, act) => (act ? story.act(act) : story.tick()));
  const broken = await playBy(async (story, act) => {
    steps.push(...(await killedUntilThrough(story, { only, act, gapMs, killedAt: [] })));
  });
  return { unbroken, broken, steps };
}

/**
 * Kills a tick at every step in turn. `open` gives a story that is ready for that tick, and `look` what came of it.
 *
 * Each restart is killed at the first step that none was killed at yet, until a tick gets through. Recovery skips some
 * steps, so this is done with new stories until one meets no new step: that one is the `unbroken` run, and every step of
 * it has been killed at. Gives it, the `broken` runs as `{ steps, seen }`, and all the `steps`.
 */
export async function killAtEveryStep({ open, look, only, act, gapMs }) {
  const [killedAt, broken] = [[], []];
  for (;;) {
    await using story = await open();
    const steps = await killedUntilThrough(story, { only, killedAt, act, gapMs });
    const seen = await look(story);
    if (steps.length === 0) return { unbroken: seen, broken, steps: killedAt };
    broken.push({ steps, seen });
  }
}

/** A stand-in for msmtp, whose delivery is the step `mail`. `env` goes in the story's config. */
export function mailDrop() {
  const folder = writeFiles(scratch(), { "bin/msmtp": '#!/bin/sh\ncat >"$(mktemp "${0%/*}/../XXXXXX.eml")"\n' });
  const delivered = () => readdirSync(folder).filter((name) => name.endsWith(".eml"));
  return {
    env: { NOTIFY_TO: "owner@example.org", PATH: `${join(folder, "bin")}:${process.env.PATH}` },
    mails: () => Promise.all(delivered().map((name) => PostalMime.parse(readFileSync(join(folder, name))))),
  };
}
