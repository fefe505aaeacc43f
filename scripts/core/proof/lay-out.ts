import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lend } from "../../base/git/lend.ts";
import type { Revision } from "../../base/git/revision.ts";
import { clip } from "../../base/text/text.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { entryAt } from "../jobs/sandbox/untrusted-folder.ts";
import { cloneAt, removeCopy } from "../jobs/spare-trees.ts";
import { provideTools } from "../jobs/tools.ts";
import type { WorkingCopy } from "../jobs/working-copy.ts";
import { buildsOf, lockfilesOf, readCached } from "./base-cache.ts";
import { failureOf, gist } from "./check-result.ts";
import type { Base, Project, ProofContext } from "./context.ts";
import { type Candidate, withEarlierInstalls, withInstalls } from "./installs.ts";
import { ecosystemsNamed } from "./packages.ts";
import { runIn } from "./run-command.ts";
import { earlierHistories, serveSiblings, siblingEnv, siblingPaths } from "./serve-siblings.ts";
import { CACHE, cacheLayers, makeCache } from "./warm-cache.ts";

/** What a base says of how to lay out a clone. `products` are what its checks leave there, for git to ignore. */
export type Layout = Pick<Base, "project" | "recipe" | "products">;

interface SetupFailure {
  command: string;
  detail: string;
  /** No package at all could be set up. */
  whole: boolean;
}

const CLONE_CONFIG = `[user]\nname = heartbeat\nemail = heartbeat@localhost
[url "https://github.com/"]\ninsteadOf = git@github.com:\n`;

/** Undoes what set-up did to tracked files and to the hooks, and hides what it added. */
export const TIDY = `git config --local --unset-all core.hooksPath; rm -rf .git/hooks; git checkout -q -- . ;
git -c core.quotePath=false ls-files -o --directory --no-empty-directory --exclude-standard | sed 's/[][*?\\\\ ]/\\\\&/g; s|^|/|' >.git/added &&
cat .git/added >>.git/info/exclude; rm -f .git/added`;

/** Where the clone is in a working copy's folder. */
export const cloneOf = ({ name }: Project): string => `src/${name}`;

const historiesOf = (project: Project): Promise<string[]> =>
  Array.fromAsync([project, ...project.siblings], ({ revision }) => lend(revision));

/** All that the clones in a folder borrow, however long ago it was laid out. */
export const historiesIn = async (folder: string, project: Project): Promise<string[]> => [
  ...(await historiesOf(project)),
  ...(await earlierHistories(project.siblings, folder)),
];

/** A folder's layout, with no tools yet. */
async function placeIn(context: ProofContext, { project, recipe }: Layout, folder: string): Promise<WorkingCopy> {
  const inside = context.sandbox.inside(folder);
  const cache = join(inside, CACHE);
  const ecosystems = ecosystemsNamed(recipe.ecosystems).map(({ env }) =>
    env(cache, project.siblings, recipe.lockfiles),
  );
  return {
    folder,
    cwd: cloneOf(project),
    readOnly: siblingPaths(project.siblings),
    mounts: await historiesOf(project),
    layers: await cacheLayers(context, project),
    env: Object.assign(siblingEnv(project.siblings, inside), ...ecosystems),
    hosts: project.overrides.hosts,
  };
}

/** Describes a folder that `openWorkingCopy` made, with the proof's tools and services. It touches nothing in it. */
export async function workingCopyAt(context: ProofContext, base: Layout, folder: string): Promise<WorkingCopy> {
  const layout = forAgents(base);
  const place = await placeIn(context, layout, folder);
  const copy = await equipped(context, layout, { ...place, mounts: await historiesIn(folder, layout.project) });
  return withEarlierInstalls(context, layout.project, copy, installsOf(layout));
}

/** The command with which each package's set-up begins. */
const installsOf = ({ recipe }: Layout): Candidate[] =>
  recipe.copy.setup.flatMap(([script]) => (script ? { id: script, script, variables: [] } : []));

export const forAgents = (layout: Layout): Layout => ({
  ...layout,
  recipe: { ...layout.recipe, copy: layout.recipe.agentsCopy },
});

async function equipped(context: ProofContext, layout: Layout, place: WorkingCopy): Promise<WorkingCopy> {
  const { tools, services } = layout.recipe.copy;
  return { ...place, tools: await provideTools(context, tools), services };
}

/** A fresh folder with a clone of `revision` and its dependencies. If set-up fails there, the clone is still given. */
export async function openWorkingCopy(
  context: ProofContext,
  base: Layout,
  revision: Revision,
  folder: string,
): Promise<WorkingCopy & { setupFailure?: string }> {
  const copy = await layOut(context, forAgents(base), revision, folder);
  const failure = await setUp(context, forAgents(base), copy);
  if (!failure) return copy;
  context.progress(`${base.project.name}: ${failure.command} failed: ${gist(failure.detail)}`);
  return { ...copy, setupFailure: `$ ${clip(failure.command, 1000)}\n${failure.detail}` };
}

/** A clone that is ready for `setUp`. With `own` dependencies, that installs them from the start. */
export async function layOut(
  context: ProofContext,
  layout: Layout,
  revision: Revision,
  folder: string,
  dependencies: "shared" | "own" = "shared",
): Promise<WorkingCopy> {
  const copy = await equipped(context, layout, await checkOutInto(context, layout, revision, folder, true));
  if (dependencies === "own") return copy;
  return withInstalls(context, { project: layout.project, revision, cover: "folders" }, copy, installsOf(layout));
}

/** Some tools read the repository's name from its remote. Nothing can be fetched from this one, or pushed to it. */
const originOf = ({ org, name }: Project): string =>
  `[remote "origin"]\nurl = https://github.com/${org ?? "local"}/${encodeURIComponent(name)}.git\nfetch = +refs/heads/*:refs/remotes/origin/*\n`;

export async function checkOutInto(
  context: ProofContext,
  layout: Layout,
  revision: Revision,
  folder: string,
  withCache: boolean,
): Promise<WorkingCopy> {
  const { project, products } = layout;
  const copy = await placeIn(context, layout, folder);
  const clone = join(folder, copy.cwd);
  await removeCopy(context.cacheDir, folder);
  await cloneAt(context.cacheDir, revision, clone, project.revision);
  await serveSiblings(context.cacheDir, project.siblings, folder, context.sandbox.inside(folder));
  if (withCache) await makeCache(context, project, copy);

  appendFileSync(join(clone, ".git/config"), CLONE_CONFIG + originOf(project));
  mkdirSync(join(clone, ".git/info"), { recursive: true });
  const own = products.map((path) => `/${path.replace(/[[\]*?\\ ]/g, "\\$&")}`);
  writeFileSync(
    join(clone, ".git/info/exclude"),
    `${[...ECOSYSTEMS.flatMap(({ litter = [] }) => litter), ...own].join("\n")}\n`,
  );

  // Where the repository tracks no lockfile, a change is built against the versions that its base was.
  const lockfiles = readCached<Record<string, string>>(lockfilesOf(context, project))?.value ?? {};
  for (const [path, text] of Object.entries(lockfiles))
    if (entryAt(clone, dirname(path)) === "folder" && entryAt(clone, path) === "missing")
      writeFileSync(join(clone, path), text);
  return copy;
}

/**
 * Runs in every clone, from the warm downloads: install scripts build the source too, and that must be this commit's.
 * A package that fails does not stop the others.
 */
export async function setUp(
  context: ProofContext,
  { recipe }: Layout,
  copy: WorkingCopy,
): Promise<SetupFailure | null> {
  if (recipe.copy.setup.length === 0) return null;
  const failures: Omit<SetupFailure, "whole">[] = [];
  for (const commands of recipe.copy.setup)
    for (const [at, command] of commands.entries()) {
      const script = (at === 0 && copy.shortened?.get(command)) || command;
      const ran = await runIn(context, copy, script, { network: { registries: true, github: true } });
      if (ran.exit === 0) continue;
      failures.push({ command, detail: failureOf(ran, context.checkTimeoutMs) });
      break;
    }
  await runIn(context, copy, TIDY, { network: { registries: false } });
  return failures[0] ? { ...failures[0], whole: failures.length === recipe.copy.setup.length } : null;
}

/** Lends the repository's one scratch folder, so that a kill leaves at most one behind. */
export function withScratch<T>(
  context: ProofContext,
  project: Project,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = join(buildsOf(context, project), "run");
  return context.inTurn(folder, () => work(folder).finally(() => removeCopy(context.cacheDir, folder)));
}
