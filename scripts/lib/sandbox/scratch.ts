import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, Problem } from "../rules/problem.ts";
import { temporaryFolder } from "./temporary.ts";

export const HOME = "/sandbox/home";
const PLACES = { tmp: "/tmp", "var-tmp": "/var/tmp", home: HOME };

/** One command's temporary folders and home. They are on disk, since an install there would fill a small machine's memory. */
export interface Scratch extends AsyncDisposable {
  /** It holds them, and no command sees the rest of it. */
  folder: string;
  /** bubblewrap's arguments. */
  mounts: string[];
}

export function openScratch(parent: string): Scratch {
  try {
    mkdirSync(parent, { recursive: true });
    const folder = temporaryFolder("scratch", parent);
    for (const name of Object.keys(PLACES)) mkdirSync(join(folder, name));
    const mounts = Object.entries(PLACES).flatMap(([name, place]) => ["--bind", join(folder, name), place]);
    return { folder, mounts, [Symbol.asyncDispose]: () => remove(folder) };
  } catch (error) {
    const remedy = "Check that CACHE_DIR is writable and that its disk has room.";
    throw new Problem("state", `The sandbox has no scratch space: ${messageOf(error)}`, remedy);
  }
}

/** Go leaves its module cache read-only. What stays even so is for `prune`, and no reason to lose a result. */
async function remove(folder: string): Promise<void> {
  const attempt = (): Promise<void> => rm(folder, { recursive: true, force: true });
  const unlock = (): Promise<number> =>
    Bun.spawn(["chmod", "-R", "u+rwX", folder], { env: { PATH: "/usr/bin:/bin" }, stderr: "ignore" }).exited;
  await attempt().catch(() =>
    unlock()
      .then(attempt)
      .catch(() => {}),
  );
}
