import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { extensionPoint } from "../extensions.ts";
import { stateProblem } from "../files/state-problem.ts";
import { Problem } from "../problem.ts";

// Most schemas are used once or twice in a tick, which does not pay for compiling them. Every program loads this first.
z.config({ jitless: true });
// They check what JSON, TOML and text hold, which has no cycles. zod would search each schema for them.
z.config({ memoizer: { alloc: (_schema, _payload, empty) => empty, attach(): void {}, guard(): void {} } });

/** The format of the state files. Format 1 can still be read, and `migrateState` rewrites it. */
export const FORMAT = 2;

/** The folder in STATE_DIR in which the migration keeps each file as it was. */
export const COPY = "format-1";

/** How one kind of state file gets from format 1 to format 2. A file that has none kept its shape. */
export interface Upgrade {
  /** Globs below STATE_DIR, such as `tasks/*.json`. */
  files: readonly string[];
  /** Pure. Neither shape includes the `format` key. It throws if `old` is not what format 1 held, which is damage. */
  upgrade(old: unknown, name: string): object;
}

export const upgrades = extensionPoint<Upgrade>();

const upgradeOf = (name: string): Upgrade | undefined =>
  upgrades.all().find(({ files }) => files.some((glob) => new Bun.Glob(glob).match(name)));

export const isNoSuchFile = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ENOENT";

const Envelope = z.looseObject({ format: z.number() });

/** A state file's `text` and `format` as they are on disk, and its `value` in the present format. */
export interface Loaded {
  text: string;
  format: number;
  value: object;
}

function parse(name: string, text: string): Loaded | "damaged" {
  try {
    const { format, ...value } = Envelope.parse(JSON.parse(text));
    if (format >= FORMAT) return { text, format, value };
    return format === 1 ? { text, format, value: upgradeOf(name)?.upgrade(value, name) ?? value } : "damaged";
  } catch {
    return "damaged";
  }
}

/** Reads a state file of either format. Nothing on the disk changes. If its text is that of `known`, it gives that. */
export function loadFile(stateDir: string, name: string, known?: Loaded): Loaded | "missing" | "damaged" {
  const path = join(stateDir, name);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    if (isNoSuchFile(error)) return "missing";
    if (["EIO", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return "damaged";
    throw stateProblem(`${path} could not be read`, error);
  }
  if (text === known?.text) return known;
  const file = parse(name, text);
  if (file !== "damaged" && file.format > FORMAT)
    throw new Problem("state", `${path} was written by a newer heartbeat.`, "Run that version, or a later one.");
  return file;
}

/** The names of the state files. The migration goes through them backwards, so the first is in format 2 only once all are. */
export function* stateFileNames(stateDir: string): Generator<string> {
  yield "schedule.json";
  // Unlike Bun.Glob, this passes over a folder that is closed to this user, such as lost+found.
  for (const glob of ["*.json", "*/*.json", ...upgrades.all().flatMap(({ files }) => files)])
    yield* globSync(glob, { cwd: stateDir })
      .filter((name) => name !== "schedule.json" && !name.startsWith(`${COPY}/`))
      .sort();
}

/** Whether the folder has yet to be migrated. Its first sound file says so. */
export function needsMigration(stateDir: string): boolean {
  for (const name of stateFileNames(stateDir)) {
    const file = loadFile(stateDir, name);
    if (typeof file === "object") return file.format < FORMAT;
  }
  return false;
}

/**
 * The format in which to write a file. Until the folder is migrated, the older heartbeat may still be running the ticks,
 * and it has to obey a pause. So a file that kept its shape stays in format 1, and no other is written.
 */
export function formatToWrite(stateDir: string, name: string): number {
  if (!needsMigration(stateDir)) return FORMAT;
  if (!upgradeOf(name)) return 1;
  const remedy = "Run `heartbeat init --yes`, and try again after the next tick.";
  throw new Problem("state", `${stateDir} is still in format 1, so ${name} cannot be written.`, remedy);
}

export const fileText = (format: number, value: object): string => `${JSON.stringify({ format, ...value }, null, 1)}\n`;
