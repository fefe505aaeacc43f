import { homedir } from "node:os";
import { dirname } from "node:path";
import { besideConfig } from "../../base/settings/config.ts";
import { keysOf, type Settings } from "../../base/settings/settings.ts";
import { turns, untilPassed } from "../../base/state/turns.ts";
import type { Clock, Random } from "../../base/time/time.ts";
import type { Agent } from "../agents/agent.ts";
import { AGENTS, openAgent } from "../agents/agents.ts";
import type { Forge } from "../forges/forge.ts";
import { FORGES, openForge } from "../forges/forges.ts";
import { guardedForge } from "../forges/guarded-forge.ts";
import { openSandbox } from "../jobs/sandbox/open-sandbox.ts";
import type { Sandbox } from "../jobs/sandbox/sandbox.ts";
import type { ToolFacts } from "../jobs/sandbox/tool-facts.ts";
import { clockUntil, sandboxUntil } from "../schedule/stopping.ts";
import type { Harness } from "./harness.ts";
import { openStore, systemClock } from "./open-store.ts";

const ecosystems = (): typeof import("../ecosystems/index.ts") => require("../ecosystems/index.ts");

export const knownTools = (): ToolFacts[] =>
  [...ecosystems().ECOSYSTEMS, ...Object.values(AGENTS)].flatMap(({ sandbox }) => sandbox ?? []);

export interface Surroundings {
  clock?: Clock;
  random?: Random;
  forge?: Forge;
  agents?: Record<string, Agent>;
  progress?: Harness["progress"];
  asked?: Harness["asked"];
  stopping?: AbortSignal;
  readOnly?: boolean;
}

export const loginFolders = (settings: Settings): string[] =>
  Object.values(AGENTS)
    .flatMap((agent) => agent.loginFile?.(settings) ?? [])
    .map(dirname);

/** What no sandbox shows: the config, keys, the state and other repositories. */
export function hiddenPaths(settings: Settings): string[] {
  const { config, STATE_DIR, WORKSPACE, CACHE_DIR } = settings;
  const keys = [...FORGES.flatMap((forge) => forge.keyFiles?.(settings) ?? []), ...loginFolders(settings)];
  return [config.file, besideConfig(config, "repos.toml"), ...keys, STATE_DIR, WORKSPACE, CACHE_DIR];
}

export function sandboxOf(settings: Settings, alsoHidden: readonly string[] = []): Sandbox {
  return openSandbox({
    kind: settings.SANDBOX,
    ownerHome: homedir(),
    registries: () => ecosystems().REGISTRIES,
    tools: knownTools,
    path: settings.PATH,
    mounts: settings.SANDBOX_MOUNTS,
    env: keysOf(settings, (key) => settings.SANDBOX_ENV.includes(key)),
    hosts: settings.SANDBOX_HOSTS,
    scratch: settings.CACHE_DIR,
    proxy: settings,
    memoryBytes: settings.SANDBOX_MEMORY,
    hidden: [...hiddenPaths(settings), ...alsoHidden],
  });
}

/** Starts nothing and asks nobody, but refuses a missing or broken key file. */
export async function openHarness(settings: Settings, given: Surroundings = {}): Promise<Harness> {
  const { stopping = new AbortController().signal } = given;
  const store = { ...openStore(settings, given.clock ?? clockUntil(stopping, systemClock)), readOnly: given.readOnly };
  const progress = given.progress;
  // What a session made may be published by a later tick, which has to know the tokens too.
  for (const agent of Object.values(AGENTS)) agent.credential?.(settings, store.secrets);
  return {
    ...store,
    settings,
    random: given.random ?? Math.random,
    forge: guardedForge(store, given.forge ?? (await openForge(settings, store))),
    sandbox: sandboxUntil(stopping, sandboxOf(settings)),
    stopping,
    agent: (name) => given.agents?.[name] ?? openAgent(name, settings, store),
    runners: new Map(),
    inTurn: turns(),
    once: untilPassed(),
    progress: (text, kind) => progress?.(store.secrets.mask(text), kind),
    asked: given.asked ?? null,
    openedAt: store.clock.now(),
  };
}
