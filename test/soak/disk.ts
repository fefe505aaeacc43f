import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, statfsSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../scripts/base/time/time.ts";

export const MB = 2 ** 20;
/** A file system of its own, which run.ts mounts, and which really fills up. */
export const DISK = { path: "/tmp/card", bytes: 128 * MB, leastFree: 16 * MB };

/** The machine's one disk, which holds STATE_DIR, CACHE_DIR and the temporary folder. */
export function openDisk() {
  const [state, cache, tmp, ballast] = ["state", ".heartbeat", "tmp", "ballast"].map((name) => join(DISK.path, name));
  mkdirSync(tmp);
  const free = () => statfsSync(DISK.path).bavail * statfsSync(DISK.path).bsize;
  let spared = DISK.bytes;
  function refill() {
    try {
      appendFileSync(ballast, Buffer.alloc(Math.max(0, free() - spared)));
    } catch (error) {
      // A worker beside this one has taken some of that room first.
      if (error.code !== "ENOSPC") throw error;
    }
  }
  return {
    state,
    cache,
    tmp,
    /** Someone else's files take all but so many bytes. */
    fill(leaving) {
      spared = Math.min(spared, leaving);
      refill();
    },
    refill,
    empty() {
      spared = DISK.bytes;
      rmSync(ballast, { force: true });
    },
    /** What a mirror lends to clones expires by its folder's time, which the injected clock does not move. */
    ageByADay() {
      const lent = new Bun.Glob("*/mirrors/*/lent/*").scanSync({
        cwd: DISK.path,
        dot: true,
        onlyFiles: false,
        absolute: true,
      });
      for (const folder of lent) {
        const earlier = new Date(statSync(folder).mtimeMs - DAY);
        utimesSync(folder, earlier, earlier);
      }
    },
    /** In kB. The history is what has to grow with the work done: the archive, the event log and the mirrors. */
    usage() {
      const rows = execFileSync("du", ["-k", "--max-depth=2", "--exclude=ballast", DISK.path], { encoding: "utf8" });
      const sizes = new Map(rows.split("\n").map((row) => row.split("\t").reverse()));
      const of = (...path) => Number(sizes.get(join(...path)) ?? 0);
      const history = of(state, "archive") + of(state, "events") + of(cache, "mirrors");
      return { history, rest: of(DISK.path) - history };
    },
  };
}
