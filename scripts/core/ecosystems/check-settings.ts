import { parse, stringify } from "smol-toml";
import type { CheckSettings } from "./ecosystem.ts";
import { type Table, table } from "./manifest.ts";

type Manifest = NonNullable<CheckSettings["manifest"]>;

/** Integers are kept apart from floats, so that a file is written back with the types that it had. */
const FORMATS = {
  json: { read: JSON.parse, write: (value: Table): string => `${JSON.stringify(value, null, 2)}\n` },
  toml: {
    read: (text: string): unknown => parse(text, { integersAsBigInt: true }),
    write: (value: Table): string => stringify(value, { numbersAsFloat: true }),
  },
};
const formatOf = ({ name }: Manifest): typeof FORMATS.toml => FORMATS[name.endsWith(".json") ? "json" : "toml"];

function read(manifest: Manifest, text: string): Table | null {
  try {
    return table(formatOf(manifest).read(text.replace(/^\uFEFF/, "")));
  } catch {
    return null;
  }
}

const valueAt = (root: unknown, key: string): unknown =>
  key.split(".").reduce((value, part) => table(value)[part], root);

function withValue(root: Table, [part = "", ...rest]: string[], value: unknown): Table {
  const inner = rest.length > 0 ? withValue(table(root[part]), rest, value) : value;
  return Object.fromEntries(Object.entries({ ...root, [part]: inner }).filter(([, each]) => each !== undefined));
}

export function sameSettings(manifest: Manifest, a: string, b: string): boolean {
  const [left, right] = [read(manifest, a), read(manifest, b)];
  return [...manifest.keys, ...(manifest.members ?? [])].every((key) =>
    Bun.deepEquals(valueAt(left, key), valueAt(right, key)),
  );
}

/** `code` with the check settings of `checks`. Null if that changes nothing, or if either does not parse. */
export function withSettingsOf(manifest: Manifest, code: string, checks: string): string | null {
  const [original, source] = [read(manifest, code), read(manifest, checks)];
  if (!original || !source) return null;
  let merged = original;
  for (const key of [...manifest.keys, ...(manifest.members ?? [])]) {
    const [own, theirs] = [valueAt(original, key), valueAt(source, key)];
    // The code may need a package that it has added to the workspace.
    const keepsOwn = manifest.members?.includes(key) && Array.isArray(own);
    const wanted = keepsOwn ? own.concat([theirs ?? []].flat().filter((member) => !own.includes(member))) : theirs;
    if (!Bun.deepEquals(own, wanted)) merged = withValue(merged, key.split("."), wanted);
  }
  return merged === original ? null : formatOf(manifest).write(merged);
}
