// A runner's settings: those that a job carries, and from a config of its own nothing but a subscription's login.
import { existsSync, globSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Problem } from "../../../base/problem.ts";
import { besideConfig, type Config, configFrom, readConfig } from "../../../base/settings/config.ts";
import { loadSettings, type Settings } from "../../../base/settings/settings.ts";
import { waitForLock } from "../../../base/state/kernel-lock.ts";
import { hashOf } from "../../../base/text/json.ts";
import { AGENTS, openAgent } from "../../agents/agents.ts";
import { loginFolders, sandboxOf } from "../../harness/open-harness.ts";
import { openStore } from "../../harness/open-store.ts";
import type { Machine } from "../job-context.ts";
import { certificates } from "../sandbox/environment.ts";
import { contains, realPath } from "../sandbox/real-path.ts";
import { runnersOwnKeys } from "./carry.ts";
import type { Carried, Order } from "./protocol.ts";

/** Where logins are kept, from the home folder. */
const KEY_PLACES = [
  ...[".ssh", ".claude", ".claude.json", ".codex", ".gnupg", ".aws", ".config/gh", ".netrc", ".git-credentials"],
  ...["/etc/ssh", "/etc/munge", "/run/munge", "/etc/shadow", "/proc"],
];

export const runnersFolder = (): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "heartbeat", "runner");

/** Results that may not have reached the tick. Any node that shares the home folder can hand one over. */
export const resultsFolder = (): string => join(runnersFolder(), "results");

/** The nodes of a cluster often share a home folder, and must not share what was built or judged on one of them. */
const cacheOf = ({ installation }: Carried): string =>
  join(runnersFolder(), `${process.arch}-${hostname().replace(/[^\w.-]/g, "")}-${installation}`);

/** A path in the tick's home folder that is not here is taken to mean the same place in this one. */
const inThisHome = (value: string, home: string): string =>
  value.replace(new RegExp(`(?<![\\w./-])${RegExp.escape(home)}(/[^\\s:,;"']*)`, "g"), (path, rest) =>
    existsSync(path) ? path : homedir() + rest,
  );

function settingsWith(own: Config, carried: Carried, more: Record<string, string | undefined>): Settings {
  const cache = cacheOf(carried);
  const given = Object.entries(carried.keys).filter(([key]) => !runnersOwnKeys().includes(key));
  const keys = { ...Object.fromEntries(given.map(([key, value]) => [key, inThisHome(value, carried.home)])), ...more };
  const entries = Object.entries({ ...keys, WORKSPACE: "/" }).map(
    ([key, value = ""]) => [key, { value, line: 0 }] as const,
  );
  // With a home of no files, so that no prompt of a heartbeat that also ticks here is read.
  const config = { ...configFrom(own.file, new Map(entries)), home: join(cache, "none"), stateDir: cache };
  return { ...loadSettings(config), WORKSPACE: cache, CACHE_DIR: cache, HEARTBEAT_HOME: config.home };
}

const refusal = (cause: string, remedy: string): Problem =>
  new Problem("runner", cause, `${remedy} in the config.env of the machine that ticks.`);

function refuseWhatShowsKeys(settings: Settings, keys: readonly string[]): void {
  const real = (path: string): string => realPath(path) ?? resolve(path);
  const { SANDBOX_MOUNTS: mounts, PATH = "", env } = settings;
  // These are mounted too. A key that lies below one of them is covered over.
  const others = [
    ...PATH.split(":").filter(Boolean),
    ...Object.values(certificates({ env }, {})),
    ...Object.values(AGENTS).flatMap(({ program }) => program?.(settings) ?? []),
  ].filter((path) => path.startsWith("/"));
  for (const key of keys.map(real)) {
    const wide = mounts.find((path) => existsSync(key) && contains(real(path), key));
    const shown = wide ?? [...mounts, ...others].find((path) => contains(key, real(path)));
    if (shown) throw refusal(`it refuses to mount ${shown}, which would show its own ${key}`, "Name a narrower folder");
  }
}

/** This machine as jobs use it. */
export interface OwnMachine extends Machine {
  /** The same, with an agent that goes through the tick's relay at `address`, and sees no login of this machine's. */
  relayed(relay: NonNullable<Order["relay"]>, address: string): Pick<Machine, "agent" | "settings">;
}

export function openOwnMachine(configFile: string, carried: Carried): OwnMachine {
  const own = existsSync(configFile) ? readConfig(configFile) : configFrom(configFile, new Map());
  const logins = Object.fromEntries(runnersOwnKeys().map((key) => [key, own.entries.get(key)?.value]));
  const settings = { ...settingsWith(own, carried, logins), HEARTBEAT_HOME: own.home };
  if (settings.SANDBOX !== "bwrap")
    throw refusal("it refuses SANDBOX=none, which would show its keys to every job", "Remove that line");
  const login = settings.SANDBOX_ENV.find((key) => key in logins);
  if (login) throw refusal(`it refuses to show its own ${login} to a check`, "Take that out of SANDBOX_ENV");
  const keys = [
    ...[own.file, own.stateDir, runnersFolder(), ...loginFolders(settings)],
    ...globSync("*.pem", { cwd: dirname(own.file) }).map((name) => besideConfig(own, name)),
    ...KEY_PLACES.map((path) => resolve(homedir(), path)),
  ];
  refuseWhatShowsKeys(settings, keys);

  const store = openStore(settings);
  for (const agent of Object.values(AGENTS)) agent.credential?.(settings, store.secrets);
  return {
    ...store,
    settings,
    sandbox: sandboxOf(settings, [...keys, ...carried.hidden]),
    agent: (name) => openAgent(name, settings, store),
    progress: () => {},
    // Other runners on this machine use the same cache.
    async inTurn(key, job) {
      using _turn = await waitForLock(store, hashOf(key));
      return await job();
    },
    relayed({ dummies, addressKey }, address) {
      const onKey = settingsWith(own, carried, { ...dummies, [addressKey]: address });
      return { settings: onKey, agent: (name) => openAgent(name, onKey, store) };
    },
  };
}
