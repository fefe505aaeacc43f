import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { ownGitDir } from "./find-repos.ts";
import { blameTheForge, initBare, type Remote, resolveCommit, tryGit } from "./git.ts";
import { damagedFileIn } from "./integrity.ts";
import { lendFirstPack } from "./lend.ts";
import { looseRef, tipsIn, tipsOnDisk } from "./ref-files.ts";
import { fetchFrom, tryRemote } from "./remote.ts";
import type { Revision } from "./revision.ts";

const FLAGS = ["--prune", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"];
const REFS = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
// git syncs a pack to the disk, and leaves a loose object to a power cut.
const CONFIG = { "safe.bareRepository": "all", "fetch.unpackLimit": "1" };
// Without it, git would take a damaged mirror for a folder of whatever repository is above it.
const env = { GIT_DIR: "." };

const found = (gitDir: string, pattern: string): string[] => [
  ...new Bun.Glob(pattern).scanSync({ cwd: gitDir, absolute: true, dot: true }),
];

/** The refs go first: what a kill leaves without them is never taken for a mirror. */
export function dropMirror(gitDir: string): void {
  for (const path of [join(gitDir, "refs"), gitDir]) rmSync(path, { recursive: true, force: true });
}

/** The commit of a branch, once git has checked that the mirror holds it. */
const justFetched = async (gitDir: string, ref: string): Promise<string | null> =>
  looseRef(gitDir, ref) ?? resolveCommit(gitDir, ref);

/** The default branch is fetched first and alone, so that clones can share its pack. */
async function create(gitDir: string, remote: Remote, branch: string): Promise<void> {
  dropMirror(gitDir);
  await initBare(gitDir);
  const [ref, fetch] = [`refs/heads/${branch}`, ["fetch", "-q", "--no-tags", "--no-auto-gc", ...FLAGS]];
  const { exit, stderr } = await tryRemote(gitDir, remote, fetch, [`+${ref}:${ref}`], { config: CONFIG, env });
  // An empty repository has no such branch, and the next fetch tells of any other trouble.
  if (exit !== 0) return blameTheForge(stderr);
  const sha = await justFetched(gitDir, ref);
  if (sha) await lendFirstPack({ gitDir, sha });
}

/** Whether the remote is a folder whose branches and tags the mirror has, all of them and no others. */
async function isLevel(gitDir: string, { url }: Remote, isNew: boolean): Promise<boolean> {
  const source = isAbsolute(url) && ownGitDir(url);
  const theirs = source && tipsOnDisk(source);
  if (!theirs || !Bun.deepEquals(theirs, tipsOnDisk(gitDir))) return false;
  if (isNew) return true;
  // An older one may have lost an object. To give its type, git has to find each.
  const list = ["for-each-ref", "--format=%(objectname) %(refname) %(objecttype)"];
  const { exit, stdout } = await tryGit(gitDir, list, { config: CONFIG, env });
  return exit === 0 && Bun.deepEquals(theirs, tipsIn(stdout));
}

async function fetchAll(gitDir: string, remote: Remote, branch: string): Promise<void> {
  // git would start a process only to learn that there are too few packs.
  const fetch = ["fetch", "-q", ...FLAGS, ...(needsRepacking(gitDir) ? [] : ["--no-auto-gc"])];
  const { exit, stderr } = await tryRemote(gitDir, remote, fetch, REFS, { config: CONFIG, env });
  if (exit !== 0) {
    blameTheForge(stderr);
    // Only the holder of the work lane writes here, so any lock was left by a kill.
    for (const lock of found(gitDir, "**/*.lock")) rmSync(lock);
    if ((await tryGit(gitDir, ["fsck", "--connectivity-only"], { env })).exit !== 0)
      await create(gitDir, remote, branch);
    await fetchFrom(gitDir, remote, FLAGS, REFS, { config: CONFIG, env });
  }
}

const holds = (path: string, text: string): boolean => existsSync(path) && readFileSync(path, "utf8") === text;

/** Others may be reading the mirror, and must never find its HEAD empty. */
function rewrite(path: string, text: string): void {
  if (holds(path, text)) return;
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

/**
 * Brings a bare mirror up to date, and gives the head of its default branch, or null if the repository is empty.
 * With `trustStamp`, there is no fetch if the mirror was last fetched at that same stamp.
 */
export async function updateMirror(
  gitDir: string,
  source: { remote: () => Promise<Remote>; branch: string; stamp: string; trustStamp: boolean },
): Promise<Revision | null> {
  const [stampFile, stamp] = [join(gitDir, "heartbeat-stamp"), `${source.branch} ${source.stamp}`];
  const ref = `refs/heads/${source.branch}`;
  let sha = source.trustStamp && holds(stampFile, stamp) ? await resolveCommit(gitDir, ref) : null;
  if (!sha) {
    const remote = await source.remote();
    const isNew = !existsSync(join(gitDir, "refs"));
    if (isNew) await create(gitDir, remote, source.branch);
    if (!(await isLevel(gitDir, remote, isNew))) await fetchAll(gitDir, remote, source.branch);
    rewrite(join(gitDir, "HEAD"), `ref: ${ref}\n`);
    rewrite(stampFile, stamp);
    sha = await justFetched(gitDir, ref);
  }
  return sha ? { gitDir, sha } : null;
}

/** The head of the default branch as it was last fetched. Null if no sound mirror is left. */
export async function lastFetched(gitDir: string): Promise<Revision | null> {
  if (!existsSync(join(gitDir, "refs")) || (await damagedFileIn(gitDir))) return null;
  const { exit, stdout } = await tryGit(gitDir, ["rev-parse", "-q", "--verify", "HEAD^{commit}"], { env });
  return exit === 0 ? { gitDir, sha: stdout.trim() } : null;
}

/** Each fetch adds one. */
const MAX_PACKS = 10;

const halfPacks = (gitDir: string): string[] => found(gitDir, "objects/pack/{tmp_,.tmp-}*");

export const needsRepacking = (gitDir: string): boolean =>
  found(gitDir, "objects/pack/*.pack").length > MAX_PACKS || halfPacks(gitDir).length > 0;

/**
 * Packs a mirror that nobody else is writing. What no branch reaches is kept for two weeks, or for as long as `inUse`.
 * False if git failed, which leaves the mirror as it was.
 */
export async function repack(gitDir: string, inUse: boolean): Promise<boolean> {
  for (const path of [...halfPacks(gitDir), ...found(gitDir, "**/*.lock")]) rmSync(path, { force: true });
  // A pack that is lent stays as it is, or the history would be on the disk twice.
  for (const pack of found(gitDir, "objects/pack/*.pack")) {
    const keep = pack.replace(/pack$/, "keep");
    if (statSync(pack).nlink > 1) writeFileSync(keep, "");
    else rmSync(keep, { force: true });
  }
  // One thread and a small window, which a Pi can afford.
  const thrift = { "pack.threads": "1", "pack.windowMemory": "64m", "gc.cruftPacks": "true" };
  const options = { config: { ...thrift, "safe.bareRepository": "all" }, env };
  const prune = `--prune=${inUse ? "never" : "2.weeks.ago"}`;
  return (await tryGit(gitDir, ["gc", "--quiet", "--force", prune], options)).exit === 0;
}
