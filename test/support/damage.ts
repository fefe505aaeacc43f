import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** What an SD card does to a file: it keeps its length, and these bytes of it become NULs. */
export function zero(path, from = 0, to = undefined) {
  const bytes = readFileSync(path).fill(0, from, to);
  // git makes its objects read-only.
  chmodSync(path, 0o600);
  writeFileSync(path, bytes);
}

/** Every name below a folder, with the time of its last change. */
export const snapshot = (folder) =>
  readdirSync(folder, { recursive: true })
    .sort()
    .map((name) => `${name} ${statSync(join(folder, name), { bigint: true }).ctimeNs}`);
