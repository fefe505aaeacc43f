import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { maskDeep } from "../text/secrets.ts";
import { readState, writeState } from "./state-file.ts";
import type { Store } from "./store.ts";

const ByKey = z.record(z.string(), z.unknown());
const JournalFile = z.object({ step: z.string(), entries: ByKey, begun: ByKey.optional() });

/** A key of a journal's schema. One with a `*` stands for many entries, and comes with what fills it: `["deploy *", sha]`. */
export type Key<K extends string> = K | readonly [K, string | number];

/**
 * What one step has finished so far. Run again after a kill or a wait, the step reads it back and carries on.
 * An entry that does not fit its schema counts as not done.
 */
export interface Journal<Entries> {
  recall<K extends keyof Entries & string>(key: Key<K>): Entries[K] | undefined;
  /** Gives the value as it was written, with its secrets masked. */
  keep<K extends keyof Entries & string>(key: Key<K>, value: Entries[K]): Entries[K];
  once<K extends keyof Entries & string>(key: Key<K>, work: () => Promise<Entries[K]>): Promise<Entries[K]>;
  /** Notes how the work under `key` was last begun, for work that may end where this run cannot see it. `keep` ends that. */
  begin<K extends keyof Entries & string>(key: Key<K>, how: unknown): void;
  begun<K extends keyof Entries & string, T>(key: Key<K>, shape: z.ZodType<T>): T | undefined;
  /** Has this run do it again. The file changes with the next `keep`. */
  forget<K extends keyof Entries & string>(key: Key<K>): void;
}

export type JournalSchema<Entries> = { [K in keyof Entries]: z.ZodType<Entries[K]> };

/** The journal that a schema describes. */
export type JournalOf<Schema> = Journal<{ [K in keyof Schema]: z.output<Schema[K]> }>;

const nameOf = (owner: string): string => `journal/${owner}.json`;

const entryName = (key: Key<string>): string =>
  typeof key === "string" ? key : key[0].replace("*", () => `${key[1]}`);

/** Entries of any other `step` are void. Only the work lane may write to a journal. */
export function openJournal<Entries>(
  store: Store,
  owner: string,
  step: string,
  schema: JournalSchema<Entries>,
): Journal<Entries> {
  const file = readState(store, nameOf(owner), JournalFile);
  const { entries = {}, begun = {} } = file?.step === step ? file : {};
  const save = (): void =>
    writeState(store, nameOf(owner), { step, entries, ...(Object.keys(begun).length > 0 && { begun }) });
  const journal: Journal<Entries> = {
    recall: (key) => schema[typeof key === "string" ? key : key[0]].safeParse(entries[entryName(key)]).data,
    keep(key, value) {
      const masked = maskDeep(store.secrets, value);
      entries[entryName(key)] = masked;
      delete begun[entryName(key)];
      save();
      return masked;
    },
    begin(key, how) {
      begun[entryName(key)] = how;
      save();
    },
    begun: (key, shape) => shape.safeParse(begun[entryName(key)]).data,
    async once(key, work) {
      const kept = journal.recall(key);
      return kept === undefined ? journal.keep(key, await work()) : kept;
    },
    forget: (key) => void delete entries[entryName(key)],
  };
  return journal;
}

export function dropJournal(store: Store, owner: string): void {
  rmSync(join(store.stateDir, nameOf(owner)), { force: true });
}
