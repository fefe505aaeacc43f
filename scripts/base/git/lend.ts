// A mirror holds every branch, and what was force-pushed away, so no sandbox is shown one. A clone borrows from
// `lent/SHA` in the mirror instead, which holds the history of that commit alone. Its packs are hard links to those of an
// ancestor's folder, and one more with what is new.
import { existsSync, readdirSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { linkOrCopy, removeFolder } from "../files/folders.ts";
import { DAY } from "../time/time.ts";
import { ALTERNATES, gitFolder, historyOf, packInto } from "./borrow.ts";
import { git, initBare, isAncestor } from "./git.ts";
import type { Revision } from "./revision.ts";

const SHA = /^[0-9a-f]{40}$/;
const PACKS = "objects/pack";
const MAX_PACKS = 24;
const KEPT_FOR = 7 * DAY;

const lentBy = (gitDir: string): string => join(dirname(historyOf(gitDir)), "lent");
const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
const countPacks = (gitDir: string): number =>
  namesIn(join(gitDir, PACKS)).filter((name) => name.endsWith(".pack")).length;
const usedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
const touch = (path: string): void => utimesSync(path, new Date(), new Date());

/** Filled under another name, so that a kill leaves all of it or none. */
async function make(folder: string, packsOf: string | null, finish?: (fresh: string) => Promise<void>): Promise<void> {
  const fresh = `${folder}.${crypto.randomUUID()}`;
  try {
    await initBare(fresh);
    if (packsOf)
      for (const name of namesIn(join(packsOf, PACKS)))
        await linkOrCopy(join(packsOf, PACKS, name), join(fresh, PACKS, name));
    await finish?.(fresh);
    renameSync(fresh, folder);
  } catch (error) {
    // Another job may have been quicker.
    await removeFolder(fresh);
    if (!existsSync(folder)) throw error;
  }
}

/** Lends the first pack of a repository without a copy. It must have been fetched for this commit alone. */
export async function lendFirstPack({ gitDir, sha }: Revision): Promise<void> {
  if (countPacks(gitFolder(gitDir)) === 1) await make(join(lentBy(gitDir), sha), gitFolder(gitDir));
}

async function latestAncestor(lent: string, { gitDir, sha }: Revision): Promise<string | null> {
  const commits = namesIn(lent).filter((name) => SHA.test(name));
  for (const each of commits.sort((a, b) => usedAt(join(lent, b)) - usedAt(join(lent, a))))
    if (await isAncestor(gitDir, each, sha)) return each;
  return null;
}

/** One that a clone still stands on is made again for its next job. */
async function dropUnused(lent: string): Promise<void> {
  for (const name of namesIn(lent)) {
    const [path, aside] = [join(lent, name), join(lent, crypto.randomUUID())];
    if (Date.now() - usedAt(path) < (SHA.test(name) ? KEPT_FOR : DAY)) continue;
    renameSync(path, aside);
    await removeFolder(aside);
  }
}

/** A folder of objects with this commit's history and nothing else, which may be shown read-only. */
export async function lend(revision: Revision): Promise<string> {
  const lent = lentBy(revision.gitDir);
  const folder = join(lent, revision.sha);
  if (existsSync(folder)) touch(folder);
  else {
    const ancestor = await latestAncestor(lent, revision);
    if (ancestor) touch(join(lent, ancestor));
    await make(folder, ancestor && join(lent, ancestor), async (fresh) => {
      await packInto(fresh, revision.gitDir, [revision.sha], ancestor);
      if (countPacks(fresh) > MAX_PACKS)
        await git(fresh, ["repack", "-dnq", "--geometric=2", "--no-write-bitmap-index"], { env: { GIT_DIR: "." } });
    });
    // By the same clock as its ancestor, since the kernel's own lags and would make it seem the older.
    touch(folder);
    // Another job may be dropping the same ones.
    await dropUnused(lent).catch(() => {});
  }
  return join(folder, "objects");
}

/** Gives a new repository, which a sandbox will see, these refs of `source`: `lend(base)`, and a copy of what they add. */
export async function fillFrom(into: string, refs: string, source: string, base: Revision): Promise<void> {
  const history = await lend(base);
  writeFileSync(join(into, "objects", ALTERNATES), `${history}\n`);
  await packInto(into, source, refs.match(/^\w+/gm) ?? [], base.sha, { "core.fsync": "none" });
  writeFileSync(join(into, "packed-refs"), refs);
}
