import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../../base/files/folders.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { fromJson } from "../ecosystems/manifest.ts";
import type { Project, ProofContext } from "./context.ts";

/** Raise it when detection or a record's shape changes. */
const FORMAT = 3;
const BASES_KEPT = 4;
const PROGRAMS = [...ECOSYSTEMS.flatMap(({ programs }) => programs), "micromamba"];

export const buildsOf = (context: ProofContext, project: Project): string =>
  join(context.cacheDir, "builds", project.key);

/** The folder for what is known of this base. Its name changes with everything that a verdict depends on. */
export function baseCacheOf(context: ProofContext, project: Project): string {
  const facts = [
    [FORMAT, project.name, project.revision.sha, project.defaultBranch, project.overrides, project.written],
    project.siblings.map(({ org, name, revision }) => `${org}/${name}@${revision.sha}`).sort(),
    [context.sandbox.kind, context.checkTimeoutMs, context.proofTimeoutMs, context.settingsStamp],
    PROGRAMS.map((program) => context.sandbox.which(program)),
  ];
  const name = Bun.CryptoHasher.hash("sha256", JSON.stringify(facts), "hex").slice(0, 16);
  return join(buildsOf(context, project), "bases", name);
}

/** The lockfiles that the base's set-up wrote, where the repository tracks none. */
export const lockfilesOf = (context: ProofContext, project: Project): string =>
  join(baseCacheOf(context, project), "lockfiles.json");

export interface Cached<T> {
  at: number;
  value: T;
}

/** Null for a record that is absent or cut off: it is only a cache. */
export function readCached<T>(path: string): Cached<T> | null {
  const { at, value } = fromJson(existsSync(path) ? readFileSync(path, "utf8") : "");
  return typeof at === "number" && value ? { at, value: value as T } : null;
}

export function writeCached<T>(path: string, record: Cached<T>): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, JSON.stringify(record));
  renameSync(`${path}.new`, path);
}

/** A time far ahead counts as old too, since the clock may have jumped. */
export const isOlder = (context: ProofContext, at: number, ms: number): boolean =>
  Math.abs(context.clock.now() - at) >= ms;

export async function forgetOtherBases(current: string): Promise<void> {
  const others = readdirSync(dirname(current))
    .map((name) => join(dirname(current), name))
    .filter((path) => path !== current)
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const path of others.slice(BASES_KEPT - 1)) await removeFolder(path);
}
