import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { copyFolder, folderBytes, linkFolder, removeFolder } from "../../base/files/folders.ts";
import { openTree } from "../../base/git/tree.ts";
import { DAY } from "../../base/time/time.ts";
import { flatten, isLayered } from "../jobs/sandbox/layers.ts";
import type { Layer } from "../jobs/sandbox/sandbox.ts";
import { entryAt, readWithin } from "../jobs/sandbox/untrusted-folder.ts";
import type { WorkingCopy } from "../jobs/working-copy.ts";
import { buildsOf, isOlder, lockfilesOf, readCached, writeCached } from "./base-cache.ts";
import type { Project, ProofContext } from "./context.ts";
import { ecosystemsNamed } from "./packages.ts";
import type { Recipe } from "./recipe.ts";

const MAX_BYTES = 4 * 2 ** 30;
/** Package managers never drop old downloads, so the cache starts afresh now and then. */
const MAX_AGE = 30 * DAY;

/** A working folder's private cache. */
export const CACHE = "cache";

const warmOf = (context: ProofContext, project: Project): string => join(buildsOf(context, project), "warm");

/** The warm cache as a layer below a folder's own. None where it is copied instead. */
export function cacheLayers(context: ProofContext, project: Project): Promise<Layer[]> {
  const warm = warmOf(context, project);
  return context.inTurn(warm, async () =>
    (await isLayered(context.sandbox, warm)) ? [{ at: CACHE, shared: [warm] }] : [],
  );
}

/** Makes a folder's cache, which starts empty if it has `layers`. */
export async function makeCache(
  context: ProofContext,
  project: Project,
  { folder, layers }: WorkingCopy,
): Promise<void> {
  const warm = warmOf(context, project);
  await context.inTurn(warm, async () => {
    if (existsSync(warm) && !layers?.length) await copyFolder(warm, join(folder, CACHE));
    else mkdirSync(join(folder, CACHE));
  });
}

/** Renamed first, so that a kill leaves the whole cache or none. A layer is left for `prune`, since a session may be on it. */
async function drop(context: ProofContext, warm: string): Promise<void> {
  if (!existsSync(warm)) return;
  const [old, mayBeInUse] = [`${warm}.${crypto.randomUUID().slice(0, 8)}.old`, await isLayered(context.sandbox, warm)];
  renameSync(warm, old);
  if (!mayBeInUse) await removeFolder(old);
}

/** Turns what was written over the warm cache into the whole cache. If that fails, the next run starts cold. */
async function joinWithWarm(context: ProofContext, warm: string, cache: string): Promise<void> {
  const written = `${cache}-${crypto.randomUUID()}`;
  renameSync(cache, written);
  try {
    await context.inTurn(warm, () => linkFolder(warm, cache));
    await flatten(written, cache);
  } catch {
    await removeFolder(cache);
    mkdirSync(cache);
  }
}

/** When it last started afresh. */
export const warmSince = (context: ProofContext, project: Project): number | undefined =>
  readCached(`${warmOf(context, project)}.json`)?.at;

export async function expireWarmCache(context: ProofContext, project: Project): Promise<void> {
  const warm = warmOf(context, project);
  const born = warmSince(context, project);
  if (born !== undefined && !isOlder(context, born, MAX_AGE)) return;
  await context.inTurn(warm, () => drop(context, warm));
  writeCached(`${warm}.json`, { at: context.clock.now(), value: true });
}

/**
 * Keeps a folder's cache as the warm one, and the lockfiles that set-up wrote there, whose paths it gives.
 * Nothing but the base's own code may have run in that folder.
 */
export async function keepBaseRun(
  context: ProofContext,
  project: Project,
  recipe: Recipe,
  copy: WorkingCopy,
): Promise<string[]> {
  const tree = await openTree(project.revision);
  const lockfiles = recipe.lockfiles.flatMap((path) => {
    const text = readWithin(copy.folder, join(copy.cwd, path));
    return text === null ? [] : [[path, text] as const];
  });
  const generated = lockfiles.filter(([path]) => !tree.has(path));
  writeCached(lockfilesOf(context, project), { at: context.clock.now(), value: Object.fromEntries(generated) });

  const cache = join(copy.folder, CACHE);
  if (entryAt(copy.folder, CACHE) === "folder" && readdirSync(cache).length > 0) {
    const warm = warmOf(context, project);
    if (copy.layers?.some(({ at }) => at === CACHE)) await joinWithWarm(context, warm, cache);
    for (const { trim } of ecosystemsNamed(recipe.ecosystems))
      await trim?.(
        cache,
        tree,
        lockfiles.map(([, text]) => text),
      );
    const fits = (await folderBytes(cache)) <= MAX_BYTES;
    await context.inTurn(warm, async () => {
      await drop(context, warm);
      if (fits) renameSync(cache, warm);
    });
  }
  return generated.map(([path]) => path);
}
