import { existsSync, readFileSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Settings } from "../../base/settings/settings.ts";
import { formatBytes } from "../../base/text/bytes.ts";

/** Clones and packages use about one inode for this many bytes. */
const BYTES_PER_INODE = 2 ** 16;

export interface Disk {
  /** The first of heartbeat's folders on it. */
  folder: string;
  freeBytes: number;
  /** Null on a file system that has no fixed number of them. */
  freeInodes: number | null;
}

const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));

/** The disks that hold CACHE_DIR and STATE_DIR, each once. It starts no process, and reads nothing from them. */
export function readDisks(settings: Settings): Disk[] {
  const folders = [settings.STATE_DIR, settings.CACHE_DIR];
  const byDevice = new Map(folders.map((folder) => [statSync(nearest(folder)).dev, folder]));
  return [...byDevice.values()].map((folder) => {
    const { bavail, bsize, files, ffree } = statfsSync(nearest(folder));
    return { folder, freeBytes: bavail * bsize, freeInodes: files > 0 ? ffree : null };
  });
}

/** What a disk is short of, as a sentence, or null. */
export function shortage({ folder, freeBytes, freeInodes }: Disk, least: number): string | null {
  if (freeBytes < least) return `The disk is nearly full: ${formatBytes(freeBytes)} is free for ${folder}.`;
  if (freeInodes === null || freeInodes >= least / BYTES_PER_INODE) return null;
  return `The disk is nearly out of inodes, so it can hold few more files under ${folder}.`;
}

/** Names a disk that is below MIN_FREE_DISK, in a sentence. Null if there is none. */
export const lowDisk = (settings: Settings): string | null =>
  readDisks(settings).flatMap((disk) => shortage(disk, settings.MIN_FREE_DISK) ?? [])[0] ?? null;

/** Whether an error's message, or a program's output, says that a disk is full. */
export const tellsOfFullDisk = (text: string): boolean => /ENOSPC|no space left on device/i.test(text);

/** With less than this, a state file or a mail might not fit. */
export const LAST_BYTES = 2 ** 20;

export const DISK_REMEDY = "Free some space. heartbeat gives up its build caches, and carries on by itself.";

/** In bytes, or null where the kernel does not say. `os.freemem` can leave out the page cache, which is given back at need. */
export function availableMemory(): number | null {
  const kilobytes = /^MemAvailable: +(\d+)/m.exec(readFileSync("/proc/meminfo", "utf8"))?.[1];
  return kilobytes ? Number(kilobytes) * 1024 : null;
}

export const memoryText = (available: number, isShort: boolean): string =>
  `Memory${isShort ? " is short" : ""}: ${formatBytes(available)} is available.`;
