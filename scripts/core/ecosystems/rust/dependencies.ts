import { dependencyTables, linesMatching, tomlPackages } from "../dependencies.ts";
import type { Dependencies } from "../ecosystem.ts";
import { fromToml, type Table, table } from "../manifest.ts";

/** The project's own crates have no registry as their source. */
export const lockedCrates = (lock: string): Table[] =>
  tomlPackages(lock).filter(({ source }) => /^(registry|sparse)\+/.test(String(source)));

export const dependencies: Dependencies = {
  registry: "rust",
  files: /(^|\/)Cargo\.toml$/,
  read(text) {
    const manifest = fromToml(text);
    const targets = Object.values(table(manifest, "target")).map((each) => table(each));
    const uses = [manifest, table(manifest, "workspace"), ...targets].flatMap(dependencyTables).flatMap(Object.entries);
    const { name, publish } = table(manifest, "package");
    return { gives: publish === false ? [] : [name], uses: uses.map(([key, spec]) => table(spec).package ?? key) };
  },
  locations: (text) => linesMatching(text, /\b(git|path)\s*=/),
  pins: [[/^Cargo\.lock$/, lockedCrates]],
  relock: { "Cargo.lock": "cargo update --workspace" },
};
