import { configPath } from "../base/settings/config-file.ts";
import { type Cli, type Common, settingsFrom } from "../base/terminal/command.ts";
import { atTerminal } from "../base/terminal/terminal.ts";
import { DRY_RUN, finish, isWorthTelling, liveFor, showAbove } from "../core/cli/run-acts.ts";
import { openHarness } from "../core/harness/open-harness.ts";
import type { ActOutcome } from "../core/schedule/act.ts";
import { stopOnSigterm } from "../core/schedule/stopping.ts";
import { mailStopAlert } from "../core/upkeep/stop-alert.ts";
import { previewTick, tick } from "../tick.ts";

type TickOptions = Common & { now?: boolean; dryRun?: boolean };

async function showTick(options: TickOptions): Promise<void> {
  const watched = atTerminal() && !options.json;
  const settings = settingsFrom(options);
  using live = await liveFor(options, settings);
  const harness = await openHarness(settings, {
    stopping: stopOnSigterm(),
    asked: options.now ? "cycle" : null,
    progress: live?.progress,
    readOnly: options.dryRun,
  });
  const shows = (outcome: ActOutcome): boolean => {
    // Whoever watches, or asks for a cycle, is told why there is none.
    const answers = (watched || options.now) && ["sweep", "tick"].includes(outcome.act);
    return options.dryRun || answers || isWorthTelling(outcome) || (watched && outcome.result === "waiting");
  };
  const tell = (outcome: ActOutcome): void => {
    if (!options.json && shows(outcome)) showAbove(live, outcome);
    // An act that had work leaves garbage, and Bun would load the next one's code on top of that.
    if (isWorthTelling(outcome)) Bun.gc(true);
  };
  const outcomes = options.dryRun ? await previewTick(harness) : await tick(harness, tell);
  if (options.dryRun) outcomes.forEach(tell);
  live?.[Symbol.dispose]();
  if (watched && !outcomes.some(shows))
    console.log("Nothing to report. `heartbeat status` says what is next, and `--now` starts a cycle.");
  finish(options, outcomes);
}

export async function runTick(options: TickOptions): Promise<void> {
  try {
    await showTick(options);
  } catch (error) {
    // Nobody reads what cron's tick prints. Whatever keeps the mail from going must not hide the cause.
    if (!options.dryRun && !atTerminal()) await mailStopAlert(configPath(options.config), error).catch(() => {});
    throw error;
  }
}

export function tickCommand(cli: Cli): void {
  cli.command(
    "tick [file]",
    "Run what is due",
    (args) =>
      args
        .positional("file", { type: "string", describe: "The config, as with --config" })
        .options({ now: { type: "boolean", describe: "Start a cycle ahead of the schedule" }, ...DRY_RUN }),
    (options) => runTick({ ...options, config: options.file ?? options.config }),
  );
}
