// No tick comes to a runner's machine, so each runner clears up as it starts.
import { existsSync, lstatSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { removeFolder } from "../../../base/files/folders.ts";
import { readableBytes } from "../../../base/files/survey.ts";
import { needsRepacking, repack } from "../../../base/git/mirror.ts";
import { Problem } from "../../../base/problem.ts";
import { isLocked, lockPath, waitForLock } from "../../../base/state/kernel-lock.ts";
import { DAY, HOUR } from "../../../base/time/time.ts";
import { buildLeftovers, spareCaches } from "../../upkeep/caches.ts";
import { lowDisk, tellsOfFullDisk } from "../../upkeep/machine.ts";
import type { Machine } from "../job-context.ts";
import { endOrphans } from "../sandbox/orphans.ts";
import { abandonedFolders } from "../sandbox/temporary.ts";
import { forgetOldCommits } from "./commits.ts";
import { resultsFolder, runnersFolder } from "./own-machine.ts";

const UNUSED_FOR = 30 * DAY;
/** Measuring the cache reads all of its folders. */
const MEASURE_EVERY = HOUR;
/** The lock that runners pass one at a time as they start, and the one that each then holds for its life. */
const [ENTRY, LIVE] = ["entry", "live-"];

/** This runner's working copy and unpublished commits, below CACHE_DIR. */
export const OWN_FOLDER = join("copies", String(process.pid));

const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
const ageOf = (path: string): number =>
  Math.abs(Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
const isUnused = (path: string): boolean => ageOf(path) > UNUSED_FOR;

/** Moved aside first, since half a cache would be taken for a whole one after a kill. */
export async function discard(cacheDir: string, path: string): Promise<void> {
  const aside = join(cacheDir, `discarded-${process.pid}`);
  if (!existsSync(path)) return;
  await removeFolder(aside);
  renameSync(path, aside);
  await removeFolder(aside);
}

/** Only while no other runner is at work in this cache. */
async function prune(machine: Machine): Promise<void> {
  const { CACHE_DIR, MAX_CACHE_SIZE } = machine.settings;
  const below = (name: string): string[] => pathsIn(join(CACHE_DIR, name));
  for (const path of pathsIn(CACHE_DIR)) if (/^discarded-/.test(basename(path))) await removeFolder(path);
  const stamp = join(CACHE_DIR, "pruned");
  if (ageOf(stamp) < MEASURE_EVERY && !lowDisk(machine.settings)) return;
  writeFileSync(stamp, "");

  for (const lock of below("locks")) if (lock !== lockPath(machine, ENTRY)) rmSync(lock, { force: true });
  const unused = [...below("mirrors"), ...below("builds")].filter(isUnused);
  for (const path of pathsIn(resultsFolder()).filter(isUnused)) rmSync(path, { force: true });
  for (const path of [...buildLeftovers(CACHE_DIR), ...unused]) await discard(CACHE_DIR, path);
  for (const other of pathsIn(runnersFolder()))
    if (existsSync(join(other, "pruned")) && isUnused(join(other, "pruned"))) await removeFolder(other);

  const mirrors = below("mirrors").sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
  let excess = MAX_CACHE_SIZE > 0 ? (await readableBytes(CACHE_DIR)) - MAX_CACHE_SIZE : 0;
  for (const path of [...spareCaches(machine), ...mirrors]) {
    if (excess <= 0 && !lowDisk(machine.settings)) break;
    excess -= await readableBytes(path);
    await discard(CACHE_DIR, path);
  }
  for (const mirror of mirrors.filter(existsSync).filter(needsRepacking)) {
    const isRepacked = await forgetOldCommits(mirror).then(
      () => repack(mirror, false),
      () => false,
    );
    if (!isRepacked) await discard(CACHE_DIR, mirror);
  }
}

/** Whether a job's result tells of a full disk that is not the job's own doing: it stays low once its `copy` is gone. */
export async function metFullDisk(
  { settings }: Pick<Machine, "settings">,
  result: unknown,
  copy: string,
): Promise<boolean> {
  if (!lowDisk(settings) || !tellsOfFullDisk(JSON.stringify(result))) return false;
  await removeFolder(join(settings.CACHE_DIR, copy));
  return lowDisk(settings) !== null;
}

/** Makes this runner known to the others on its machine until it is disposed of, and removes what dead ones left. */
export async function joinCache(machine: Machine): Promise<AsyncDisposable> {
  const { CACHE_DIR } = machine.settings;
  using _entry = await waitForLock(machine, ENTRY);
  const isLive = (pid: string): boolean => isLocked(machine, LIVE + pid);
  const pids = pathsIn(join(CACHE_DIR, "locks")).flatMap((path) => /\/live-(\d+)\.lock$/.exec(path)?.[1] ?? []);
  const dead = pids.filter((pid) => !isLive(pid));
  if (dead.length > 0) {
    await endOrphans(CACHE_DIR);
    const copies = dead.map((pid) => join(CACHE_DIR, "copies", pid));
    for (const path of [...copies, ...abandonedFolders([CACHE_DIR]), ...abandonedFolders()]) await removeFolder(path);
    for (const pid of dead) rmSync(lockPath(machine, LIVE + pid), { force: true });
  }
  if (dead.length === pids.length) await prune(machine);
  const full = lowDisk(machine.settings);
  if (full) throw new Problem("state", full, "Free some space.");

  const lock = await waitForLock(machine, LIVE + process.pid);
  return {
    async [Symbol.asyncDispose]() {
      using _lock = lock;
      await removeFolder(join(CACHE_DIR, OWN_FOLDER));
      rmSync(lockPath(machine, LIVE + process.pid), { force: true });
    },
  };
}
