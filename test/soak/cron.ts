import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { buildTicker } from "../support/as-built.ts";
import { scratch } from "../support/scratch.ts";
import { breaking } from "./breaks.ts";

/** Fires ticks on machine.ts, and starts that again whenever it has been killed. */
export async function openCron(soak, broken) {
  const program = await buildTicker(join(import.meta.dir, "machine.ts"), { plugins: broken ? [breaking(broken)] : [] });
  let [child, waiting] = [null, null];

  async function hear({ id, session, sleep, ...message }, from) {
    if (!id) return waiting.resolve(message);
    if (sleep) soak.clock.advance(sleep);
    try {
      const answer = session && soak.model.answer(session);
      if (from.exitCode === null && !from.signalCode) from.send({ id, answer, now: soak.machineTime() });
    } catch (error) {
      if (error.code !== "ERR_IPC_CHANNEL_CLOSED") waiting.reject(error);
    }
  }

  async function start() {
    waiting = Promise.withResolvers();
    child = Bun.spawn([process.execPath, program, soak.config, soak.mark, String(soak.seed)], {
      env: { PATH: process.env.PATH, HOME: scratch(), TMPDIR: soak.disk.tmp },
      stdout: "inherit",
      ipc: hear,
      onExit: (_, exit, signal) =>
        signal ? waiting.resolve({ killed: true }) : waiting.reject(new Error(`The machine exited with ${exit}`)),
    });
    await waiting.promise;
  }

  const cron = {
    /** `{ at: "state" | "forge", left }`: the machine dies after so many more steps of that kind. */
    doom: null,
    pid: () => child?.pid,
    /** Gives `{ outcomes, thrown }`, or `{ killed }`. */
    async tick() {
      if (!child) await start();
      waiting = Promise.withResolvers();
      child.send({ now: soak.machineTime(), doom: cron.doom });
      const { ended, killed } = await waiting.promise;
      cron.doom = ended?.doom ?? null;
      if (!killed) return ended;
      child = null;
      // The lock of a short edit goes by the real clock, on which the next five minutes will not pass.
      const lock = join(soak.disk.state, "locks", "edit.lock");
      if (existsSync(lock)) utimesSync(lock, 0, 0);
      return { killed, outcomes: [] };
    },
    stop: () => child?.kill("SIGKILL"),
  };
  return cron;
}
