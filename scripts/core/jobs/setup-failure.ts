// How set-up failed in a working copy, for each session that is started there, in this run or a later one.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/write-atomically.ts";
import { clip, fenced, paragraphs, plain } from "../../base/text/text.ts";
import type { Harness } from "../harness/harness.ts";

/** Beside the copy's folder, since a sandbox can write inside it. */
const fileOf = ({ settings }: Harness, copy: string): string => `${join(settings.CACHE_DIR, copy)}.setup`;

/** Null once the copy is gone, or has been set up well. */
export function noteSetupFailure(harness: Harness, copy: string, failure: string | null): void {
  if (failure === null) rmSync(fileOf(harness, copy), { force: true });
  else writeAtomically(fileOf(harness, copy), clip(harness.secrets.mask(plain(failure)), 6000));
}

/** A prompt says that the dependencies are installed. This corrects it where they are not. */
export function setupSection(harness: Harness, copy: string): string {
  if (!existsSync(fileOf(harness, copy))) return "";
  return paragraphs(
    "\n## Set-up failed in this copy",
    "Dependencies may be missing here. Find out whether the code or this machine is the cause.",
    fenced(readFileSync(fileOf(harness, copy), "utf8"), "text"),
  );
}
