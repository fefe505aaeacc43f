import { posix } from "node:path";
import { oneLine } from "../text/text.ts";

/** A quiet tick matches no glob. */
const picomatch = (): typeof import("picomatch") => require("picomatch");

/** What no change may touch: CI, code ownership and agent configuration. */
const PROTECTED = [
  ".github/{workflows,actions}/**",
  "**/CODEOWNERS",
  "**/{CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md",
  "**/.{claude,codex,cursor,gemini,agents}{,/**}",
  "**/{.mcp.json,.cursorrules}",
  ".github/{copilot-instructions.md,instructions/**}",
  ".gitmodules",
];

/** A test of paths against globs, of which one that names a folder covers what is in it. */
export function matchesGlobs(globs: readonly string[]): (path: string) => boolean {
  const all = globs
    .map((glob) => glob.normalize().replace(/^\.?\/|\/$/g, ""))
    .map((glob) => glob.replace(/\{[^{}]*\}/g, (choices) => choices.replace(/\s*,\s*/g, ",")))
    // Brackets are also part of real names, as in `app/(auth)/[user-id]`.
    .flatMap((glob) => [glob, glob.replace(/(?<!\\)[()[\]]/g, "\\$&")])
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : "**"));
  const matches = picomatch()([...new Set(all)], { dot: true, nocase: true });
  // picomatch's `**` stops at a line break, which a file's name may hold.
  return (path) => matches(path.normalize().replace(/[\n\r\u2028\u2029]/g, " "));
}

/** By their globs. One costs far more to make than to use, and an org has few. */
const protections = new Map<string, (path: string) => boolean>();

/** A test for what no change may touch. `protect` holds further globs. */
export const protection = (protect: readonly string[]): ((path: string) => boolean) =>
  protections.getOrInsertComputed(JSON.stringify(protect), () => matchesGlobs([...PROTECTED, ...protect]));

export const isProtected = (path: string, protect: readonly string[]): boolean => protection(protect)(path);

export const isChangelog = (path: string): boolean =>
  /(^|\/)(change(log|s)|history|news|release[-_]?notes)(\.(md|markdown|rst|txt|adoc))?$/i.test(path);

/** Whether a file is only there to be read. `.txt` alone does not say so, as `requirements.txt` shows, and `bin/news` may be a program. */
export const isProse = (path: string): boolean =>
  /\.(md|markdown|rst|adoc)$|(^|\/)README(\.txt)?$|(^|\/)docs?\/(?!.*(requirements|CMakeLists)).*\.txt$/i.test(path) ||
  (isChangelog(path) && /\.txt$|^[^/]+$|(^|\/)[A-Z_-]+$/.test(path));

/** The paths that a model named, without line numbers and without any that lead out of the repository. */
export const pathsInRepo = (paths: readonly string[]): string[] =>
  paths
    .map((path) => posix.normalize(oneLine(path, 300)).replace(/:\d+(-\d+)?$/, ""))
    .filter((path) => !/^(\/|\.\.?(\/|$))/.test(path))
    .slice(0, 20);

/** By the way that lockfiles are named in any language. The ecosystems know which ones can be generated again. */
export const looksLikeLockfile = (path: string): boolean =>
  /(\.lockb?|-lock\.(json|yaml)|shrinkwrap\.json|\.sum)$/.test(path);

/** A scope's whole segments, up to its first wildcard: `src/lib/*` is the folder `src/lib`. */
function segments(scope: string): string[] {
  const parts = scope.split("/").filter((part) => part !== "" && part !== ".");
  const wild = parts.findIndex((part) => /[*?]/.test(part));
  return wild < 0 ? parts : parts.slice(0, wild);
}

export function scopesOverlap(a: string, b: string): boolean {
  const [left, right] = [segments(a), segments(b)];
  return left.every((part, at) => at >= right.length || part === right[at]);
}

/** Whether two changes would meet. Changelogs and lockfiles do not count, since scripts settle those conflicts. */
export function pathsOverlap(a: readonly string[], b: readonly string[]): boolean {
  const counts = (path: string): boolean => !isChangelog(path) && !looksLikeLockfile(path);
  return a.filter(counts).some((left) => b.filter(counts).some((right) => scopesOverlap(left, right)));
}

/** Whether a name or a path matches one of these globs, just as they are written. */
export const matchesAny = (name: string, globs: readonly string[]): boolean =>
  picomatch().isMatch(name, globs.filter(Boolean), { nocase: true, dot: true });
