// Dependencies are unpacked once, where none of the repository's code has run, and shown to every clone that pins the
// same ones. Install scripts still run in each clone, so what they build is that commit's.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import { copyFolder, flushDisk, removeFolder } from "../../base/files/folders.ts";
import { listEntries, type Revision } from "../../base/git/revision.ts";
import { openTree } from "../../base/git/tree.ts";
import type { SharedInstall } from "../ecosystems/ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { isLayered } from "../jobs/sandbox/layers.ts";
import type { Layer } from "../jobs/sandbox/sandbox.ts";
import { entryAt, readWithin } from "../jobs/sandbox/untrusted-folder.ts";
import { inDir } from "../jobs/shell.ts";
import type { WorkingCopy } from "../jobs/working-copy.ts";
import { buildsOf } from "./base-cache.ts";
import type { Project, ProofContext } from "./context.ts";
import { resolvedAt } from "./resolved-versions.ts";
import { runIn } from "./run-command.ts";
import { warmSince } from "./warm-cache.ts";

/** A set-up command that nothing before it can have altered. */
export interface Candidate {
  /** What the caller knows it by. */
  id: string;
  script: string;
  /** Where the script's first command runs, from the top of the repository. Without it, the script says. */
  dir?: string;
  /** The names of the variables that the repository sets for it. */
  variables: readonly string[];
}

interface Install extends SharedInstall {
  id: string;
  dir: string;
  /** The script, with only the second half of the install left in it. */
  script: string;
  /** It holds the `folders`, at their paths in the clone. */
  store: string;
}

const storesOf = (context: ProofContext, project: Project): string => join(buildsOf(context, project), "installs");

const FIRST_COMMAND = /^(\s*(?:cd ([\w./@-]+) && )?)([^\n&|;]*[^\s&|;])(?= *(?:&&|\n|$))/;

async function installOf(
  context: ProofContext,
  project: Project,
  revision: Revision,
  { tools, cwd }: WorkingCopy,
  { id, script, variables, ...candidate }: Candidate,
): Promise<Install | null> {
  const [whole = "", before = "", named = ".", command = ""] = FIRST_COMMAND.exec(script) ?? [];
  const dir = posix.normalize(candidate.dir ?? named).replace(/\/$/, "");
  const tree = (await openTree(revision)).under(dir);
  for (const { sharedInstall, programs } of ECOSYSTEMS) {
    const install = await sharedInstall?.(command, tree, variables);
    // Only in bubblewrap is each clone at the same path.
    if (!install || (install.holdsPaths && context.sandbox.kind !== "bwrap")) continue;
    const inputs = (await listEntries(revision)).filter(({ path }) => install.inputs.test(path));
    // A link's own text says nothing of the file that it leads to.
    if (inputs.some(({ mode }) => mode === "120000")) return null;
    const machine = programs.flatMap((name) => context.sandbox.which(name) ?? []).map((path) => realpathSync(path));
    const versions = [tools?.path, machine.map((path) => [path, statSync(path).mtimeMs])];
    const facts = [cwd, dir, install.unpack, inputs, versions, context.sandbox.kind, context.settingsStamp];
    // An installer may copy again whatever is older than its own downloads.
    facts.push(String(install.unpinned ? resolvedAt(context, project) : warmSince(context, project)));
    const name = Bun.CryptoHasher.hash("sha256", JSON.stringify(facts), "hex").slice(0, 32);
    return {
      ...install,
      id,
      dir,
      folders: install.folders.map((folder) => posix.join(dir, folder)),
      // A failure is always the whole command's own, which for one thing forgives an optional package.
      script: `${before}{ ${install.finish} || { ${install.undo}; ${command}; }; }${script.slice(whole.length)}`,
      store: join(storesOf(context, project), name),
    };
  }
  return null;
}

/** The lockfile that unpacking wrote belongs with its files, in the store and in each clone. */
function copyLockfile({ dir, unpinned }: Install, from: string, to: string): void {
  const path = join(dir, unpinned?.lockfile ?? "");
  const text = unpinned ? readWithin(from, path) : null;
  if (text !== null && /file|missing/.test(entryAt(to, path))) writeFileSync(join(to, path), text);
}

const CHANGED_THE_CLONE = 99;

/** Fills an install's store from a fresh clone of the base. It stays empty if unpacking does more than unpack. */
async function fillStore(context: ProofContext, copy: WorkingCopy, install: Install): Promise<void> {
  const { dir, unpack, folders, store, unpinned } = install;
  const script = `(${inDir(dir, unpack)}) || exit 1
git diff --quiet || { git checkout -q -- .; exit ${CHANGED_THE_CLONE}; }`;
  const { exit } = await runIn(context, copy, script, { network: { registries: true, github: true } });
  const read = (path: string): string => readWithin(copy.folder, join(copy.cwd, dir, path)) ?? "";
  const isUnfit = exit === CHANGED_THE_CLONE || (exit === 0 && unpinned?.isWhole(read) === false);
  const fresh = `${store}.new`;
  await removeFolder(fresh);
  for (const folder of folders.filter((each) => entryAt(copy.folder, join(copy.cwd, each)) === "folder")) {
    mkdirSync(dirname(join(fresh, folder)), { recursive: true });
    renameSync(join(copy.folder, copy.cwd, folder), join(fresh, folder));
  }
  if (exit !== 0 || isUnfit) await removeFolder(fresh);
  if (isUnfit) mkdirSync(store, { recursive: true });
  if (!existsSync(fresh)) return;
  copyLockfile(install, join(copy.folder, copy.cwd), fresh);
  // Or a power cut could leave empty files, for every later proof to fail on.
  await flushDisk(fresh);
  renameSync(fresh, store);
}

const foldersIn = ({ store, folders }: Install): string[] =>
  folders.filter((folder) => entryAt(store, folder) === "folder");

/** Beside the clone. It has an entry for each store that the clone stands on. */
const MARKS = "installs";

/**
 * Checks may remove or move a whole folder of dependencies, so their layer covers the clone. An agent's program may edit
 * the clone from a sandbox of its own, so there the layers cover those folders alone.
 */
type Cover = "clone" | "folders";

function layersOf({ cwd }: WorkingCopy, installs: readonly Install[], cover: Cover): Layer[] {
  if (cover === "clone") return installs.length > 0 ? [{ at: cwd, shared: installs.map(({ store }) => store) }] : [];
  const stores = new Map(installs.flatMap((install) => foldersIn(install).map((folder) => [folder, install.store])));
  return [...stores].map(([folder, store]) => ({ at: join(cwd, folder), shared: [join(store, folder)] }));
}

/** Gives a clone, in which nothing has run yet, the dependencies that its base has unpacked, where they are its own too. */
export async function withInstalls<C extends WorkingCopy>(
  context: ProofContext,
  { project, revision, cover }: { project: Project; revision: Revision; cover: Cover },
  copy: C,
  candidates: readonly Candidate[],
): Promise<C> {
  const layered: Install[] = [];
  const scripts = new Map<string, string>();
  const taken = new Set<string>();
  for (const candidate of candidates) {
    const install = await installOf(context, project, revision, copy, candidate);
    if (!install || install.folders.some((folder) => taken.has(folder))) continue;
    const { store } = install;
    await context.inTurn(store, async () => {
      if (!existsSync(store) && revision.sha === project.revision.sha) await fillStore(context, copy, install);
    });
    const folders = foldersIn(install);
    const fits = folders.every((folder) => entryAt(copy.folder, join(copy.cwd, dirname(folder))) === "folder");
    if (existsSync(store)) utimesSync(store, new Date(), new Date());
    if (folders.length === 0 || !fits) continue;
    const clone = join(copy.folder, copy.cwd);
    if (await isLayered(context.sandbox, store)) {
      for (const folder of folders) mkdirSync(join(clone, folder), { recursive: true });
      mkdirSync(join(copy.folder, MARKS, posix.basename(store)), { recursive: true });
      layered.push(install);
    } else for (const folder of folders) await copyFolder(join(store, folder), join(clone, folder));
    copyLockfile(install, store, clone);
    for (const folder of folders) taken.add(folder);
    scripts.set(install.id, install.script);
  }
  return withLayers(copy, layersOf(copy, layered, cover), scripts);
}

/** The layers that `withInstalls` gave this folder, whatever has been edited in it since. */
export async function withEarlierInstalls(
  context: ProofContext,
  project: Project,
  copy: WorkingCopy,
  candidates: readonly Candidate[],
): Promise<WorkingCopy> {
  if (entryAt(copy.folder, MARKS) !== "folder") return copy;
  const installs = await Array.fromAsync(candidates, (each) =>
    installOf(context, project, project.revision, copy, each),
  );
  // A command can add marks, which gets it no more than another of this repository's stores.
  const stores = readdirSync(join(copy.folder, MARKS)).map((name) => join(storesOf(context, project), name));
  const given = installs.flatMap((install) => (install ? stores.map((store) => ({ ...install, store })) : []));
  return withLayers(copy, layersOf(copy, given, "folders"), new Map());
}

const withLayers = <C extends WorkingCopy>(copy: C, layers: Layer[], scripts: Map<string, string>): C => ({
  ...copy,
  layers: [...(copy.layers ?? []), ...layers],
  ...(scripts.size > 0 && { shortened: scripts }),
});
