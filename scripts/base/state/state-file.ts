import { mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { writeAtomically } from "../files/write-atomically.ts";
import { exclusively } from "./edit-lock.ts";
import { fileText, formatToWrite, type Loaded, loadFile } from "./format.ts";
import type { Store } from "./store.ts";

const SET_ASIDE = "set-aside";

/** The names in a folder of the state, which may not be there yet. */
export function listState(store: Store, folder: string): string[] {
  const path = join(store.stateDir, folder);
  return statSync(path, { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(path)
        .filter((name) => !name.startsWith("."))
        .sort()
    : [];
}

export const setAsideFiles = (store: Store): string[] =>
  listState(store, SET_ASIDE).map((name) => join(store.stateDir, SET_ASIDE, name));

const asidePrefix = (name: string): string => `${name.replaceAll("/", "-")}.`;

/** Keeps a damaged file for the owner, who is told of it. Gives its new path. */
export function moveAside(stateDir: string, name: string): string {
  const aside = join(stateDir, SET_ASIDE, asidePrefix(name) + crypto.randomUUID().slice(0, 8));
  mkdirSync(join(stateDir, SET_ASIDE), { recursive: true, mode: 0o700 });
  renameSync(join(stateDir, name), aside);
  return aside;
}

function setAside(store: Store, name: string): void {
  if (store.damaged.delete(name)) moveAside(store.stateDir, name);
}

/** For the holder of a lane: moves away the damaged files that this process has come across. */
export async function setAsideDamaged(store: Store): Promise<void> {
  for (const [name, readAgain] of [...store.damaged])
    await exclusively(store, () => {
      // Another process may have mended it since.
      readAgain();
      setAside(store, name);
    });
}

/** A tick reads the same few files again and again, and to check one costs far more than to read it. */
const checked = new Map<string, Loaded & { schema: z.ZodType }>();
const MAX_KEPT_CHARS = 2 ** 19;
let keptChars = 0;

function keepChecked(name: string, file: Loaded & { schema: z.ZodType }): void {
  if (file.text.length > MAX_KEPT_CHARS / 4) return;
  keptChars += file.text.length - (checked.get(name)?.text.length ?? 0);
  if (keptChars > MAX_KEPT_CHARS) {
    checked.clear();
    keptChars = file.text.length;
  }
  checked.set(name, { ...file, value: structuredClone(file.value) });
}

/** Null if the file is not there, or is damaged, which is noted in `store.damaged`. Nothing on the disk changes. */
export function readState<T extends object>(store: Store, name: string, schema: z.ZodType<T>): T | null {
  store.damaged.delete(name);
  const last = checked.get(name);
  const file = loadFile(store.stateDir, name, last?.schema === schema ? last : undefined);
  if (file === "missing") return null;
  if (file === last) return structuredClone(last.value as T);
  if (file !== "damaged") {
    const parsed = schema.safeParse(file.value);
    if (parsed.success) {
      keepChecked(name, { ...file, value: parsed.data, schema });
      return parsed.data;
    }
  }
  store.damaged.set(name, () => readState(store, name, schema));
  return null;
}

/** The caller holds the edit lock, or the only lane that writes this file. A damaged file is set aside first. */
export function writeState(store: Store, name: string, value: object): void {
  const format = formatToWrite(store.stateDir, name);
  setAside(store, name);
  writeAtomically(join(store.stateDir, name), fileText(format, value));
}

export interface StateFile<T> {
  read(store: Store): T;
  /** `change` alters the value in place. Nothing is written if it ends up the same. */
  edit<R>(store: Store, change: (value: T) => R): Promise<R>;
  /** As `edit`, but it tries `change` first and takes no lock if nothing changes. So `change` must have no side effect. */
  mend(store: Store, change: (value: T) => void): Promise<void>;
}

interface Options<T> {
  /** The lock that an edit takes, in place of the edit lock. */
  inTurn?: typeof exclusively;
  /** What stands in for a lost file whose defaults would end a pause or forget the spend. The next edit writes it down. */
  rebuild?: (store: Store, was: "damaged" | "missing") => Partial<T>;
}

/** A file that any process may edit. Every field of `schema` has a default, which is how a lost file reads. */
export function stateFile<T extends object>(
  name: string,
  schema: z.ZodType<T>,
  { inTurn = exclusively, rebuild }: Options<T> = {},
): StateFile<T> {
  function fallback(store: Store): T {
    // A kill can fall between setting a file aside and writing its successor.
    const isDamaged = (): boolean =>
      store.damaged.has(name) || listState(store, SET_ASIDE).some((each) => each.startsWith(asidePrefix(name)));
    return schema.parse(rebuild?.(store, isDamaged() ? "damaged" : "missing") ?? {});
  }
  const read = (store: Store): T => readState(store, name, schema) ?? fallback(store);
  function applyChange<R>(store: Store, change: (value: T) => R): { value: T; result: R; changed: boolean } {
    const stored = readState(store, name, schema);
    const value = stored ?? fallback(store);
    const before = !stored && rebuild ? null : JSON.stringify(value);
    const result = change(value);
    return { value, result, changed: JSON.stringify(value) !== before };
  }
  const edit: StateFile<T>["edit"] = (store, change) =>
    inTurn(store, () => {
      const { value, result, changed } = applyChange(store, change);
      if (changed) writeState(store, name, value);
      return result;
    });
  return {
    read,
    edit,
    mend: async (store, change) => (applyChange(store, change).changed ? edit(store, change) : undefined),
  };
}
