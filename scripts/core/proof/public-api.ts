import { posix } from "node:path";
import { checkOut, type Revision, readFileAt } from "../../lib/git/revision.ts";
import { openTree, type Tree } from "../../lib/git/tree.ts";
import { isTestFile } from "../../lib/rules/paths.ts";
import { fromJson, fromToml, table } from "../ecosystems/manifest.ts";
import { shellLine } from "../jobs/shell.ts";
import { changedPaths, forkPoint } from "./changed-paths.ts";
import type { Base, ProofContext } from "./context.ts";
import { runIn } from "./run-command.ts";
import { layOut, setUp, withScratch } from "./working-copy.ts";

const MAX_NAMED = 6;

/** For each language: its files, the manifest of their package, and a public declaration with its name as group 1. */
const LANGUAGES = [
  {
    files: /^(?!.*(^|\/)(bin\/|main\.rs$|build\.rs$)).*\.rs$/,
    manifest: "Cargo.toml",
    declaration:
      /^\s*pub (?:(?:async|unsafe|const|extern "\w+") )*(?:fn|struct|enum|trait|type|const|static|mod|union|use) (\w+(?:::\w+)*)(?:\[[^\]]*\]|[^{;=])*/gm,
  },
  {
    files: /\.[cm]?[jt]sx?$/,
    manifest: "package.json",
    declaration:
      /^(?:export (?:(?:default|declare|async|abstract) )*(?:function\*?|class|const|let|interface|type|enum) |(?:module\.)?exports\.)([\w$]+)(?: ?(?:= ?)?(?:async )?(?:<[^(\n]*>)?\([^)]*\))?/gm,
  },
  {
    files: /^(?!.*(^|\/)(internal|cmd)\/|main\.go$).*\.go$/,
    manifest: "go.mod",
    declaration: /^(?:func (?:\(\w* ?\*?[A-Z][^)]*\) )?|type |var |const )([A-Z]\w*)(?:\([^)]*\))?[^{=\n]*/gm,
  },
  {
    files: /^(?!.*(^|\/)_[^_]).*\.py$/,
    manifest: "pyproject.toml",
    declaration: /^(?:async def|def|class) ([A-Za-z]\w*)(?:\([^)]*\))?/gm,
  },
];

/** A sentence if the change removes or alters something that a library's users may rely on. Additions do not count. */
export async function publicApiChange(context: ProofContext, base: Base, revision: Revision): Promise<string | null> {
  if (base.recipe.ecosystems.every((name) => name === "make")) return null;
  const fork = await forkPoint(base.project.revision, revision);
  const paths = (await changedPaths(fork, revision)).filter(
    (path) => !isTestFile(path) && !/(^|\/)(examples?|benches|scripts|docs?)\//.test(path),
  );
  const tree = await openTree(fork);
  const sentences: string[] = [];
  const names: string[] = [];
  for (const { files, manifest, declaration } of LANGUAGES) {
    const changed: string[] = [];
    for (const path of paths.filter((name) => files.test(name)))
      if (await isInLibrary(tree, path, manifest)) changed.push(path);
    if (changed.length === 0) continue;
    const broken = manifest === "Cargo.toml" ? await semverChecks(context, base, fork, revision) : null;
    if (broken?.length) sentences.push(`cargo-semver-checks finds that the public API breaks: ${named(broken)}.`);
    if (broken) continue;
    const [before, after] = await Promise.all([
      declared(fork, changed, declaration),
      declared(revision, changed, declaration),
    ]);
    names.push(...[...before].filter(([text]) => !after.has(text)).map(([, name]) => name));
  }
  if (names.length > 0) sentences.push(`The public API may change: the diff removes or alters ${named(names)}.`);
  return sentences.join(" ") || null;
}

function named(all: readonly string[]): string {
  const names = [...new Set(all)].map((name) => `\`${name}\``);
  return (
    names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "")
  );
}

async function isInLibrary(tree: Tree, path: string, manifest: string): Promise<boolean> {
  let dir = posix.dirname(path);
  while (dir !== "." && !tree.has(posix.join(dir, manifest))) dir = posix.dirname(dir);
  const root = tree.under(dir);
  const text = await root.read(manifest);
  if (manifest === "Cargo.toml") return root.has("src/lib.rs") || "lib" in fromToml(text);
  if (manifest === "pyproject.toml")
    return (
      root.has("setup.py") || "name" in { ...table(fromToml(text).project), ...table(fromToml(text), "tool", "poetry") }
    );
  if (manifest === "go.mod") return text !== "" && !/^package main\b/m.test(await tree.read(path));
  const { private: unpublished, main, exports, types } = fromJson(text);
  return !unpublished && Boolean(main ?? exports ?? types ?? root.has("index.js"));
}

/** Each declaration's name, by its text without layout, so that moving or formatting one is no change. */
async function declared(
  revision: Revision,
  paths: readonly string[],
  declaration: RegExp,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const path of paths)
    for (const [text, name = ""] of ((await readFileAt(revision, path)) ?? "").matchAll(declaration))
      found.set(text.replace(/\s+/g, "").replace(/,(\)|$)/g, "$1"), name);
  return found;
}

/** The names of the lints that fail. Null if the tool is not installed, or reached no verdict. */
async function semverChecks(
  context: ProofContext,
  base: Base,
  fork: Revision,
  revision: Revision,
): Promise<string[] | null> {
  if (!context.sandbox.which("cargo-semver-checks")) return null;
  return withScratch(context, base.project, async (folder) => {
    const copy = await layOut(context, base, revision, folder);
    // Beside the clone, where its path dependencies on siblings still hold.
    const baseline = `${base.project.name}.baseline`;
    await checkOut(fork, posix.join(folder, "src", baseline));
    if (await setUp(context, base, copy)) return null;
    const lints: string[] = [];
    const command = shellLine([
      "cargo",
      "semver-checks",
      "--release-type",
      "minor",
      "--baseline-root",
      `../${baseline}`,
    ]);
    const ran = await runIn(context, copy, command, {
      onLine: (line) => lints.push(...(/^--- failure (\w+)/.exec(line)?.slice(1) ?? [])),
    });
    return ran.exit === 0 || lints.length > 0 ? lints : null;
  });
}
