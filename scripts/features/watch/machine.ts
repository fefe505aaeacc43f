import { join } from "node:path";
import { namesIn } from "../../base/files/survey.ts";
import type { Settings } from "../../base/settings/settings.ts";
import { formatBytes } from "../../base/text/bytes.ts";
import { availableMemory, memoryText, readDisks, shortage } from "../../core/upkeep/machine.ts";
import type { Reading } from "./troubles.ts";

/** What is low has to rise this far above its limit to count as well again. */
const MARGIN = 1.25;
const MAX_FILES = 20_000;

/** Between the limit and the margin, whatever was so stays so. */
const judge = (isShort: (least: number) => unknown, least: number): boolean | null =>
  isShort(least) ? false : isShort(least * MARGIN) ? null : true;

export function diskReadings(settings: Settings): Reading[] {
  return readDisks(settings).map((disk) => ({
    code: "disk-low",
    subject: disk.folder,
    well: judge((least) => shortage(disk, least), settings.MIN_FREE_DISK),
    text: shortage(disk, settings.MIN_FREE_DISK) ?? `Disk: ${formatBytes(disk.freeBytes)} is free for ${disk.folder}.`,
  }));
}

export function memoryReadings({ MIN_FREE_MEMORY }: Settings): Reading[] {
  const available = availableMemory();
  if (available === null) return [];
  const well = judge((least) => available < least, MIN_FREE_MEMORY);
  return [{ code: "memory-low", subject: "", well, text: memoryText(available, well === false) }];
}

/** How many entries each folder directly under `root` has. */
const fileCounts = (root: string): { name: string; files: number }[] =>
  namesIn(`${root}/.`)
    .map((name) => ({ name, files: namesIn(join(root, name)).length }))
    .sort((a, b) => b.files - a.files);

export function fileReadings({ STATE_DIR, CACHE_DIR }: Settings): Reading[] {
  return [...new Set([STATE_DIR, CACHE_DIR])].map((root) => {
    const counts = fileCounts(root).filter(({ files }) => files > 0);
    const [fullest] = counts;
    const well = !fullest || fullest.files <= MAX_FILES;
    const text = well
      ? `Files in ${root}: ${counts.map(({ name, files }) => `${name} ${files}`).join(", ") || "none"}.`
      : `Files are piling up: ${join(root, fullest.name)} holds over ${MAX_FILES}.`;
    return { code: "files-many", subject: root, well, text };
  });
}
