import type { Tree } from "../../../base/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import { fromJson, fromYaml, type Table, table } from "../manifest.ts";
import type { Updater } from "../updater.ts";

/** A path, an address or a git repository. It has no dated releases, and npm unpacks all of it to see its version. */
const NO_RELEASES = /^(?!npm:|catalog:).*([:/]|\.tgz$)/;

const namesIn = (manifest: unknown): string[] =>
  Object.entries({ ...table(manifest, "dependencies"), ...table(manifest, "optionalDependencies") })
    .filter(([, wanted]) => !NO_RELEASES.test(String(table(wanted).specifier ?? wanted)))
    .map(([name]) => name);

const published: Updater["published"] = async (shell, name, version) => {
  const lines = await shell(`npm view --json ${shellLine([name])} time 2>/dev/null`);
  return fromJson(lines?.join("\n") ?? "")[version]?.toString();
};

export const npmUpdater = (tree: Tree): Updater => ({
  id: "npm-update",
  tool: "npm update",
  files: ["package-lock.json"],
  published,
  format: (lock) => String(fromJson(lock).lockfileVersion),
  production: async () =>
    Object.entries(table(fromJson(await tree.read("package-lock.json")).packages))
      .filter(([path]) => !path.includes("node_modules/"))
      .flatMap(([, manifest]) => namesIn(manifest)),
  versions: (lock) =>
    Object.entries(table(fromJson(lock).packages)).flatMap(([path, entry]) => {
      const { name = path.split("node_modules/").at(-1), version } = table(entry);
      return path.includes("node_modules/") && version ? [{ name: String(name), version: String(version) }] : [];
    }),
  async update(shell, names, lock, cutoff) {
    const registry = /"resolved": "(https?:[^"]*?\/)(@[^/"]+\/)?[^/"]+\/-\//.exec(lock)?.[1];
    const flags = [
      "--package-lock-only",
      "--ignore-scripts",
      "--prefer-online",
      `--before=${cutoff}`,
      `--lockfile-version=${fromJson(lock).lockfileVersion}`,
      `--omit-lockfile-registry-resolved=${registry === undefined}`,
    ];
    const lines = await shell(
      `npm update ${shellLine([...flags, ...names])} >/dev/null 2>&1 && npm config get registry 2>/dev/null && cat package-lock.json`,
    );
    if (!lines) return false;
    const [mirror = "", ...rest] = lines;
    const updated = registry
      ? rest.join("\n").replaceAll(`"${mirror.replace(/\/?$/, "/")}`, () => `"${registry}`)
      : rest.join("\n");
    return (await shell("cat >package-lock.json", withoutNoise(lock, fromJson(updated)))) !== null;
  },
});

/** Each npm writes its own selection of fields, and the folder's name, so what did not move keeps its old entry. */
function withoutNoise(oldText: string, updated: Table): string {
  const old = fromJson(oldText);
  const entries = Object.entries(table(updated.packages)).map(([path, value]) => {
    const [before, after] = [table(old, "packages", path), table(value)];
    const same =
      path in table(old.packages) &&
      ["version", "dev", "optional", "devOptional"].every((key) => before[key] === after[key]);
    return [path, same ? before : after];
  });
  const indent = /^[ \t]+/m.exec(oldText)?.[0];
  const text = `${JSON.stringify({ ...updated, name: old.name, packages: Object.fromEntries(entries) }, null, indent)}\n`;
  return oldText.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

export const pnpmUpdater = (tree: Tree): Updater => ({
  id: "pnpm-update",
  tool: "pnpm update",
  files: ["pnpm-lock.yaml"],
  published,
  format: (lock) => String(fromYaml(lock).lockfileVersion),
  production: async () => Object.values(table(fromYaml(await tree.read("pnpm-lock.yaml")).importers)).flatMap(namesIn),
  versions: (lock) =>
    Object.keys(table(fromYaml(lock).packages)).flatMap((key) => {
      const [, name, version] = /^\/?(@?[^@]+)@(\d[^(]*)/.exec(key) ?? [];
      return name && version ? [{ name, version }] : [];
    }),
  update: async (shell, names) =>
    (await shell(`pnpm update --recursive --no-save --lockfile-only --ignore-scripts ${shellLine(names)}`)) !== null,
});
