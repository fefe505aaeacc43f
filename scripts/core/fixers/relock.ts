import { basename, dirname } from "node:path";
import { quote } from "shell-quote";
import { type Revision, readFileAt } from "../../lib/git/revision.ts";
import { takeChange } from "../../lib/git/take-change.ts";
import { changedPaths } from "../proof/changed-paths.ts";
import type { Base, ProofContext } from "../proof/context.ts";
import { runIn } from "../proof/run-command.ts";
import { layOut, withScratch } from "../proof/working-copy.ts";

const NPM = "https://registry.npmjs.org";

/** What brings each lockfile in line with its manifest, moving nothing else. */
const RELOCK: Record<string, string> = {
  "Cargo.lock": "cargo update --workspace",
  "package-lock.json": "npm install --package-lock-only --ignore-scripts",
  "npm-shrinkwrap.json": "npm install --package-lock-only --ignore-scripts",
  "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
  "yarn.lock": "yarn install --mode update-lockfile || yarn install --ignore-scripts",
  "bun.lock": "bun install --lockfile-only",
  "uv.lock": "uv lock",
  "poetry.lock": "poetry lock",
  "go.sum": "go mod tidy",
};

/** Node's tools write the address of the owner's mirror into the lockfile, where only a project's own belongs. */
const withoutMirror = (command: string, file: string): string =>
  `mirror=$(npm config get registry); mirror="\${mirror%/}/"; grep -qF "$mirror" ${file} && mirror=/
{ ${command}; } && { [ "$mirror" = / ] || sed -i "s|$mirror|${NPM}/|g" ${file}; }`;

const addressesIn = (text: string | null): string[] => text?.match(/https?:\/\/[^/\s"']+/g) ?? [];

const MANIFEST = /(^|\/)(Cargo\.toml|package\.json|pnpm-workspace\.yaml|pyproject\.toml|go\.mod)$/;

/**
 * The revision with these lockfiles generated again, as one commit on the base. Null if a tool could not do it, or if
 * no manifest has changed: the change was then made in the lockfile itself, and generating that would drop it.
 * Null too if the result names a server that neither the base nor the change as it was `before` did.
 */
export async function relock(
  context: ProofContext,
  base: Base,
  revision: Revision,
  lockfiles: readonly string[],
  before: Revision,
): Promise<Revision | null> {
  const changed = await changedPaths(base.project.revision, revision);
  if (!changed.some((path) => MANIFEST.test(path))) return null;
  return withScratch(context, base.project, async (folder) => {
    const copy = await layOut(context, base, revision, folder);
    for (const path of lockfiles) {
      const tool = RELOCK[basename(path)];
      if (!tool) return null;
      const command = /^(p?npm|yarn|bun) /.test(tool) ? withoutMirror(tool, basename(path)) : tool;
      const line = `cd ${quote([`./${dirname(path)}`])} && { ${command}; }`;
      if ((await runIn(context, copy, line, { network: { registries: true, github: true } })).exit !== 0) return null;
    }
    const keepOnly = `git add -- ${quote([...lockfiles])} && git checkout -q -- . && git clean -fdq`;
    await runIn(context, copy, keepOnly, { network: { registries: false } });
    const taken = await takeChange(context.sandbox, copy, base.project.revision, revision.gitDir);
    if (!taken.taken) return null;
    for (const path of lockfiles) {
      const [made, ...sides] = await Promise.all([taken.revision, revision, before].map((at) => readFileAt(at, path)));
      const known = new Set([NPM, ...sides.flatMap(addressesIn)]);
      if (addressesIn(made ?? null).some((address) => !known.has(address))) return null;
    }
    return taken.revision;
  });
}
