import { dependencyTables, linesMatching, pinsMatching, tomlPackages } from "../dependencies.ts";
import type { Dependencies } from "../ecosystem.ts";
import { fromToml, list, type Table, table } from "../manifest.ts";

const requirement = (line: unknown): string | undefined =>
  /^\s*(\w[\w.-]*)/.exec(typeof line === "string" ? line : "")?.[1]?.replace(/[-_.]+/g, "-");

const uvPins = (lock: string): Table[] => tomlPackages(lock).filter(({ source }) => table(source).registry);

export const dependencies: Dependencies = {
  registry: "pip",
  files: /(^|\/)(pyproject\.toml|[\w-]*requirements[\w-]*\.txt)$/,
  read(text, path) {
    if (path.endsWith(".txt")) return { gives: [], uses: text.split("\n").map(requirement) };
    const manifest = fromToml(text);
    const [project, poetry] = [table(manifest, "project"), table(manifest, "tool", "poetry")];
    const groups = [table(project, "optional-dependencies"), table(manifest, "dependency-groups")];
    const poetryHomes = [poetry, ...Object.values(table(poetry, "group")).map((each) => table(each))];
    const uses = [
      ...[project.dependencies, ...groups.flatMap(Object.values)].flatMap(list),
      ...poetryHomes.flatMap(dependencyTables).flatMap(Object.keys),
    ];
    return { gives: [requirement(project.name ?? poetry.name)], uses: uses.map(requirement) };
  },
  locations: (text) => linesMatching(text, /\b(git|path)\s*=|git\+|file:|^\s*(-e\s+)?\.\.\//),
  pins: [
    [/^uv\.lock$/, uvPins],
    [/^poetry\.lock$/, tomlPackages],
    [/^requirements.*\.txt$/, pinsMatching(/^([\w.-]+)(?:\[.*\])? *== *([\w.!+]+)(?![\w.*])/gm)],
  ],
  relock: { "uv.lock": "uv lock", "poetry.lock": "poetry lock" },
};
