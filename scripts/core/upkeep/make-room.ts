import { join } from "node:path";
import { folderBytes } from "../../base/files/folders.ts";
import { dropJournal } from "../../base/state/journal.ts";
import { formatBytes } from "../../base/text/bytes.ts";
import { buildJournal, reworkJournal } from "../cycle/journals.ts";
import type { Harness } from "../harness/harness.ts";
import { isRetry } from "../task/ladder.ts";
import { failAttempt, liveTasks } from "../task/store.ts";
import { isUnbuilt, type Task } from "../task/task.ts";
import { cacheLeftovers, discard, spareCaches } from "./caches.ts";
import { unneeded } from "./litter.ts";
import { LAST_BYTES, readDisks, shortage } from "./machine.ts";

interface WorkingCopies {
  task: Task;
  paths: string[];
  bytes: number;
}

/** The clones that each task holds, the largest first. The scratch repository with its change is not among them. */
export async function workingCopies(harness: Harness): Promise<WorkingCopies[]> {
  const all = await Array.fromAsync(liveTasks(harness), async (task) => {
    const paths = unneeded(join(harness.settings.CACHE_DIR, "tasks", task.id), /^(?!change\.git$)/);
    const sizes = await Array.fromAsync(paths, folderBytes);
    return { task, paths, bytes: Math.sumPrecise(sizes) };
  });
  return all.filter(({ paths }) => paths.length > 0).sort((a, b) => b.bytes - a.bytes);
}

/** An attempt that is cut short by this counts, so that a task which fills the disk every time comes to rest. */
async function giveUpCopies(harness: Harness, { task, paths, bytes }: WorkingCopies): Promise<void> {
  for (const path of paths) await discard(harness, path);
  const journal = buildJournal(harness, task);
  const isCounted = isUnbuilt(task) && isRetry(task) && !journal.recall("begun");
  const isMade =
    journal.recall("assessment") || journal.recall("fix") || reworkJournal(harness, task).recall("revised");
  if (isCounted || isMade || task.blocked?.kind === "human") return;
  await failAttempt(
    harness,
    task,
    `its working copy of ${formatBytes(bytes)} left too little of the disk, and was deleted`,
  );
  dropJournal(harness, task.id);
}

/** Leftovers first, then one build cache after another, and last the working copies, for as long as that can help. */
export async function giveUpCaches(harness: Harness): Promise<void> {
  const { settings } = harness;
  const enough = Math.max(LAST_BYTES, settings.MIN_FREE_DISK);
  const isShort = (least: number): boolean =>
    readDisks({ ...settings, STATE_DIR: settings.CACHE_DIR }).some((disk) => shortage(disk, least));
  for (const path of [...cacheLeftovers(harness).paths, ...spareCaches(harness)])
    if (isShort(enough)) await discard(harness, path);
  if (!isShort(enough)) return;

  // Only the work that a low disk stops would ever remove these. They hold paid work, so they go only if that frees enough.
  const copies = await workingCopies(harness);
  const held = copies.reduce((sum, { bytes }) => sum + bytes, 0);
  const goal = [enough, LAST_BYTES].find((least) => (readDisks(settings).at(-1)?.freeBytes ?? 0) + held >= least);
  for (const each of copies) if (goal && isShort(goal)) await giveUpCopies(harness, each);
}
