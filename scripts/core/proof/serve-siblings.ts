import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, initBare, isAncestor } from "../../base/git/git.ts";
import { fillFrom, lend } from "../../base/git/lend.ts";
import { CHECKED_OUT } from "../../base/git/revision.ts";
import { readWithin } from "../jobs/sandbox/untrusted-folder.ts";
import { cloneAt } from "../jobs/spare-trees.ts";
import type { Sibling } from "./context.ts";

const MIRRORS = "siblings";
// Each way that a manifest or a package manager spells the host.
const GITHUB = [
  "https://github.com/",
  "ssh://git@github.com/",
  "git+ssh://git@github.com/",
  "git@github.com:",
  "git://github.com/",
];

export const siblingPaths = (siblings: readonly Sibling[]): string[] =>
  siblings.length > 0 ? [MIRRORS, ...siblings.map(({ name }) => `src/${name}`)] : [];

export const siblingEnv = (siblings: readonly Sibling[], inside: string): Record<string, string> =>
  siblings.length > 0 ? { GIT_CONFIG_GLOBAL: join(inside, MIRRORS, "gitconfig") } : {};

/** Puts each sibling beside the clone for path dependencies, and its branches and tags in place of its GitHub address. */
export async function serveSiblings(
  cacheDir: string,
  siblings: readonly Sibling[],
  folder: string,
  inside: string,
): Promise<void> {
  if (siblings.length === 0) return;
  mkdirSync(join(folder, MIRRORS));
  let config = '[protocol "file"]\nallow = always\n[uploadpack]\nallowAnySHA1InWant = true\n';
  for (const { name, org, revision } of siblings) {
    await cloneAt(cacheDir, revision, join(folder, "src", name));
    if (!org) {
      // Where a submodule's `../NAME` leads from the clone's origin. The owner's other branches stay out of sight.
      config += redirects(`https://github.com/local/${name}`, join(inside, "src", name));
      continue;
    }
    const mirror = join(folder, MIRRORS, `${name}.git`);
    const refs = await git(revision.gitDir, [
      "for-each-ref",
      "--format=%(objectname) %(refname)",
      "refs/heads",
      "refs/tags",
    ]);
    await initBare(mirror);
    await fillFrom(mirror, refs && `${refs}\n`, revision.gitDir, revision);
    writeFileSync(join(mirror, "HEAD"), `${revision.sha}\n`);
    for (const path of new Set([`${org}/${name}`, `${org}/${name}`.toLowerCase()]))
      config += GITHUB.map((host) => redirects(host + path, join(inside, MIRRORS, `${name}.git`))).join("");
  }
  writeFileSync(join(folder, MIRRORS, "gitconfig"), config);
}

/** What a folder's siblings borrow, where their default branches have moved on since it was laid out. */
export async function earlierHistories(siblings: readonly Sibling[], folder: string): Promise<string[]> {
  const histories: string[] = [];
  for (const { name, revision } of siblings) {
    const sha = readWithin(folder, join("src", name, CHECKED_OUT)) ?? "";
    // A command may have written that file, so it gets no more than it can see already.
    if (sha !== revision.sha && /^[0-9a-f]{40}$/.test(sha) && (await isAncestor(revision.gitDir, sha, revision.sha)))
      histories.push(await lend({ ...revision, sha }));
  }
  return histories;
}

/** git rewrites by the longest prefix, so `core-utils` needs a rule that leaves it alone, or it would follow `core`. */
function redirects(url: string, mirror: string): string {
  const rule = (from: string, to: string): string =>
    `[url ${JSON.stringify(to)}]\ninsteadOf = ${JSON.stringify(from)}\n`;
  const longer = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."].map((next) => url + next);
  return rule(url, mirror) + rule(`${url}.git`, mirror) + longer.map((other) => rule(other, other)).join("");
}
