// To list a folder in the usual way gives it a new access time, which is a write. So `du` over a cache rewrites a record
// for each of its folders, every day. These look without leaving that mark.
import { CString, dlopen } from "bun:ffi";
import { closeSync, constants, lstatSync, openSync, realpathSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

const openLibc = () =>
  dlopen("libc.so.6", {
    fdopendir: { args: ["i32"], returns: "ptr" },
    readdir64: { args: ["ptr"], returns: "ptr" },
    closedir: { args: ["ptr"], returns: "i32" },
  });
let libc: ReturnType<typeof openLibc> | undefined;

/** Where the name is in a `struct dirent64`. */
const NAME_OFFSET = 19;
const AS_FOLDER = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

function orNull<T>(work: () => T): T | null {
  try {
    return work();
  } catch {
    return null;
  }
}

/** The names in a folder. None for a link, a file, or what has gone or cannot be read. */
export function namesIn(folder: string): string[] {
  // Only its owner may ask to leave no mark.
  const descriptor =
    orNull(() => openSync(folder, AS_FOLDER | constants.O_NOATIME)) ?? orNull(() => openSync(folder, AS_FOLDER));
  if (descriptor === null) return [];
  libc ??= openLibc();
  const { fdopendir, readdir64, closedir } = libc.symbols;
  const stream = fdopendir(descriptor);
  const names: string[] = [];
  if (stream) {
    for (let entry = readdir64(stream); entry; entry = readdir64(stream))
      names.push(String(new CString(entry, NAME_OFFSET)));
    closedir(stream);
  } else closeSync(descriptor);
  return names.filter((name) => name !== "." && name !== "..");
}

/** What it takes on the disk. Leaves out what cannot be read or goes meanwhile, and follows `path` itself if it is a link. */
export async function readableBytes(path: string): Promise<number> {
  const counted = new Set<string>();
  const left = [orNull(() => realpathSync(path))];
  let [bytes, seen] = [0, 0];
  for (let each = left.pop(); each; each = left.pop()) {
    const entry = orNull(() => lstatSync(each));
    if (!entry || counted.has(`${entry.dev} ${entry.ino}`)) continue;
    bytes += entry.blocks * 512;
    if (entry.isDirectory()) for (const name of namesIn(each)) left.push(`${each}/${name}`);
    else if (entry.nlink > 1) counted.add(`${entry.dev} ${entry.ino}`);
    // A runner has pings to answer meanwhile.
    if (++seen % 1000 === 0) await setImmediate();
  }
  return bytes;
}
