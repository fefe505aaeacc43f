import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkOut, type Revision } from "../../lib/git/revision.ts";
import { lookAt } from "../../lib/sandbox/folder.ts";
import { removeFolder } from "../../lib/sandbox/folders.ts";
import type { Base, Project, ProofContext, WorkingCopy } from "./context.ts";
import { buildsOf, memoryOf, recall } from "./memory.ts";
import { ecosystemsOf } from "./plan.ts";
import { failureOf, gist, runIn } from "./run-check.ts";
import { serveSiblings, siblingEnv, siblingPaths } from "./serve-siblings.ts";
import { CACHE, copyWarmCache } from "./warm-cache.ts";

type Recipe = Pick<Base, "project" | "plan" | "products">;

export interface SetupFailure {
  command: string;
  detail: string;
  refusedHosts: string[];
}

const CLONE_CONFIG = `[user]\nname = heartbeat\nemail = heartbeat@localhost
[url "https://github.com/"]\ninsteadOf = git@github.com:\n`;
const NEVER_SOURCE = [
  "node_modules",
  "__pycache__/",
  "*.egg-info/",
  ".venv/",
  ".pytest_cache/",
  ".coverage",
  ".eslintcache",
];

/** Undoes what set-up did to tracked files and to the hooks, and hides what it added. */
const TIDY = `git config --local --unset-all core.hooksPath; rm -rf .git/hooks; git checkout -q -- . ;
git -c core.quotePath=false ls-files -o --directory --no-empty-directory --exclude-standard | sed 's/[][*?\\\\ ]/\\\\&/g; s|^|/|' >.git/added &&
cat .git/added >>.git/info/exclude; rm -f .git/added`;

/** Describes a folder that `openWorkingCopy` made, and touches nothing in it. */
export function workingCopyAt(context: ProofContext, { project, plan }: Recipe, folder: string): WorkingCopy {
  const inside = context.sandbox.inside(folder);
  const cache = join(inside, CACHE);
  const ecosystems = ecosystemsOf(plan).map(({ env }) => env(cache, project.siblings));
  return {
    folder,
    cwd: `src/${project.name}`,
    readOnly: siblingPaths(project.siblings),
    env: Object.assign(siblingEnv(project.siblings, inside), ...ecosystems),
  };
}

/** A fresh folder with a clone of `revision` and its dependencies. If set-up fails there, the clone is still given. */
export async function openWorkingCopy(
  context: ProofContext,
  base: Base,
  revision: Revision,
  folder: string,
): Promise<WorkingCopy> {
  const copy = await layOut(context, base, revision, folder);
  const failure = await setUp(context, base, copy);
  if (failure) context.progress(`${base.project.name}: ${failure.command} failed: ${gist(failure.detail)}`);
  return copy;
}

/** No command has run in the result yet, so the harness may still use git in it. */
export async function layOut(
  context: ProofContext,
  recipe: Recipe,
  revision: Revision,
  folder: string,
): Promise<WorkingCopy> {
  const { project, products } = recipe;
  const copy = workingCopyAt(context, recipe, folder);
  const clone = join(folder, copy.cwd);
  await removeFolder(folder);
  await checkOut(revision, clone);
  await serveSiblings(project.siblings, folder, context.sandbox.inside(folder));
  await copyWarmCache(context, project, folder);

  appendFileSync(join(clone, ".git/config"), CLONE_CONFIG);
  mkdirSync(join(clone, ".git/info"), { recursive: true });
  const own = products.map((path) => `/${path.replace(/[[\]*?\\ ]/g, "\\$&")}`);
  writeFileSync(join(clone, ".git/info/exclude"), `${[...NEVER_SOURCE, ...own].join("\n")}\n`);

  // Where the repository tracks no lockfile, a change is built against the versions that its base was.
  const lockfiles = recall<Record<string, string>>(lockfilesOf(context, project))?.value ?? {};
  for (const [path, text] of Object.entries(lockfiles))
    if (lookAt(clone, dirname(path)) === "folder" && lookAt(clone, path) === "missing")
      writeFileSync(join(clone, path), text);
  return copy;
}

export const lockfilesOf = (context: ProofContext, project: Project): string =>
  join(memoryOf(context, project), "lockfiles.json");

/** Runs in every clone, from the warm downloads: install scripts build the source too, and that must be this commit's. */
export async function setUp(context: ProofContext, { plan }: Recipe, copy: WorkingCopy): Promise<SetupFailure | null> {
  if (plan.setup.length === 0) return null;
  let failure: SetupFailure | null = null;
  for (const command of plan.setup) {
    const ran = await runIn(context, copy, command, { network: { registries: true, github: true } });
    if (ran.exit === 0) continue;
    failure = { command, detail: failureOf(context, ran), refusedHosts: ran.refusedHosts };
    break;
  }
  await runIn(context, copy, TIDY, { network: { registries: false } });
  return failure;
}

/** Lends the repository's one scratch folder, so that a kill leaves at most one behind. */
export function withScratch<T>(
  context: ProofContext,
  project: Project,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = join(buildsOf(context, project), "run");
  return context.inTurn(folder, () => work(folder).finally(() => removeFolder(folder)));
}
