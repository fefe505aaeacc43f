// The tick's end of one running `heartbeat runner`, which takes one order at a time.
import { spawn } from "node:child_process";
import { performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { homedir, userInfo } from "node:os";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { messageOf } from "../../../base/problem.ts";
import { keysOf, type Settings } from "../../../base/settings/settings.ts";
import { readJson } from "../../../base/text/json.ts";
import { oneLine } from "../../../base/text/text.ts";
import { SECOND } from "../../../base/time/time.ts";
import { ownersPath } from "../../harness/owner-command.ts";
import { lastOutput, MAX_OUTPUT_BYTES, outputTail } from "../sandbox/output.ts";
import { kill } from "../sandbox/processes.ts";
import { Answer, GREETING, joined, type Order, type Route, readBody, WINDOW_BYTES, watchSilence } from "./protocol.ts";
import { exactVersion } from "./source-stamp.ts";

/** Why a runner gave no answer. The message follows "The runner". */
export class RunnerDown extends Error {
  constructor(
    cause: string,
    readonly remedy: string = "Wake that machine, or mend the command. `heartbeat doctor --only runner` tries it.",
  ) {
    super(cause);
  }
}

/** What the tick does for a runner while one order is under way. Each reads its stream, and ends it. */
export type Services = Partial<Record<Route, (stream: ServerHttp2Stream) => Promise<void>>>;

export interface Link {
  /** Resolves when the runner has greeted, which may be after hours in a queue. Like `ask`, it throws a RunnerDown. */
  ready: Promise<void>;
  ask(order: Order, services: Services): Promise<Answer>;
  isOver(): boolean;
  /** When it resolves, nothing of the command is left on this machine. */
  close(): Promise<void>;
}

/** How long a runner has to end its sandboxes and clear up, and then its engine to give the job up. */
const GRACE_MS = 2 * SECOND;

/**
 * Descriptor 3 closes when the tick dies. The command is then told to stop, which takes it out of an engine's queue,
 * where it would never see the end of its input.
 */
const WATCHED = `( (trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 2; kill -KILL 0) </dev/null >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-`;

/** srun hands its whole environment to the far end, so the command gets only what engines read. */
function environmentOf(settings: Settings): NodeJS.ProcessEnv {
  const isForEngine = (key: string): boolean => /^((SLURM|SRUN)_\w+|SSH_AUTH_SOCK|KUBECONFIG|DOCKER_HOST)$/.test(key);
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([key]) => isForEngine(key)));
  const own = { HOME: homedir(), USER: userInfo().username, PATH: ownersPath(settings) };
  return { ...inherited, ...keysOf(settings, isForEngine), ...own };
}

/** Gives the runner's version. What a login script prints before that is passed over. */
function greetingOn(output: Readable, onNoise: () => void): Promise<string> {
  const { promise, resolve } = Promise.withResolvers<string>();
  let seen = "";
  output.on("data", function read(chunk: Buffer) {
    seen += chunk.toString("latin1");
    const found = new RegExp(`${GREETING}(\\S+)\\r?\\n`).exec(seen);
    if (!found) return seen.length > MAX_OUTPUT_BYTES ? onNoise() : undefined;
    output.off("data", read).pause();
    output.unshift(Buffer.from(seen.slice(found.index + found[0].length), "latin1"));
    resolve(found[1] ?? "");
  });
  return promise;
}

export function openLink(settings: Settings, command: string, pingEveryMs?: number): Link {
  const child = spawn("/bin/sh", ["-c", WATCHED, "sh", command], {
    cwd: dirname(settings.config.file),
    env: environmentOf(settings),
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    detached: true,
  });
  let said = outputTail();
  child.stderr.on("data", (chunk) => said.write(chunk));
  for (const stream of child.stdio) stream?.on("error", () => {});
  const exited = new Promise<void>((resolve) => child.on("exit", resolve).on("error", () => resolve()));
  const exitedWithin = (ms: number): Promise<unknown> =>
    Promise.race([exited, new Promise((resolve) => setTimeout(resolve, ms).unref())]);

  const down = Promise.withResolvers<never>();
  down.promise.catch(() => {});
  let greeted = false;
  let closing: Promise<void> | undefined;

  function close(why: RunnerDown = new RunnerDown("was let go")): Promise<void> {
    down.reject(why);
    closing ??= (async () => {
      child.stdin.end();
      if (greeted) await exitedWithin(GRACE_MS);
      child.stdio[3]?.destroy();
      await exitedWithin(2 * GRACE_MS);
      if (child.pid) kill(-child.pid);
      for (const stream of child.stdio) stream?.destroy();
    })();
    return closing;
  }

  /** The command's last words say more than a broken stream does, so they are waited for. */
  async function broke(): Promise<void> {
    await exitedWithin(SECOND);
    await Bun.sleep(20);
    const exit = child.exitCode ?? child.signalCode;
    const words = said.text().trim() ? lastOutput(said.text()) : exit === null ? "it hung up" : `it ended with ${exit}`;
    await close(new RunnerDown(`${greeted ? "was lost" : "could not be started"}: ${words}`));
  }
  exited.then(broke);
  child.stdout.on("end", broke);

  let idle = Promise.withResolvers<ServerHttp2Stream>();
  let current: { services: Services; answer(answer: Answer): void } | undefined;

  async function serve(stream: ServerHttp2Stream, route: string | undefined): Promise<void> {
    stream.on("error", () => {});
    if (route === "/order") return idle.resolve(stream.resume());
    if (route === "/answer" && current) {
      const answer = readJson(Answer, await readBody(stream));
      if (!answer) throw new Error("its answer cannot be read");
      current.answer(answer);
      return stream.respond({}, { endStream: true });
    }
    const service = Object.entries(current?.services ?? {}).find(([path]) => path === route)?.[1];
    if (!service) throw new Error(`it asked for ${oneLine(route ?? "nothing", 40)} out of turn`);
    stream.respond();
    await service(stream);
  }

  async function greet(): Promise<void> {
    const version = await greetingOn(child.stdout, () => close(new RunnerDown("prints something, and no greeting")));
    greeted = true;
    if (version !== exactVersion()) {
      const cause = `is heartbeat ${oneLine(version, 40)}, and this is ${exactVersion()}`;
      return close(new RunnerDown(cause, "Install the same version on both machines.")).then(() => down.promise);
    }
    const streams = joined(child.stdout, child.stdin).on("error", broke);
    const session = performServerHandshake(streams, { settings: { initialWindowSize: WINDOW_BYTES } });
    session.setLocalWindowSize(WINDOW_BYTES);
    session.on("error", broke).on("stream", (stream: ServerHttp2Stream, headers) => {
      serve(stream, headers[":path"]).catch((error) =>
        stream.destroyed ? broke() : close(new RunnerDown(`was given up: ${messageOf(error)}`)),
      );
    });
    watchSilence(session, child.stdout, () => close(new RunnerDown("was lost: it stopped answering")), pingEveryMs);
    down.promise.catch(() => closing).then(() => session.destroy());
    await idle.promise;
    // A login's banner is no cause of what goes wrong from here on.
    said = outputTail();
  }

  async function ask(order: Order, services: Services): Promise<Answer> {
    const answered = Promise.withResolvers<Answer>();
    try {
      const stream = await Promise.race([down.promise, idle.promise]);
      idle = Promise.withResolvers();
      current = { services, answer: answered.resolve };
      if (!stream.destroyed) stream.respond();
      stream.end(JSON.stringify(order));
      return await Promise.race([answered.promise, down.promise]);
    } finally {
      current = undefined;
    }
  }

  return {
    ready: Promise.race([greet(), down.promise]),
    ask,
    isOver: () => closing !== undefined,
    close: () => close(),
  };
}
