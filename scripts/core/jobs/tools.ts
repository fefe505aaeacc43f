import { join } from "node:path";
import { readTool, type ToolName } from "../../base/settings/tool-names.ts";
import type { InTurn } from "../../base/state/turns.ts";
import { hashOf } from "../../base/text/json.ts";
import type { Clock } from "../../base/time/time.ts";
import { GET_MICROMAMBA, installFromConda } from "./conda-forge.ts";
import { hasAptPackage, ownTool } from "./machine-tools.ts";
import { installFromNpm } from "./npm-tools.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { addTool, type Installed, installedTools, markUsed, type Outcome, toolsFolder } from "./tool-cache.ts";
import { knownTool, namesForApt, usualName } from "./tool-table.ts";
import { ANY, fits, nearRanges, rangeOf } from "./tool-versions.ts";
import type { Tools } from "./working-copy.ts";

export { toolsFor } from "./tool-table.ts";

export interface ToolContext {
  sandbox: Sandbox;
  clock: Clock;
  inTurn: InTurn;
  cacheDir: string;
  progress: (text: string) => void;
}

/** One tool as jobs get it: the machine's own, or one from the cache. */
interface Given {
  path: string[];
  version(): Promise<string | null>;
  installed?: Installed;
  /** It stands in for a `-dev` package. */
  library?: boolean;
}

/** The tools that a job has so far, by name. It can have one version of each. */
type Chosen = Map<string, Given>;

/** Whether the machine has this tool in a version that fits, so that nothing has to be installed. */
export async function machineHas(context: Pick<ToolContext, "sandbox" | "clock">, tool: string): Promise<boolean> {
  const read = readTool(tool);
  if (!read) return false;
  if (read.apt) return hasAptPackage(context.sandbox, read.name);
  const name = usualName(read.name);
  const range = rangeOf(name, read.version, context.clock.now());
  const own = await ownTool(context.sandbox, name, range ?? ANY);
  // `nightly` and `beta` are no ranges, but rustc says them.
  return range ? Boolean(own) : Boolean((await own?.version())?.endsWith(`-${read.version}`));
}

/** Each tool is `name`, `name=version` or `apt:name`. One that cannot be had is listed as missing, and costs no other. */
export async function provideTools(context: ToolContext, wanted: readonly string[]): Promise<Tools> {
  const chosen: Chosen = new Map();
  const missing: Tools["missing"] = [];
  // What names a version decides it, and what comes from npm needs its Node first.
  const rank = (read: ToolName | null): number => (read && knownTool(read.name).npm ? 2 : 0) + (read?.version ? 0 : 1);
  const asked = [...new Set(wanted)].map((tool) => ({ tool, read: readTool(tool) }));
  for (const { tool, read } of asked.sort((a, b) => rank(a.read) - rank(b.read))) {
    const provide = read?.apt ? provideApt : provideNamed;
    const lack = read ? await provide(context, chosen, read) : { reason: "it is not a tool's name and version" };
    if (lack) missing.push({ tool, ...lack });
  }
  const tools = together(chosen);
  return { ...tools, env: { ...tools.env, ...(await quietNode(context, chosen)) }, missing };
}

/** Told of the sandbox's proxy, these versions print a warning at every start, which fails tests that read stderr. */
async function quietNode({ sandbox }: ToolContext, chosen: Chosen): Promise<Tools["env"]> {
  const node = chosen.get("nodejs") ?? (await ownTool(sandbox, "nodejs", ANY));
  const warns = fits((await node?.version()) ?? "", ">=22.21 <25");
  return warns ? { NODE_OPTIONS: "--disable-warning=UNDICI-EHPA" } : {};
}

type Lack = { reason: string; instead?: string } | null;

async function provideApt(context: ToolContext, chosen: Chosen, { name }: ToolName): Promise<Lack> {
  if (await hasAptPackage(context.sandbox, name)) return null;
  const reasons: string[] = [];
  for (const other of namesForApt(name)) {
    if (/^(lib|zlib).*-dev$/.test(name)) {
      // The machine may well have `openssl` without its headers.
      const given = await cachedTool(context, chosen, other, ANY);
      if ("reason" in given) reasons.push(given.reason);
      else chosen.set(name, { ...given, path: [], library: true });
      if (chosen.has(name)) return null;
      continue;
    }
    const lack = await provideNamed(context, chosen, { name: other, version: "", apt: false });
    if (!lack) return null;
    reasons.push(lack.reason);
  }
  const reason =
    reasons.find((each) => !each.startsWith("conda-forge has no")) ?? "conda-forge has nothing in its place";
  return { reason: `it is not installed (\`sudo apt install ${name}\`), and ${reason}` };
}

async function provideNamed(context: ToolContext, chosen: Chosen, read: ToolName): Promise<Lack> {
  const name = usualName(read.name);
  const range = rangeOf(name, read.version, context.clock.now());
  const ranges = range ? [range, ...nearRanges(name, range)] : [];
  const lacking = async (reason: string): Promise<Lack> => {
    const given = chosen.get(name);
    const version = await given?.version();
    return version ? { reason, instead: `${name} ${version}` } : { reason };
  };

  const earlier = chosen.get(name);
  if (earlier) {
    const version = range === ANY ? "" : ((await earlier.version()) ?? "");
    return ranges.some((each) => fits(version, each)) ? null : lacking("a job has one version of each tool");
  }
  if (!range && (await machineHas(context, `${name}=${read.version}`))) return null;

  let reason = range ? "" : `only releases are installed, and "${read.version}" is none`;
  const sameMajor = range?.match(/^[=v]*\d+(?=\.)/) ?? [];
  for (const each of new Set([...ranges, ...sameMajor, ANY])) {
    const given = (await ownTool(context.sandbox, name, each)) ?? (await cachedTool(context, chosen, name, each));
    if ("reason" in given) reason ||= given.reason;
    else {
      chosen.set(name, given);
      return ranges.includes(each) ? null : lacking(reason);
    }
  }
  return lacking(reason);
}

/** How a tool would be installed here, or why it cannot be. */
async function installerOf(
  context: ToolContext,
  chosen: Chosen,
  wanted: { name: string; range: string },
): Promise<{ madeFor: string } & ({ install(files: string): Promise<Outcome> } | { reason: string })> {
  const { sandbox } = context;
  const { npm, before } = knownTool(wanted.name);
  if (!npm) {
    // Those lines are written into it as it is installed, so one that lacks them will not do.
    const madeFor = before ? hashOf(before) : "";
    const micromamba = sandbox.which("micromamba");
    if (!micromamba)
      return { madeFor, reason: `micromamba, which would fetch it, is not installed. ${GET_MICROMAMBA}` };
    return { madeFor, install: (files) => installFromConda(context, micromamba, wanted, files) };
  }
  const lack = await provideNamed(context, chosen, { name: "nodejs", version: "", apt: false });
  if (lack) return { madeFor: "", reason: `it needs Node, and ${lack.reason}` };
  // npm picks the newest version of a range that runs on this Node.
  const madeFor = `nodejs ${Number.parseInt((await chosen.get("nodejs")?.version()) ?? "", 10)}`;
  const node = { ...together(chosen), missing: [] };
  return { madeFor, install: (files) => installFromNpm(sandbox, node, wanted, files) };
}

async function cachedTool(
  context: ToolContext,
  chosen: Chosen,
  name: string,
  asked: string,
): Promise<Given | { reason: string }> {
  const { cacheDir, clock } = context;
  // Yarn 1 hands over to the version that a repository holds, and later ones refuse Yarn 1's lockfile.
  const range = name === "yarn" && asked === ANY ? "1.x" : asked;
  const installer = await installerOf(context, chosen, { name, range });
  const { madeFor } = installer;
  const find = (): Installed | undefined =>
    installedTools(cacheDir)
      .filter((tool) => tool.name === name && tool.madeFor === madeFor && fits(tool.version, range))
      .sort((a, b) => b.version.localeCompare(a.version, "en", { numeric: true }))[0];
  const add = async (): Promise<Installed | { reason: string }> => {
    if ("reason" in installer) return installer;
    return addTool(cacheDir, clock.now(), { name, madeFor, attempt: `${name} ${range} ${madeFor}` }, (files) => {
      context.progress(`installing ${range === ANY ? name : `${name} ${range}`}`);
      return installer.install(files);
    });
  };
  const installed = find() ?? (await context.inTurn(toolsFolder(cacheDir), async () => find() ?? add()));
  if ("reason" in installed) return installed;
  markUsed(installed, clock.now());
  const path = [join(installed.files, knownTool(name).npm ? "node_modules/.bin" : "bin")];
  return { path, version: async () => installed.version, installed };
}

/** Where compilers and linkers look. The path of a library is written into what is built, since LD_LIBRARY_PATH would hide the system's own. */
const LIBRARY_PLACES = {
  CPATH: "include",
  LIBRARY_PATH: "lib",
  LD_RUN_PATH: "lib",
  PKG_CONFIG_PATH: "lib/pkgconfig",
  CMAKE_PREFIX_PATH: ".",
};

function together(chosen: Chosen): Omit<Tools, "missing"> {
  const all = [...chosen.values()];
  const installed = all.flatMap((given) => given.installed ?? []);
  const fromConda = installed.filter(({ name }) => !knownTool(name).npm);
  const libraries = all.flatMap((given) => (given.library && given.installed) || []);
  const searchPaths = Object.entries(libraries.length > 0 ? LIBRARY_PLACES : {}).map(([variable, place]) => [
    variable,
    libraries.map(({ files }) => join(files, "env", place)).join(":"),
  ]);
  return {
    mounts: installed.map(({ files }) => files),
    // The latest first, so that an `npm` that was asked for comes before the one that Node brings.
    path: [...all.reverse().flatMap(({ path }) => path), ...fromConda.map(({ files }) => join(files, "more"))],
    env: Object.assign(
      Object.fromEntries(searchPaths),
      ...fromConda.map(({ name, files }) => knownTool(name).env?.(join(files, "env"))),
    ),
  };
}
