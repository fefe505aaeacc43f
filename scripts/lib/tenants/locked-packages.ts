import { basename } from "node:path";
import { fromJson, fromToml, fromYaml, list, table } from "../../core/ecosystems/manifest.ts";
import type { Registry } from "../forge/forge.ts";

export interface Locked {
  name: string;
  version: string;
}

type Reader = (text: string) => { name?: unknown; version?: unknown }[];

const found =
  (pattern: RegExp): Reader =>
  (text) =>
    [...text.matchAll(pattern)].map(([, name, version]) => ({ name, version }));

const tomlPackages = (text: string): Record<string, unknown>[] =>
  list(fromToml(text).package).map((each) => table(each));

const npmLock: Reader = (text) =>
  Object.entries(table(fromJson(text).packages))
    .filter(([path]) => path.includes("node_modules/"))
    .map(([path, entry]) => ({ name: path.split("node_modules/").at(-1), ...table(entry) }));

/** The files that pin versions, by name. The project's own packages have no registry's source, and are left out. */
const READERS: [RegExp, Registry, Reader][] = [
  [
    /^Cargo\.lock$/,
    "rust",
    (text) => tomlPackages(text).filter(({ source }) => /^(registry|sparse)\+/.test(`${source}`)),
  ],
  [/^(package-lock|npm-shrinkwrap)\.json$/, "npm", npmLock],
  [
    /^pnpm-lock\.yaml$/,
    "npm",
    (text) => found(/^\/?(@?[^@\n]+)@(\d[^(\n]*)/gm)(Object.keys(table(fromYaml(text).packages)).join("\n")),
  ],
  [/^yarn\.lock$/, "npm", found(/^"?(@?[^@\s"]+)@(?!workspace:).*:\r?\n +version:? "?([^"\s]+)/gm)],
  [/^bun\.lock$/, "npm", found(/^ +"[^"]+": \["(@?[^@"]+)@(\d[^"]*)"/gm)],
  [/^uv\.lock$/, "pip", (text) => tomlPackages(text).filter(({ source }) => table(source).registry)],
  [/^poetry\.lock$/, "pip", tomlPackages],
  [/^requirements.*\.txt$/, "pip", found(/^([\w.-]+)(?:\[.*\])? *== *([\w.!+]+)(?![\w.*])/gm)],
  [/^go\.mod$/, "go", found(/^(?:require +|[\t ]+)(\S+\.\S+) v(\S+)(?: *\/\/.*)?\r?$/gm)],
];

/** The versions that these files pin, for each registry. `read` gives null for one that is not there. */
export function lockedPackages(
  paths: readonly string[],
  read: (path: string) => string | null,
): Map<Registry, Locked[]> {
  const all = new Map<Registry, Locked[]>();
  for (const path of paths.filter(
    (each) => !/(^|\/)(tests?|fixtures|testdata|examples?|vendor|node_modules)\//.test(each),
  )) {
    const [, registry, reader] = READERS.find(([name]) => name.test(basename(path))) ?? [];
    if (!registry || !reader) continue;
    const sound = reader(read(path) ?? "")
      .map(({ name, version }) => ({ name: String(name), version: String(version) }))
      .filter(({ name, version }) => /^[\w@./~-]{1,200} \d[\w.+!-]{0,100}$/.test(`${name} ${version}`));
    const both = [...(all.get(registry) ?? []), ...sound];
    all.set(registry, [...new Map(both.map((each) => [`${each.name} ${each.version}`, each])).values()]);
  }
  return all;
}
