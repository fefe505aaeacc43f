// Questions about refs that their files can answer, which spares a process. Whatever they cannot is left to git.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";

const KINDS = ["refs/heads/", "refs/tags/"];

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

const packedRefs = (gitDir: string): string =>
  existsSync(join(gitDir, "packed-refs")) ? readFileSync(join(gitDir, "packed-refs"), "utf8") : "";

/** False only if a repository of the harness's own surely has no such ref. */
export const mayHaveRef = (gitDir: string, ref: string): boolean =>
  isFile(join(gitDir, ref)) || packedRefs(gitDir).includes(` ${ref}\n`);

/** The object that a ref's own file names. Null if it has none, as when it is packed. */
export function looseRef(gitDir: string, ref: string): string | null {
  const path = join(gitDir, ref);
  const text = isFile(path) ? readFileSync(path, "utf8") : "";
  return /^([0-9a-f]{40})\n$/.exec(text)?.[1] ?? null;
}

/** What the file of each branch and tag holds, by its full name. Null if they are kept in some other way. */
export function tipsOnDisk(gitDir: string): Map<string, string> | null {
  try {
    // First, since `git pack-refs` packs a ref before it deletes its file.
    const loose = KINDS.flatMap((kind) => readdirSync(join(gitDir, kind), { recursive: true, withFileTypes: true }))
      .filter((entry) => !entry.isDirectory())
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [relative(gitDir, path), readFileSync(path, "utf8").trim()] as const);
    return new Map([...tipsIn(packedRefs(gitDir)), ...loose]);
  } catch {
    return null;
  }
}

/** The branches and tags among lines that each give an object and a ref. */
export const tipsIn = (lines: string): Map<string, string> =>
  new Map([...lines.matchAll(/^(\w+) (refs\/(?:heads|tags)\/[^ \n]+)/gm)].map(([, sha = "", ref = ""]) => [ref, sha]));
