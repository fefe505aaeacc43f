import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { SECOND } from "../../../base/time/time.ts";
import { type MemoryLimit, watchMemory } from "./memory-limit.ts";
import { chunkCollector, lineSplitter, outputTail } from "./output.ts";
import type { Command, Ran } from "./sandbox.ts";

/** Timers are monotonic, but a longer one would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** How long a process that got away may hold the pipes. */
const DRAIN_MS = 2 * SECOND;

/** The exit status that a shell would give. */
const killedBy = (signal: NodeJS.Signals | null): number => 128 + (signal ? constants.signals[signal] : 0);

/** Writes and closes. The reader is free to leave without reading. */
export function feed(stream: Writable | null, input: string | Readable): void {
  stream?.on("error", () => {});
  if (typeof input === "string") stream?.end(input);
  else if (stream) input.pipe(stream);
}

/** Sees a child through to its end. `killAll` has to end it, with everything that it started. */
export async function supervise(
  child: ChildProcess,
  command: Command,
  memory: MemoryLimit,
  killAll: () => Promise<void>,
): Promise<Omit<Ran, "refusedHosts">> {
  const ending = Promise.withResolvers<Ran["ended"]>();
  const stop = (): void => ending.resolve("stopped");
  const exited = once(child, "exit");
  exited.then(() => ending.resolve("exited"), ending.reject);
  const timer = setTimeout(() => ending.resolve("timeout"), Math.min(command.timeoutMs, LONGEST_TIMER_MS));
  command.signal?.addEventListener("abort", stop);
  if (command.signal?.aborted) stop();

  let overMemory: string | undefined;
  using _watch = watchMemory(child.pid ?? -1, memory, (cause) => {
    overMemory = cause;
    stop();
  });

  const thrown: unknown[] = [];
  const lines = lineSplitter((line) => {
    try {
      if (thrown.length === 0) command.onLine?.(line);
    } catch (error) {
      thrown.push(error);
      stop();
    }
  }, command.onLongLine);
  const tail = outputTail();
  const outputs = [child.stdout, child.stderr].filter((stream): stream is Readable => Boolean(stream));
  const drained = Promise.allSettled(outputs.map((stream) => finished(stream.on("data", tail.write))));
  if (command.onLine) child.stdout?.on("data", lines.write);
  for (const stream of outputs) stream.on("data", chunkCollector());
  feed(child.stdin, command.input ?? "");

  try {
    const ended = await ending.promise;
    await killAll();
    const drainEnded = Promise.withResolvers<void>();
    const drainTimer = setTimeout(drainEnded.resolve, DRAIN_MS);
    await Promise.race([Promise.all([drained, exited]), drainEnded.promise]);
    clearTimeout(drainTimer);
    lines.end();
    if (thrown.length > 0) throw thrown[0];
    const output = tail.text();
    if (overMemory)
      return { ended: "exited", exit: killedBy("SIGKILL"), output: `${output}\n${overMemory}`, overMemory };
    return { ended, exit: ended === "exited" ? (child.exitCode ?? killedBy(child.signalCode)) : null, output };
  } finally {
    clearTimeout(timer);
    command.signal?.removeEventListener("abort", stop);
    for (const stream of child.stdio) stream?.destroy();
  }
}
