import { posix } from "node:path";
import type { Revision } from "../../lib/git/revision.ts";
import { openTree } from "../../lib/git/tree.ts";
import { fromJson, table } from "../ecosystems/manifest.ts";

const MANIFEST =
  /(^|\/)(Cargo\.toml|package\.json|pyproject\.toml|[\w-]*requirements[\w-]*\.txt|go\.(mod|work)|\.gitmodules)$/;
export const NOT_BUILT = /(^|\/)(node_modules|vendor|fixtures|testdata)\//;

/** The repositories among `names` that this commit depends on directly, by path or by git. */
export async function detectSiblings(revision: Revision, org: string, names: readonly string[]): Promise<string[]> {
  const tree = await openTree(revision);
  const found = new Set<string>();
  for (const path of tree.files.filter((file) => MANIFEST.test(file) && !NOT_BUILT.test(file))) {
    const text = dependencyText(path, await tree.read(path));
    for (const [, owner = "", name = ""] of text.matchAll(/(?:github\.com[/:]|github:|^)([\w-]+)\/([\w.-]+)/gm))
      if (owner.toLowerCase() === org.toLowerCase()) found.add(name.replace(/\.git$/, "").toLowerCase());
    for (const [relative] of text.matchAll(/(?:\.\.\/)+[\w.-]+/g)) {
      const [up, name = ""] = posix.join(posix.dirname(path), relative).split("/");
      if (up === "..") found.add(name.toLowerCase());
    }
  }
  return names.filter((name) => found.has(name.toLowerCase()));
}

/** A manifest without its comments, and without the addresses that only describe the package. */
function dependencyText(path: string, text: string): string {
  if (path.endsWith("package.json")) {
    const sections = Object.entries(fromJson(text)).filter(([key]) =>
      /dependencies$|^(overrides|resolutions)$/i.test(key),
    );
    return sections.flatMap(([, specs]) => Object.values(table(specs))).join("\n");
  }
  const lines = text.split("\n").map((line) => line.replace(/(^|\s)(#|\/\/).*/, ""));
  const depends = /\b(git|path)\s*=|git\+|file:|^\s*(-e\s+)?\.\.\//;
  return lines
    .filter((line) => (/go\.(mod|work)$|\.gitmodules$/.test(path) ? !/^module\s/.test(line) : depends.test(line)))
    .join("\n");
}
