import { dependencyTables, pinsMatching } from "../dependencies.ts";
import type { Dependencies } from "../ecosystem.ts";
import { fromJson, fromYaml, type Table, table } from "../manifest.ts";

const NPM = "https://registry.npmjs.org";

/** Node's tools write the address of the owner's mirror into the lockfile, where only a project's own belongs. */
const withoutMirror = (file: string, command: string): string =>
  `mirror=$(npm config get registry); mirror="\${mirror%/}/"; grep -qF "$mirror" ${file} && mirror=/
{ ${command}; } && { [ "$mirror" = / ] || sed -i "s|$mirror|${NPM}/|g" ${file}; }`;

const RELOCK = {
  "package-lock.json": "npm install --package-lock-only --ignore-scripts",
  "npm-shrinkwrap.json": "npm install --package-lock-only --ignore-scripts",
  "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
  "yarn.lock": "yarn install --mode update-lockfile || yarn install --ignore-scripts",
  "bun.lock": "bun install --lockfile-only",
};

const npmPins = (lock: string): Table[] =>
  Object.entries(table(fromJson(lock).packages))
    .filter(([path]) => path.includes("node_modules/"))
    .map(([path, entry]) => ({ name: path.split("node_modules/").at(-1), ...table(entry) }));

const pnpmPins = (lock: string): Table[] =>
  pinsMatching(/^\/?(@?[^@\n]+)@(\d[^(\n]*)/gm)(Object.keys(table(fromYaml(lock).packages)).join("\n"));

export const dependencies: Dependencies = {
  registry: "npm",
  files: /(^|\/)(package\.json|pnpm-workspace\.yaml)$/,
  read(text) {
    const manifest = fromJson(text);
    const uses = dependencyTables(manifest).flatMap(Object.entries);
    return {
      gives: manifest.private ? [] : [manifest.name],
      uses: uses.map(([key, spec]) => /^npm:(@?[^@]+)/.exec(String(spec))?.[1] ?? key),
    };
  },
  locations(text) {
    const manifest = fromJson(text);
    const tables = [...dependencyTables(manifest), table(manifest.overrides), table(manifest.resolutions)];
    return tables.flatMap(Object.values).join("\n");
  },
  pins: [
    [/^(package-lock|npm-shrinkwrap)\.json$/, npmPins],
    [/^pnpm-lock\.yaml$/, pnpmPins],
    [/^yarn\.lock$/, pinsMatching(/^"?(@?[^@\s"]+)@(?!workspace:).*:\r?\n +version:? "?([^"\s]+)/gm)],
    [/^bun\.lock$/, pinsMatching(/^ +"[^"]+": \["(@?[^@"]+)@(\d[^"]*)"/gm)],
  ],
  relock: {
    ...Object.fromEntries(Object.entries(RELOCK).map(([file, command]) => [file, withoutMirror(file, command)])),
    "bun.lockb": null,
  },
};
