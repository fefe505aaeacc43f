import { existsSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { removeFolder } from "../../base/files/folders.ts";
import { readableBytes } from "../../base/files/survey.ts";
import { DAY } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import { abandonedFolders } from "../jobs/sandbox/temporary.ts";
import { idleTools } from "../jobs/tool-cache.ts";
import { trackedIds } from "../org/org-memory.ts";
import { liveTasks, repoKey } from "../task/store.ts";
import { isFinished } from "../task/task.ts";
import { checkoutFolders, type Litter, unneeded } from "./litter.ts";

const REPO = /^([\w-]+)$/;
const REPO_GIT = /^([\w-]+)\.git$/;

const below = ({ settings }: Harness, folder: string): string => join(settings.CACHE_DIR, folder);

const releasing = (harness: Harness): string[] => trackedIds(harness, "busy").map(repoKey);

/** The repositories whose mirror may hold a commit that unfinished work stands on. */
export function reposInUse(harness: Harness): Set<string> {
  const tasks = liveTasks(harness).filter((task) => !isFinished(task));
  return new Set([...tasks.map(({ repoId }) => repoKey(repoId)), ...releasing(harness)]);
}

export const mirrors = (harness: Harness): string[] => unneeded(below(harness, "mirrors"), REPO_GIT);

const oldestFirst = (paths: string[]): string[] => paths.sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);

const builds = (cacheDir: string): string[] => unneeded(join(cacheDir, "builds"), REPO);

const installsIn = (build: string): string[] => oldestFirst(unneeded(join(build, "installs"), /^\w+$/));

/** Those last used a day or more before the repository's latest, and so for a lockfile that it no longer has. */
function outdatedInstalls(build: string): string[] {
  const all = installsIn(build);
  const latest = Math.max(...all.map((path) => statSync(path).mtimeMs));
  return all.filter((path) => statSync(path).mtimeMs < latest - DAY);
}

/** What jobs have left on this machine, which may go while none runs. */
export const buildLeftovers = (cacheDir: string): string[] => [
  ...unneeded(cacheDir, /^spares$/),
  ...builds(cacheDir).flatMap((build) => [
    ...unneeded(build, /^(run|warm\.(\w+\.)?old)$/),
    ...unneeded(join(build, "installs"), /\.new$/),
    ...outdatedInstalls(build),
  ]),
];

/** What kills and finished work have left. Only the holder of the work lane may remove it. */
export function cacheLeftovers(harness: Harness): Litter {
  const unfinished = liveTasks(harness).flatMap((task) => (isFinished(task) ? [] : task.id));
  const underWay = releasing(harness);
  const checkouts = ["sweep", "discarded", ...checkoutFolders.all()];
  const paths = [
    ...unneeded(harness.settings.CACHE_DIR, REPO, (name) => !checkouts.includes(name)),
    ...unneeded(harness.settings.CACHE_DIR, /^doctor-(\d+)$/, (pid) => existsSync(`/proc/${pid}`)),
    ...abandonedFolders([harness.settings.CACHE_DIR]),
    ...unneeded(below(harness, "tasks"), /^[0-9a-f]{8}$/, (id) => unfinished.includes(id)),
    ...unneeded(below(harness, "releases"), REPO_GIT, (key) => underWay.includes(key)),
    ...buildLeftovers(harness.settings.CACHE_DIR),
  ];
  return { what: "leftovers in CACHE_DIR", paths };
}

/** `present` are the ids of all the repositories that the forge has. */
export function cachesOfDeparted(harness: Harness, present: readonly string[]): Litter {
  const needed = new Set([...present.map(repoKey), ...reposInUse(harness)]);
  const isNeeded = (key: string): boolean => needed.has(key);
  const paths = [
    ...unneeded(below(harness, "mirrors"), REPO_GIT, isNeeded),
    ...unneeded(below(harness, "builds"), REPO, isNeeded),
  ];
  return { what: "mirrors and builds of departed repositories", paths };
}

/** The warm build caches and then the unpacked dependencies, the oldest first, and then idle tools. All can be made again. */
export const spareCaches = (harness: Pick<Harness, "settings" | "clock">): string[] => [
  ...oldestFirst(builds(harness.settings.CACHE_DIR).flatMap((build) => unneeded(build, /^warm$/))),
  ...oldestFirst(builds(harness.settings.CACHE_DIR).flatMap(installsIn)),
  ...idleTools(harness.settings.CACHE_DIR, harness.clock.now()),
];

/** What has to go, after `going`, to bring CACHE_DIR within MAX_CACHE_SIZE: build caches, then idle mirrors. */
export async function cachesOverLimit(harness: Harness, going: readonly string[]): Promise<Litter> {
  const { CACHE_DIR, MAX_CACHE_SIZE } = harness.settings;
  const litter: Litter = { what: "caches over MAX_CACHE_SIZE", paths: [] };
  let excess = MAX_CACHE_SIZE > 0 ? (await readableBytes(CACHE_DIR)) - MAX_CACHE_SIZE : 0;
  if (excess <= 0) return litter;
  const needed = reposInUse(harness);
  const idle = oldestFirst(mirrors(harness).filter((path) => !needed.has(basename(path, ".git"))));
  const counted: string[] = [];
  for (const path of [...going, ...spareCaches(harness), ...idle]) {
    if (excess <= 0) break;
    if (counted.some((other) => `${path}/`.startsWith(`${other}/`))) continue;
    excess -= await readableBytes(path);
    counted.push(path);
    if (!going.includes(path)) litter.paths.push(path);
  }
  return litter;
}

/** Moved aside first, since half a cache or half a mirror would be taken for a whole one after a kill. */
export async function discard(harness: Harness, path: string): Promise<void> {
  const aside = below(harness, "discarded");
  if (!path.startsWith(`${harness.settings.CACHE_DIR}/`) || path === aside) return removeFolder(path);
  await removeFolder(aside);
  try {
    renameSync(path, aside);
  } catch {
    // It went with its parent, or the disk is too full even for a new name.
    return removeFolder(path);
  }
  return removeFolder(aside);
}
