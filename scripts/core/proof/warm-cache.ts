import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../../lib/git/tree.ts";
import { DAY } from "../../lib/rules/time.ts";
import { lookAt } from "../../lib/sandbox/folder.ts";
import { copyFolder, folderBytes, readWithin, removeFolder } from "../../lib/sandbox/folders.ts";
import type { Project, ProofContext, WorkingCopy } from "./context.ts";
import { buildsOf, isOlder, recall, remember } from "./memory.ts";
import { ecosystemsOf, type Plan } from "./plan.ts";

const MAX_BYTES = 4 * 2 ** 30;
/** Package managers never drop old downloads, so the cache starts afresh now and then. */
const MAX_AGE = 30 * DAY;

/** A working folder's private cache. */
export const CACHE = "cache";

const warmOf = (context: ProofContext, project: Project): string => join(buildsOf(context, project), "warm");

export async function copyWarmCache(context: ProofContext, project: Project, folder: string): Promise<void> {
  const warm = warmOf(context, project);
  await context.inTurn(warm, async () => {
    if (existsSync(warm)) await copyFolder(warm, join(folder, CACHE));
    else mkdirSync(join(folder, CACHE));
  });
}

/** Renamed first, so that a kill leaves the whole cache or none. */
async function drop(warm: string): Promise<void> {
  await removeFolder(`${warm}.old`);
  if (existsSync(warm)) renameSync(warm, `${warm}.old`);
  await removeFolder(`${warm}.old`);
}

export async function expireWarmCache(context: ProofContext, project: Project): Promise<void> {
  const warm = warmOf(context, project);
  const born = recall(`${warm}.json`);
  if (born && !isOlder(context, born.at, MAX_AGE)) return;
  await context.inTurn(warm, () => drop(warm));
  remember(`${warm}.json`, { at: context.clock.now(), value: true });
}

/** Makes a folder's cache the warm one. Nothing but the base's own code may have run in that folder. */
export async function keepWarmCache(
  context: ProofContext,
  project: Project,
  plan: Plan,
  tree: Tree,
  copy: WorkingCopy,
): Promise<void> {
  const cache = join(copy.folder, CACHE);
  if (lookAt(copy.folder, CACHE) !== "folder" || readdirSync(cache).length === 0) return;
  const lockfiles = plan.lockfiles.flatMap((path) => readWithin(copy.folder, join(copy.cwd, path)) ?? []);
  for (const { trim } of ecosystemsOf(plan)) await trim?.(cache, tree, lockfiles);
  const fits = (await folderBytes(cache)) <= MAX_BYTES;
  const warm = warmOf(context, project);
  await context.inTurn(warm, async () => {
    await drop(warm);
    if (fits) renameSync(cache, warm);
  });
}
