import { lstatSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gitEnv } from "../../base/git/git.ts";
import { lend } from "../../base/git/lend.ts";
import { CHECKED_OUT, type Revision } from "../../base/git/revision.ts";
import { SCRATCH_IDENTITY } from "../../base/git/scratch.ts";
import { type Bundled, CHANGE_REF } from "../../base/git/take-change.ts";
import { tail } from "../../base/text/text.ts";
import { MINUTE } from "../../base/time/time.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { entryAt } from "./sandbox/untrusted-folder.ts";
import type { WorkingCopy } from "./working-copy.ts";

const MAX_BUNDLE_MB = 50;

// After a change to .gitattributes, `git add` converts files that nobody touched. Those go back to how they are stored.
const UNSTAGE_UNTOUCHED = `start=$(cat ${CHECKED_OUT} || echo "$1") && old=$(mktemp -d "$PWD/.git/old.XXXXXX") &&
git diff-index --cached -z --name-only --diff-filter=M "$start" >"$old/paths" &&
GIT_INDEX_FILE="$old/index" git read-tree "$start" && mkdir "$old/files" &&
GIT_INDEX_FILE="$old/index" git -C "$old/files" --git-dir="$PWD/.git" checkout-index -z --stdin <"$old/paths" &&
xargs -0 sh -c 'for f; do
  if [ ! -L "$f" ] && cmp -s "./$f" "$0/$f" && [ "$([ -x "$f" ]; echo $?)" = "$([ -x "$0/$f" ]; echo $?)" ]
  then printf "%s\\0" "$f"; fi
done' "$old/files" <"$old/paths" | xargs -0r git reset -q "$start" -- && rm -rf "$old"`;

// Whatever the agent did with branches and commits, the change is the working tree, as one commit on the parent.
const BUNDLE = `git add -A && ${UNSTAGE_UNTOUCHED} &&
git update-ref ${CHANGE_REF} "$(git commit-tree --no-gpg-sign -p "$1" -m change "$(git write-tree)")" &&
git bundle create -q "$2" "$1..${CHANGE_REF}"`;

/**
 * What is in a working copy, as one commit on `parent`.
 * The clone's `.git` may hold hooks and filters, so git touches it only inside the sandbox.
 */
export async function bundleChange(
  sandbox: Sandbox,
  { folder, cwd, mounts = [] }: Pick<WorkingCopy, "folder" | "cwd" | "mounts">,
  parent: Revision,
): Promise<Bundled> {
  if (entryAt(folder, join(cwd, ".git")) !== "folder")
    return { cause: "git could not read the working copy: it has no .git folder" };
  const name = `${crypto.randomUUID()}.bundle`;
  const path = join(folder, name);
  try {
    const ran = await sandbox.run({
      argv: ["sh", "-c", BUNDLE, "sh", parent.sha, join(sandbox.inside(folder), name)],
      folder,
      cwd,
      // git looks into each submodule, which may borrow a sibling's history.
      mounts: [...new Set([await lend(parent), ...mounts])],
      env: gitEnv(SCRATCH_IDENTITY),
      network: { registries: false },
      timeoutMs: 5 * MINUTE,
    });
    const file = lstatSync(path, { throwIfNoEntry: false });
    if (ran.exit !== 0 || !file?.isFile())
      return { cause: `git could not read the working copy: ${tail(ran.output.trim(), 300)}` };
    if (file.size > MAX_BUNDLE_MB * 2 ** 20) return { cause: `the change is over ${MAX_BUNDLE_MB} MB` };
    return { bundle: readFileSync(path, "base64") };
  } finally {
    rmSync(path, { force: true, recursive: true });
  }
}
