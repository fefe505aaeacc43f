import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { quote } from "shell-quote";
import { messageOf } from "../../base/problem.ts";
import { besideConfig, readConfig } from "../../base/settings/config.ts";
import { loadSettings, type Settings } from "../../base/settings/settings.ts";
import { lockHolder } from "../../base/state/kernel-lock.ts";
import { answer, type Cli, type Common } from "../../base/terminal/command.ts";
import { paint } from "../../base/terminal/terminal.ts";
import { count, paragraphs, plain } from "../../base/text/text.ts";
import { FORGES, forgeOf } from "../../core/forges/forges.ts";
import { openStore } from "../../core/harness/open-store.ts";
import { runnersIn } from "../../core/jobs/place.ts";
import { LANES } from "../../core/schedule/acts.ts";
import { pause } from "../../core/schedule/pause.ts";
import { liveTasks } from "../../core/task/store.ts";
import { hasOpenPull, isTheirs, placeOf } from "../../core/task/task.ts";
import { binaryFiles, binaryLink, stableBinary } from "./binary.ts";
import { daemonIsRunning } from "./check-schedule.ts";
import { configInUse, cronJobs, ownCrontab, samePath, unseenCrontab } from "./crontab.ts";
import { serviceUses, unitPath } from "./systemd.ts";
import { unschedule } from "./unschedule.ts";

/** Something that stays, and how to be rid of it. */
interface Left {
  what: string;
  how: string;
}

function onDisk(what: string, paths: readonly string[], command = ["rm", "-r"]): Left[] {
  const there = paths.filter(existsSync);
  return there.length > 0 ? [{ what, how: quote([...command, ...there]) }] : [];
}

/** A tick that is running, or a scheduler that cannot be seen from here, would otherwise go on publishing. */
async function windDown(settings: Settings): Promise<{ done: string[]; left: Left[] }> {
  const store = openStore(settings);
  const { config, CACHE_DIR, STATE_DIR } = settings;
  const running = LANES.flatMap((lane) => lockHolder(store, lane) ?? []);
  const open = liveTasks(store).filter((task) => hasOpenPull(task) && !isTheirs(task));
  const keyFiles = FORGES.flatMap((forge) => forge.keyFiles?.(settings) ?? []);
  const pulls = {
    what: `${count(open.length, "open pull request")}: ${open.map(placeOf).join(", ")}`,
    how: "Merge or close each.",
  };
  const onForge = forgeOf(settings).inWorkspace
    ? {
        what: "Its branches and records in your repositories",
        how: "In each: git for-each-ref --format='delete %(refname)' refs/heads/heartbeat refs/heartbeat | git update-ref --stdin",
      }
    : {
        what: "The two Apps, and any control issue",
        how: `Delete the Apps in the developer settings of ${settings.org}, and close the issue.`,
      };
  const hasState = existsSync(STATE_DIR);
  const holdsMore = [homedir(), config.file, settings.WORKSPACE].some((path) =>
    `${path}/`.startsWith(join(STATE_DIR, "/")),
  );
  const state = holdsMore
    ? [{ what: `The state, beside other files in ${STATE_DIR}`, how: "Delete those that docs/state.md lists." }]
    : onDisk("The state, with its log and its lessons", [STATE_DIR]);
  if (hasState) await pause(store, null);
  return {
    done: [
      ...(hasState ? ["heartbeat is paused, so that no other tick starts a session or publishes anything."] : []),
      ...[...new Set(running)].map((holder) => `Still running, until it ends by itself: ${holder}.`),
    ],
    left: [
      ...(open.length > 0 ? [pulls] : []),
      onForge,
      // A cache is full of folders that Go and npm have made read-only.
      ...onDisk("The caches", [CACHE_DIR], ["chmod", "-R", "u+w"]).map((left) => ({
        ...left,
        how: `${left.how} && ${quote(["rm", "-r", CACHE_DIR])}`,
      })),
      ...runnersIn(settings).map((command) => ({
        what: `The code and caches on the runner \`${command}\``,
        how: "There: chmod -R u+w ~/.cache/heartbeat/runner && rm -r ~/.cache/heartbeat/runner. Then take this machine's access away.",
      })),
      ...state,
      ...onDisk(
        "The settings and keys. Revoke any token in them",
        [config.file, besideConfig(config, "repos.toml"), ...keyFiles],
        ["rm"],
      ),
    ],
  };
}

function machineLeftovers(config: string): Left[] {
  const others = cronJobs(ownCrontab());
  const stillTicking = others.map(({ bash, program, config: other }) =>
    bash
      ? { what: `A cron line that still runs the bash heartbeat, ${program}`, how: "crontab -e" }
      : {
          what: `A cron line that still ticks with ${other}`,
          how: quote(["heartbeat", "uninstall", "--config", other]),
        },
  );
  const isShared = others.some(({ bash }) => !bash) || serviceUses(config) === false;
  const links = samePath(binaryLink(), stableBinary()) ? [binaryLink()] : [];
  const binary = [...links, ...binaryFiles()];
  return [
    ...(daemonIsRunning(config)
      ? [{ what: "`heartbeat daemon`, which is running", how: "Stop it where you started it." }]
      : []),
    ...stillTicking,
    ...(serviceUses(config) ? onDisk("systemd's units", [unitPath("service"), unitPath("timer")], ["rm"]) : []),
    ...(isShared ? [] : onDisk("The binary that ran the ticks", binary, ["rm"])),
    { what: "The package, if npm installed it", how: "npm uninstall -g heartbeat" },
  ];
}

async function uninstall(options: Common): Promise<void> {
  const config = configInUse(options.config);
  const stopped = unschedule(config);
  // Settings that are gone or broken must not keep anyone from stopping the ticks.
  const { done, left } = await Promise.try(() => windDown(loadSettings(readConfig(config)))).catch((error) => ({
    done: [`heartbeat is not paused, and its files are not listed: ${messageOf(error)}`],
    left: [],
  }));
  const rest =
    unseenCrontab() ?? (stopped.length > 0 ? [] : `No cron line and no timer runs heartbeat with ${config}.`);
  const said = stopped.concat(rest, done);
  const all = [...left, ...machineLeftovers(config)];
  answer(
    options,
    { config, unscheduled: stopped.length > 0, done: said, left: all },
    paragraphs(
      plain(said.join("\n")),
      paint("bold", "Nothing was deleted. This is left, with the way to remove it:"),
      all.map(({ what, how }) => `  ${plain(what)}\n    ${paint("cyan", plain(how))}`).join("\n"),
      "To start again: `heartbeat init`, and then `heartbeat resume`.",
    ),
  );
}

export function uninstallCommand(cli: Cli): void {
  cli.command("uninstall", "Stop the ticks for good, and say what is left to remove", (args) => args, uninstall);
}
