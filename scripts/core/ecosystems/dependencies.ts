import { fromToml, list, type Table, table } from "./manifest.ts";

// What the readers of several ecosystems' manifests and lockfiles share.

/** The tables of a manifest whose names end in `dependencies`. */
export const dependencyTables = (manifest: Table): Table[] =>
  Object.entries(manifest).flatMap(([key, value]) => (/dependencies$/i.test(key) ? [table(value)] : []));

/** The `[[package]]` entries of a lockfile in TOML. */
export const tomlPackages = (text: string): Table[] => list(fromToml(text).package).map((each) => table(each));

/** Reads pins with a pattern whose groups are the name and the version. */
export const pinsMatching =
  (pattern: RegExp) =>
  (text: string): Table[] =>
    [...text.matchAll(pattern)].map(([, name, version]) => ({ name, version }));

/** The lines that match once their comments are gone. */
export const linesMatching = (text: string, pattern: RegExp): string =>
  text
    .split("\n")
    .map((line) => line.replace(/(^|\s)(#|\/\/).*/, ""))
    .filter((line) => pattern.test(line))
    .join("\n");
