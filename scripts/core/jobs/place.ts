// Which machine a job is for.
import { settingsFor } from "../../base/settings/repos-file.ts";
import type { Settings } from "../../base/settings/settings.ts";
import { hashOf } from "../../base/text/json.ts";
import type { Configured, Harness } from "../harness/harness.ts";
import { orgMemory } from "../org/org-memory.ts";
import { type CopySpec, type Job, mapCommits, reposIn } from "./job.ts";

/** What `runner` says for this machine. */
const LOCAL = "local";

const commandOf = (setting: string | undefined): string | null => (setting && setting !== LOCAL ? setting : null);

/** The runner of every repository that names none of its own. Null is this machine. */
export const usualRunner = ({ repos, RUNNER_CMD }: Settings): string | null =>
  commandOf(repos.defaults.runner ?? RUNNER_CMD);

/** Every place that a job may go to, the usual one first. */
export const placesIn = (settings: Settings): (string | null)[] => [
  ...new Set([
    usualRunner(settings),
    ...Object.values(settings.repos.repos).flatMap(({ runner }) => (runner ? [commandOf(runner)] : [])),
  ]),
];

export const runnersIn = (settings: Settings): string[] => placesIn(settings).filter((command) => command !== null);

/** Gives each repository's `runner` by its name, from one reading of the org's former names. */
function runnerSettings(harness: Configured): (name: string) => string | undefined {
  const known = Object.values(orgMemory.read(harness).repos);
  return (name) => {
    const former = known.find(({ names }) => names[0] === name)?.names ?? [];
    return settingsFor(harness.settings.repos, [name, ...former]).runner;
  };
}

/** The repositories that say where a job runs: its own, and any sibling that may not leave this machine. */
export function reposThatPlace(harness: Configured, job: Job<unknown>): string[] {
  const repos = new Set(reposIn(job));
  if (placesIn(harness.settings).length > 1) {
    const runnerOf = runnerSettings(harness);
    mapCommits(job, (_, repo) => runnerOf(repo) === LOCAL && repos.add(repo));
  }
  return [...repos];
}

/**
 * The command that starts the runner for a job on these repositories, or null for this machine.
 * Where they differ it is the usual one, unless that would send off a repository which the owner keeps `local`.
 */
export function runnerFor(harness: Configured, repos: readonly string[]): string | null {
  const { settings } = harness;
  const usual = usualRunner(settings);
  if (placesIn(settings).length === 1) return usual;
  const named = repos.map(runnerSettings(harness));
  const [first, ...others] = new Set(named.map((runner) => (runner ? commandOf(runner) : usual)));
  if (first !== undefined && others.length === 0) return first;
  return named.includes(LOCAL) ? null : usual;
}

/** Where a session runs: the command that starts its runner, or null for this machine, and its working copy's name. */
export interface Place {
  runner: string | null;
  copy: string;
}

export const placeOfCopy = (harness: Configured, copy: CopySpec): Place => ({
  runner: runnerFor(harness, reposThatPlace(harness, { is: "lay-out", copy })),
  copy: copy.name,
});

/** Tells one place from the others in the state, without its command. Undefined where there is no other. */
export const machineOf = (settings: Settings, runner: string | null): string | undefined =>
  placesIn(settings).length > 1 ? hashOf(runner) : undefined;

/** Lets go of every runner that this run has started. */
export async function closeRunners({ runners }: Harness): Promise<void> {
  await Promise.all([...runners.values()].map((pool) => pool.close()));
}
