import { posix } from "node:path";
import { looksLikeLockfile, protection } from "../files/paths.ts";
import { spansOf } from "../text/markdown-spans.ts";
import { followingLinks, type LinkedFiles } from "./links.ts";
import type { Revision } from "./revision.ts";

const GUIDE =
  /^((\.claude\/)?CLAUDE\.md|AGENTS\.md|(\.github\/|docs?\/)?CONTRIBUTING(\.(md|markdown|rst|txt|adoc))?)$/i;
const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template(\.md|\.txt|\/[^/]+\.md)?$/i;
/** What an agent's CLI reads as instructions, with what they import. */
const INSTRUCTIONS = /(^|\/)((CLAUDE|AGENTS|GEMINI)(\.\w+)?|\.claude\/.*)\.md$/i;
/** Guides import these for their lists of scripts, and no dependency could be updated if that protected them. */
const MANIFEST = /(^|\/)(package\.json|Cargo\.toml|pyproject\.toml|go\.mod)$/;
const MAX_IMPORTED = 200;
const MAX_TEMPLATES = 20;

export interface Guide {
  /** Where its text really is, or the link if that leads nowhere. */
  path: string;
  text: string | null;
}

/** The paths in `@docs/style.md` outside code, and in the includes of reStructuredText and AsciiDoc. */
function importsIn(text: string): string[] {
  const found = [...text.matchAll(/(?:(?<![^\s*_[])@|^\.\. include:: +|^include::)((?:\\ |[^\s#])+)/gm)];
  const { code } = found.length > 0 ? spansOf(text) : { code: [] };
  return found
    .filter(({ index }) => !code.some(([start, end]) => start <= index && index < end))
    .map(([, path = ""]) => path.replaceAll("\\ ", " ").replace(/(\]\(.*|\[[^\]]*\]|[.,;:!?)*_]+)$/, ""))
    .filter((path) => /^[^/~]/.test(path));
}

/** The files that match and all that they import, each once, and every path on the way to them. */
async function withImports(files: LinkedFiles, pattern: RegExp): Promise<{ guides: Guide[]; ways: string[] }> {
  const start = files.paths.filter((path) => pattern.test(path));
  const guides = new Map<string, string | null>();
  const ways: string[] = [];
  // A set is walked up to its end, so what is added on the way has its turn.
  const wanted = new Set(start);
  for (const path of wanted) {
    const [{ through, end }, text] = [await files.follow(path), await files.read(path)];
    // `@someone` is no import, but a markdown file that is missing now would be read once a change had added it.
    if (text === null && !start.includes(path) && !path.endsWith(".md")) continue;
    ways.push(...through, ...(end ? [end] : []));
    const real = text === null || end === null ? path : end;
    if (guides.has(real)) continue;
    guides.set(real, text);
    if (!/\.(md|markdown|rst|txt|adoc)$|(^|\/)[^./]+$/i.test(real)) continue;
    for (const name of importsIn(text ?? "").slice(0, Math.max(0, start.length + MAX_IMPORTED - wanted.size))) {
      // From a link, an import may be meant to start at either end.
      const [own, other] = [posix.join(posix.dirname(real), name), posix.join(posix.dirname(path), name)];
      wanted.add(files.paths.includes(other) && !files.paths.includes(own) ? other : own);
    }
  }
  return { guides: [...guides].map(([path, text]) => ({ path, text })), ways };
}

/** The usual template, by preference that in `.github`, or else all those in a folder, of which the author picks one. */
function templatesAmong(paths: readonly string[]): string[] {
  const all = paths.filter((path) => TEMPLATE.test(path));
  const single = all.filter((path) => !/pull_request_template\//i.test(path));
  const usual = single.find((path) => path.startsWith(".")) ?? single.find((path) => !path.includes("/")) ?? single[0];
  return usual ? [usual] : all.slice(0, MAX_TEMPLATES);
}

/** What a repository tells its contributors, and its templates for a pull request. */
export async function readGuides(revision: Revision): Promise<{ guides: Guide[]; templates: Guide[] }> {
  const files = await followingLinks(revision);
  const { guides } = await withImports(files, GUIDE);
  const read = async (path: string): Promise<Guide> => ({ path, text: await files.read(path) });
  return { guides, templates: (await Array.fromAsync(templatesAmong(files.paths), read)).filter(({ text }) => text) };
}

/** The owner's `protect`, and globs for all that a protected file links to or an agent's instructions import. */
export async function protectedAt(revision: Revision, protect: readonly string[]): Promise<string[]> {
  const files = await followingLinks(revision);
  const isGuarded = protection(protect);
  const linked = await Array.fromAsync([...files.links].filter(isGuarded), files.follow);
  const { ways } = await withImports(files, INSTRUCTIONS);
  const paths = [
    ...linked.flatMap(({ through, end }) => [...through, ...(end && end !== "." ? [end] : [])]),
    ...ways.filter((path) => !MANIFEST.test(path) && !looksLikeLockfile(path)),
  ];
  const globs = paths.filter((path) => !isGuarded(path)).map((path) => path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&"));
  return [...protect, ...new Set(globs)];
}
