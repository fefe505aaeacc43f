import { lstatSync, readdirSync } from "node:fs";
import { copyFile, link, rm } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../problem.ts";
import { tail } from "../text/text.ts";

const env = { PATH: "/usr/bin:/bin" };

async function runTool(...argv: string[]): Promise<string> {
  const child = Bun.spawn(argv, { env, stderr: "pipe" });
  const [stdout, stderr, exit] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (exit === 0) return stdout;
  throw new Problem(
    "state",
    `${argv[0]} failed: ${tail(stderr.trim(), 300)}`,
    "Check that CACHE_DIR is writable and that its disk has room.",
  );
}

/** Also removes what a build left read-only. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove().catch(() => runTool("chmod", "-R", "u+rwX", path).then(remove));
}

/** Shares no file with the original, follows no link, and keeps the exact times that build tools compare. */
export async function copyFolder(from: string, to: string): Promise<void> {
  await runTool("cp", "-a", from, to);
}

/** A copy whose files are the original's under second names, so they may be replaced but never written to. */
export async function linkFolder(from: string, to: string): Promise<void> {
  await runTool("cp", "-al", from, to);
}

/** A second name for a file that is never written to, or a copy on a disk that has no such names. */
export const linkOrCopy = (from: string, to: string): Promise<void> => link(from, to).catch(() => copyFile(from, to));

/** Waits until all that was written to this path's disk is on it. */
export async function flushDisk(path: string): Promise<void> {
  await runTool("sync", "-f", path);
}

const SMALL_BYTES = 2 ** 19;
const BLOCK_BYTES = 4096;

/** Whether a copy of this folder costs next to nothing. It looks at no more files than it takes to tell. */
export function isSmall(path: string): boolean {
  let bytes = 0;
  const paths = [path];
  for (const each of paths) {
    const entry = lstatSync(each);
    bytes += entry.size;
    if (entry.isDirectory()) for (const name of readdirSync(each)) paths.push(join(each, name));
    if (Math.max(bytes, paths.length * BLOCK_BYTES) > SMALL_BYTES) return false;
  }
  return true;
}

export const folderBytes = async (path: string): Promise<number> =>
  Number.parseInt(await runTool("du", "-sk", path), 10) * 1024;
