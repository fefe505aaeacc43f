import { fromJson, fromToml, list, type Table, table } from "../../../core/ecosystems/manifest.ts";
import { NOT_BUILT } from "../../../core/proof/siblings.ts";
import type { Revision } from "../../git/revision.ts";
import { openTree } from "../../git/tree.ts";
import type { Harness } from "../../harness/harness.ts";
import { headOf, type OrgRepo } from "../../harness/org.ts";
import { needsOf } from "../base.ts";

/** Packages by name, within one registry. */
interface Packages {
  gives: unknown[];
  uses: unknown[];
}

const sections = (manifest: Table): Table[] =>
  Object.entries(manifest).flatMap(([key, value]) => (/dependencies$/i.test(key) ? [table(value)] : []));

function cargo(text: string): Packages {
  const manifest = fromToml(text);
  const homes = [
    manifest,
    table(manifest, "workspace"),
    ...Object.values(table(manifest, "target")).map((each) => table(each)),
  ];
  const { name, publish } = table(manifest, "package");
  const uses = homes.flatMap(sections).flatMap(Object.entries);
  return { gives: publish === false ? [] : [name], uses: uses.map(([key, spec]) => table(spec).package ?? key) };
}

function npm(text: string): Packages {
  const manifest = fromJson(text);
  const uses = sections(manifest).flatMap(Object.entries);
  return {
    gives: manifest.private ? [] : [manifest.name],
    uses: uses.map(([key, spec]) => /^npm:(@?[^@]+)/.exec(String(spec))?.[1] ?? key),
  };
}

const requirement = (line: unknown): string | undefined =>
  /^\s*(\w[\w.-]*)/.exec(typeof line === "string" ? line : "")?.[1]?.replace(/[-_.]+/g, "-");

function pyproject(text: string): Packages {
  const manifest = fromToml(text);
  const [project, poetry] = [table(manifest, "project"), table(manifest, "tool", "poetry")];
  const groups = [table(project, "optional-dependencies"), table(manifest, "dependency-groups")];
  const poetryHomes = [poetry, ...Object.values(table(poetry, "group")).map((each) => table(each))];
  const uses = [
    ...[project.dependencies, ...groups.flatMap(Object.values)].flatMap(list),
    ...poetryHomes.flatMap(sections).flatMap(Object.keys),
  ];
  return { gives: [requirement(project.name ?? poetry.name)], uses: uses.map(requirement) };
}

const goModule = (text: string): Packages => ({
  gives: [/^module\s+"?([^\s"]+)/m.exec(text)?.[1]],
  uses: [...text.matchAll(/^(?:require)?[ \t]+(\S+)[ \t]+v\d\S*[ \t]*\r?$/gm)].map(([, name]) => name),
});

const READERS: [registry: string, file: RegExp, read: (text: string) => Packages][] = [
  ["crates", /(^|\/)Cargo\.toml$/, cargo],
  ["npm", /(^|\/)package\.json$/, npm],
  ["pypi", /(^|\/)pyproject\.toml$/, pyproject],
  ["pypi", /requirements[\w-]*\.txt$/, (text) => ({ gives: [], uses: text.split("\n").map(requirement) })],
  ["go", /(^|\/)go\.mod$/, goModule],
];

/** What a commit could publish, and what it takes from elsewhere, each as `registry:name`. */
export async function packagesAt(revision: Revision): Promise<{ gives: Set<string>; uses: Set<string> }> {
  const tree = await openTree(revision);
  const [gives, uses] = [new Set<string>(), new Set<string>()];
  for (const path of tree.files.filter((file) => !NOT_BUILT.test(file))) {
    const [registry, , read] = READERS.find(([, file]) => file.test(path)) ?? [];
    if (!read) continue;
    const found = read(await tree.read(path));
    for (const [names, into] of [[found.gives, gives] as const, [found.uses, uses] as const])
      for (const name of names) if (typeof name === "string") into.add(`${registry}:${name.toLowerCase()}`);
  }
  return { gives, uses: uses.difference(gives) };
}

/** The repositories that depend on this one directly: by path, by git, or through a registry. */
export async function dependentsOf(harness: Harness, repo: OrgRepo, org: readonly OrgRepo[]): Promise<OrgRepo[]> {
  const own = await headOf(harness, repo, "if-moved");
  const gives = own ? (await packagesAt(own)).gives : new Set<string>();
  const dependents: OrgRepo[] = [];
  for (const other of org.filter(({ id }) => id !== repo.id)) {
    const head = await headOf(harness, other, "if-moved");
    if (!head) continue;
    const builds = (await needsOf(harness, other, head, org)).some(({ id }) => id === repo.id);
    if (builds || !gives.isDisjointFrom((await packagesAt(head)).uses)) dependents.push(other);
  }
  return dependents;
}
