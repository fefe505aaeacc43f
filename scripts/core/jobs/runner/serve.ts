// `heartbeat runner`: fills one order after another, until the tick hangs up.
import { rmSync } from "node:fs";
import { messageOf, PROBLEMS, Problem, remedyOf, Wait } from "../../../base/problem.ts";
import { readJson } from "../../../base/text/json.ts";
import { clip } from "../../../base/text/text.ts";
import { STOP_GRACE } from "../../schedule/stopping.ts";
import { type Filled, fillOrder } from "./fill-order.ts";
import { joinCache } from "./own-cache.ts";
import { type OwnMachine, openOwnMachine } from "./own-machine.ts";
import { type Answer, type Carried, Order, type Route } from "./protocol.ts";
import { greetTick } from "./tick-client.ts";

const noTick = (cause: string): Problem =>
  new Problem("usage", cause, "Name this command in RUNNER_CMD, and a tick starts it. See docs/runners.md.");

export async function serve(configFile: string): Promise<void> {
  if (process.stdin.isTTY) throw noTick("`heartbeat runner` takes jobs from a tick, and cannot do so on a terminal.");
  const stop = new AbortController();
  const stopped = new Promise<null>((resolve) => stop.signal.addEventListener("abort", () => resolve(null)));
  let garbled: Error | undefined;
  function end(error?: Error): void {
    if (stop.signal.aborted) return;
    garbled = error;
    stop.abort(new Wait("the runner was told to stop", 0));
    // A sandbox ends with this process in any case, and the next runner removes what is left.
    setTimeout(() => process.exit(1), STOP_GRACE).unref();
  }
  for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => end());
  const tick = greetTick(process.stdin, process.stdout, end);

  await using held = new AsyncDisposableStack();
  let machine: OwnMachine | undefined;

  /** A tick's settings stay the same for as long as it keeps a runner. */
  async function prepare(carried: Carried): Promise<OwnMachine> {
    if (!Bun.which("git")) throw new Problem("state", "git is not installed", "Install it: `sudo apt install git`.");
    const opened = openOwnMachine(configFile, carried);
    held.use(await joinCache(opened));
    return opened;
  }

  async function answerTo(order: Order): Promise<Answer & Pick<Filled, "record">> {
    try {
      machine ??= await prepare(order.carried);
      return { is: "result", ...(await fillOrder(machine, tick, order, stop.signal)) };
    } catch (error) {
      const message = clip(machine?.secrets.mask(messageOf(error)) ?? messageOf(error), 2000);
      const waits = error instanceof Wait;
      // Whatever keeps a runner from getting ready is no task's fault.
      const code = error instanceof Problem ? error.code : waits || !machine ? "runner" : undefined;
      const problem = code && { code, remedy: clip(remedyOf(error) ?? PROBLEMS[code].remedy, 2000) };
      return { is: "error", message, waits, problem };
    }
  }

  const unlessStopped = (route: Route, body?: Answer): Promise<string | null> =>
    stop.signal.aborted ? stopped : Promise.race([tick.call(route, body).catch(() => null), stopped]);

  let sent: string | undefined;
  for (let text = await unlessStopped("/order"); text !== null; text = await unlessStopped("/order")) {
    const order = readJson(Order, text);
    if (!order) throw noTick("What came on standard input is no job.");
    // The tick gives its next order only once the last result is in its journal.
    if (sent) rmSync(sent, { force: true });
    const { record, ...answer } = await answerTo(order);
    if ((await unlessStopped("/answer", answer)) === null) break;
    sent = record;
  }
  if (garbled) throw noTick(`What came on standard input is no job: ${garbled.message}.`);
}
