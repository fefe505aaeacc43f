import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { writeAtomically } from "../../../base/files/write-atomically.ts";
import { messageOf, Problem } from "../../../base/problem.ts";
import { besideConfig } from "../../../base/settings/config.ts";
import { promptFiles } from "../../../base/settings/prompt-files.ts";
import { langGuideIn, type Settings } from "../../../base/settings/settings.ts";
import type { Store } from "../../../base/state/store.ts";
import { orgMemory } from "../../../core/org/org-memory.ts";
import { privacyIn } from "../insights/bank.ts";
import type { Insight } from "../insights/insight.ts";
import { BEGIN, END, lessonLines, orphansIn, splitAtMarkers } from "./block.ts";
import { lessonsFile, lineCount, MAX_LINES } from "./size.ts";

/** Where a path leads, also if its last parts are not there yet. */
const realPathOf = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));

/** The lessons file, and then the files that the owner lists, each once. */
export function sharedFiles(settings: Settings): string[] {
  const paths = [lessonsFile(settings), ...settings.SHARE_INSIGHTS.map((path) => besideConfig(settings.config, path))];
  return paths.filter((path, at) => paths.findIndex((other) => realPathOf(other) === realPathOf(path)) === at);
}

const isWithin = (path: string, folder: string): boolean => `${path}${sep}`.startsWith(join(folder, sep));

function cloneAround(path: string): string | null {
  const folder = dirname(path);
  if (folder === path) return null;
  return existsSync(join(folder, ".git")) ? folder : cloneAround(folder);
}

/** Whether every session, a public repository's too, is given this file or can open it. */
function reachesEverySession(settings: Settings, real: string): boolean {
  const home = settings.HEARTBEAT_HOME;
  const read = [
    langGuideIn(settings.SCRIPTS_DIR, settings.org),
    join(home, "prompts"),
    ...["", "souls", "tenants"].flatMap((folder) => promptFiles(home, folder).map(({ file }) => resolve(home, file))),
    ...settings.SANDBOX_MOUNTS,
  ];
  return read.some((path) => isWithin(real, realPathOf(path)));
}

/**
 * The insights that may be written to a file. Public ones go anywhere. Private ones never go where every session reads,
 * and what is in a clone may be committed, so there they go only if that is the private repository which taught them.
 */
export function fitFor(store: Store, settings: Settings, path: string, insights: readonly Insight[]): Insight[] {
  const real = realPathOf(path);
  const isPrivate = privacyIn(store);
  if (reachesEverySession(settings, real)) return insights.filter((insight) => !isPrivate(insight));
  // The state folder may lie in a checkout of heartbeat, which ignores it, and holds all that is private anyway.
  const clone = isWithin(real, realPathOf(settings.STATE_DIR)) ? null : cloneAround(real);
  if (!clone) return [...insights];
  const known = orgMemory.read(store).repos;
  const isThisClone = ({ id }: { id: string }): boolean =>
    known[id]?.private === true && realPathOf(join(settings.WORKSPACE, known[id].names[0] ?? "")) === clone;
  return insights.filter((insight) => !isPrivate(insight) || insight.repos.every(isThisClone));
}

const MAX_KB = 1024;

const refusal = (path: string, cause: string, remedy: string): Problem =>
  new Problem("lessons", `The lessons were not written to ${path}: ${cause}.`, remedy);

/** The file's exact text, with its BOM and its line ends. Empty if it is yet to be made. */
function textOf(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  const rename = "Correct its path in config.env.";
  if (!file && lstatSync(path, { throwIfNoEntry: false })) throw refusal(path, "it is a link to nothing", rename);
  if (!file && !existsSync(dirname(path))) throw refusal(path, "its folder is not there", rename);
  if (!file) return "";
  if (!file.isFile()) throw refusal(path, "it is not a file", rename);
  if (file.size > MAX_KB * 1024) throw refusal(path, `it is over ${MAX_KB} KB`, rename);
  const bytes = readFileSync(path);
  const text = bytes.toString();
  if (bytes.includes(0) || !bytes.equals(Buffer.from(text)))
    throw refusal(path, "it is not UTF-8 text", "Save it as UTF-8.");
  return text;
}

/** Replaces what a link leads to, and keeps its mode, its owner and its other names. */
function save(path: string, text: string): void {
  const real = realPathOf(path);
  const file = statSync(real, { throwIfNoEntry: false });
  if (file) accessSync(real, constants.W_OK);
  if (file && (file.nlink > 1 || file.uid !== process.getuid?.() || file.gid !== process.getgid?.())) {
    writeFileSync(real, text);
  } else {
    writeAtomically(real, text);
    if (file) chmodSync(real, file.mode & 0o7777);
  }
}

/**
 * Puts these lessons in a file's marked block, and touches nothing else. With `whole`, the 50 lines are the file's, and
 * otherwise the block's. Gives whether it had to write. Whatever stands in the way is the Problem `lessons`.
 * A lesson leaves the block only if the owner has judged it in `bank`.
 */
export function writeBlock(path: string, lessons: readonly Insight[], whole: boolean, bank = lessons): boolean {
  if (lessons.length === 0 && !existsSync(path)) return false;
  try {
    const text = textOf(path);
    const cut = splitAtMarkers(text);
    if ("broken" in cut)
      throw refusal(path, cut.broken, `Leave one ${BEGIN} and one ${END}, each on a line of its own, or neither.`);
    if (lessons.length === 0 && !cut.hasBlock) return false;
    const orphans = orphansIn(text.slice(cut.before.length, -cut.after.length), bank);
    const lines = lessonLines(lessons, MAX_LINES - (whole ? lineCount(cut.before + cut.after) : 2), orphans);
    const next = cut.before + lines.map((line) => line + cut.eol).join("") + cut.after;
    if (next !== text && (cut.hasBlock || lines.length > 0)) save(path, next);
    if (lines.length === 0 && lessons.length > 0)
      throw refusal(
        path,
        `your own text leaves none of its ${MAX_LINES} lines`,
        "Shorten it, or list the file in SHARE_INSIGHTS instead.",
      );
    return next !== text;
  } catch (error) {
    if (error instanceof Problem && error.code === "lessons") throw error;
    throw refusal(
      path,
      messageOf(error).replace(/\.$/, ""),
      "Let the user that runs heartbeat write it and its folder.",
    );
  }
}
