import { Problem } from "../../base/problem.ts";
import { readDuration } from "../../base/settings/values.ts";
import { oneLine, plain, visibleText } from "../../base/text/text.ts";
import { MINUTE } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import { clearFocus, currentFocus, setFocus } from "../org/focus.ts";
import { bareName } from "../org/org.ts";
import { privateNamesIn } from "../org/privacy.ts";
import { repoNamed } from "./named.ts";

export const MAX_FOCUS_CHARS = 2000;
export const USUAL_LENGTH = "30d";
export const EXAMPLE = 'Say what to look at: heartbeat focus "Error messages".';

/** By itself, such a word is a guess at a subcommand. */
const COMMAND_WORD = /^(clear|cancel|delete|end|none|off|remove|reset|stop|unset|list|show)$/i;

/** Up to this many, an `m` is more likely meant as months than as minutes. */
const MOST_MONTHS = 24;

function lengthOf(text: string): number {
  // A bare number would be seconds, which nobody means here.
  const ms = /[a-z]/i.test(text) && readDuration(text);
  if (!ms) throw new Problem("usage", `"${oneLine(text, 60)}" is no length of time.`, "Write it as 12h, 30d or 6w.");
  const minutes = ms / MINUTE;
  if (/^[\d. ]+m ?$/i.test(text) && minutes <= MOST_MONTHS)
    throw new Problem(
      "usage",
      `"${oneLine(text, 60)}" could be minutes or months.`,
      `Write ${minutes}min or ${Math.round(minutes * 30)}d.`,
    );
  return ms;
}

/** Gives what the owner should know about it. */
export async function askForFocus(
  harness: Harness,
  words: string,
  options: { repo?: string | undefined; for?: string | undefined },
): Promise<string> {
  const text = harness.secrets.mask(visibleText(plain(words)));
  if (!text) throw new Problem("usage", "The focus has no text.", EXAMPLE);
  if (text.length > MAX_FOCUS_CHARS)
    throw new Problem("usage", `The focus is over ${MAX_FOCUS_CHARS} characters long.`, "Shorten it.");
  if (COMMAND_WORD.test(text))
    throw new Problem(
      "usage",
      `"${text}" reads as a command, so it is not set as the focus.`,
      "`heartbeat focus --clear` ends the focus, and `heartbeat focus` shows it. To look at that subject, use more words.",
    );
  const ms = lengthOf(options.for ?? USUAL_LENGTH);
  const repo = options.repo ? await repoNamed(harness, options.repo) : null;
  await setFocus(harness, text, repo, ms);
  const [hidden] = repo?.private ? [] : privateNamesIn(harness, text);
  return hidden
    ? `The focus is set. It names ${hidden.name}, which is private, so no public repository's session is told of it.`
    : "The focus is set. It counts for sessions that start before it ends.";
}

/** A repository that has a focus may be gone or skipped by now, so the forge is asked last. */
export async function repoIdOf(harness: Harness, name: string): Promise<string> {
  const known = currentFocus(harness).find(({ repo }) => repo === bareName(name));
  return known?.repoId ?? (await repoNamed(harness, name)).id;
}

export async function endFocus(harness: Harness, repo: string | undefined): Promise<string> {
  const ended = await clearFocus(harness, repo ? await repoIdOf(harness, repo) : null);
  if (ended) return `Cleared: ${oneLine(ended.text)}`;
  return repo ? `${oneLine(repo)} had no focus of its own.` : "The org had no focus. `--repo` clears a repository's.";
}
