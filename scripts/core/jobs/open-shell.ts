import { PassThrough } from "node:stream";
import { outputTail } from "./sandbox/output.ts";
import type { LiveNetwork, Ran, Sandbox } from "./sandbox/sandbox.ts";
import { shellWord as word } from "./shell.ts";
import { sandboxFor, type WorkingCopy } from "./working-copy.ts";

interface ShellStep {
  argv: readonly string[];
  /** Relative to the working copy's `folder`. */
  cwd: string;
  env: Record<string, string>;
  /** Put before PATH. */
  path: readonly string[];
  /** Whether GitHub can be reached while it runs. */
  github: boolean;
  timeoutMs: number;
  onLine?(line: string): void;
}

/** Runs steps in one sandbox, so that home, /tmp, services and background processes last from one to the next. */
export interface Shell {
  /** One at a time. A timeout or a kill for memory ends the sandbox, and the next step starts a new one. */
  run(step: ShellStep): Promise<Ran>;
  /** When it resolves, nothing that a step started is alive. */
  close(): Promise<void>;
}

/**
 * What a shell that reads its standard input is told for one step. The step writes to a pipe of its own, which `cat`
 * passes on until the next step begins. After that, what its background processes print is read and dropped.
 * The end is marked twice, since the first mark may be lost at the end of an overlong line.
 */
function scriptFor({ argv, cwd, env, path }: ShellStep, mark: string): string {
  const variables = Object.entries(env).map(([name, value]) => word(`${name}=${value}`));
  const search = [...path.map(word), env.PATH === undefined ? '"$PATH"' : word(env.PATH)].join(":");
  return `{
if [ "$step_relay" ]; then kill $step_relay; wait $step_relay 2>/dev/null; cat <&4 >/dev/null 2>&1 3>&- & fi
step_pipe=\${TMPDIR:-/tmp}/step.${crypto.randomUUID()}; mkfifo "$step_pipe" || exit 125
printf '\\n%s\\n' '${mark} begins'
cat "$step_pipe" 3>&- 4<&- & step_relay=$!
exec 3>"$step_pipe" 4<"$step_pipe"
( cd ${word(`./${cwd}`)} || exit 126
  exec /usr/bin/env -- ${variables.join(" ")} PATH=${search} ${argv.map(word).join(" ")} ) </dev/null >&3 2>&3 3>&- 4<&-
printf '%s %s\\n' ${mark} $? ${mark} $? >&3
}\n`;
}

/** One sandbox with a shell in it that waits for steps. */
interface Running {
  input: PassThrough;
  stop: AbortController;
  ended: Promise<Ran>;
  over: boolean;
}

/** `timeoutMs` is for all of the steps together. */
export function openShell(sandbox: Sandbox, place: WorkingCopy, timeoutMs: number): Shell {
  const deadline = performance.now() + timeoutMs;
  let running: Running | undefined;
  let network: LiveNetwork | undefined;
  let github = false;
  let readLine: ((line: string) => void) | undefined;

  function start(): Running {
    const [input, stop] = [new PassThrough(), new AbortController()];
    const ended = sandboxFor(sandbox, place)
      .run({
        argv: ["sh", "-s"],
        folder: place.folder,
        readOnly: place.readOnly,
        env: place.env,
        input,
        network: { registries: true },
        timeoutMs: deadline - performance.now(),
        signal: stop.signal,
        onLine: (line) => readLine?.(line),
        onNetwork(live) {
          network = live;
          live.allowGitHub(github);
        },
      })
      .finally(() => {
        started.over = true;
      });
    // If it throws between steps, the next step or `close` is told.
    ended.catch(() => {});
    const started: Running = { input, stop, ended, over: false };
    return started;
  }

  async function close(): Promise<void> {
    const last = running;
    running = undefined;
    last?.stop.abort();
    await last?.ended;
  }

  function allowGitHub(allowed: boolean): void {
    github = allowed;
    network?.allowGitHub(allowed);
  }

  async function run(step: ShellStep): Promise<Ran> {
    if (readLine) throw new Error("A shell runs one step at a time");
    if (performance.now() >= deadline) return { ended: "timeout", exit: null, output: "", refusedHosts: [] };
    if (running?.over) await close();

    const mark = crypto.randomUUID();
    const tail = outputTail();
    const exited = Promise.withResolvers<number>();
    let phase = "waiting" as "waiting" | "running" | "done";
    readLine = (line) => {
      if (phase === "waiting" && line === `${mark} begins`) phase = "running";
      else if (phase === "running") {
        const [text = "", status] = line.split(`${mark} `);
        if (status === undefined || text) {
          tail.write(Buffer.from(status === undefined ? `${text}\n` : text));
          step.onLine?.(text);
        }
        if (status === undefined) return;
        phase = "done";
        exited.resolve(Number.parseInt(status, 10));
      }
    };
    network?.takeRefused();
    allowGitHub(step.github);
    running ??= start();
    const { input, stop, ended } = running;
    let late = false;
    const timer = setTimeout(
      () => {
        late = true;
        stop.abort();
      },
      Math.min(step.timeoutMs, deadline - performance.now(), 2 ** 31 - 1),
    );
    try {
      input.write(scriptFor(step, mark));
      const end = await Promise.race([exited.promise, ended]);
      if (typeof end === "number" && !late)
        return { ended: "exited", exit: end, output: tail.text(), refusedHosts: network?.takeRefused() ?? [] };
      const ran = await ended;
      // Before the step began, it is the sandbox or a service that has something to say.
      const output = phase === "waiting" ? ran.output : tail.text() + (ran.overMemory ?? "");
      if (late) return { ...ran, ended: "timeout", exit: null, output };
      // The shell ends by itself only when a step has killed it, which is no success.
      return { ...ran, exit: ran.exit === 0 ? 1 : ran.exit, output };
    } finally {
      clearTimeout(timer);
      readLine = undefined;
      allowGitHub(false);
    }
  }

  return { run, close };
}
