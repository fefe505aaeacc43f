import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { removeFolder } from "../../base/files/folders.ts";
import { formatBytes } from "../../base/text/bytes.ts";
import { readJson } from "../../base/text/json.ts";
import { MINUTE } from "../../base/time/time.ts";
import { lastOutput } from "./sandbox/output.ts";
import type { Ran, Sandbox } from "./sandbox/sandbox.ts";
import { entryAt, readWithin } from "./sandbox/untrusted-folder.ts";
import { shellWord } from "./shell.ts";
import { type Outcome, toolsFolder } from "./tool-cache.ts";
import { knownTool } from "./tool-table.ts";
import { ANY, condaRange } from "./tool-versions.ts";

export const NO_MICROMAMBA =
  "micromamba is not installed, so a check that needs a tool or a database that this machine lacks is left out.";
export const GET_MICROMAMBA =
  'Install it, with no need for root: `"$SHELL" <(curl -L https://micro.mamba.pm/install.sh)`.';

export const INSTALL_MS = 30 * MINUTE;
const MAX_DOWNLOAD_BYTES = 2 ** 30;

const Settings = z.object({
  channels: z.array(z.string()).default([]),
  channel_alias: z.string().default("https://conda.anaconda.org"),
  custom_channels: z.record(z.string(), z.string()).default({}),
  mirrored_channels: z.record(z.string(), z.array(z.string())).default({}),
});
const Solution = z.object({
  actions: z.object({
    LINK: z.array(
      z.object({ name: z.string(), version: z.string(), url: z.string(), sha256: z.string(), size: z.number() }),
    ),
  }),
});
const Complaints = z.object({ log_history: z.array(z.object({ level: z.string(), message: z.string() })) });
const Contents = z.object({ name: z.string(), files: z.array(z.string()) });

/** conda-forge's address in the owner's settings of micromamba, without a login or a token. Null if they cannot be read. */
export async function channelAddress(micromamba: string, env = process.env): Promise<URL | null> {
  const child = Bun.spawn([micromamba, "config", "list", "--json"], {
    env,
    cwd: "/",
    stderr: "ignore",
    timeout: MINUTE,
  });
  const settings = readJson(Settings, await child.stdout.text());
  if (!settings) return null;
  const base = settings.custom_channels["conda-forge"] ?? settings.channel_alias;
  const url = URL.parse(
    settings.channels.find((channel) => /^https?:.*conda-forge/.test(channel)) ??
      settings.mirrored_channels["conda-forge"]?.[0] ??
      `${base.replace(/\/$/, "")}/conda-forge`,
  );
  if (!url || !/^https?:$/.test(url.protocol)) return null;
  return new URL(url.origin + url.pathname.replace(/^\/t\/[^/]+/, ""));
}

/** Why an installer failed. */
export function installFailure({ ended, output, refusedHosts }: Ran): string {
  if (ended === "timeout") return `it was not installed after ${INSTALL_MS / MINUTE} minutes`;
  return refusedHosts.length > 0 ? `the sandbox refused ${refusedHosts.join(", ")}` : lastOutput(output);
}

/**
 * Installs a tool with all that it depends on into `files/env`. Anyone can publish on conda-forge, and a package may
 * run a script, so the index is only written while solving, and the installation can write nothing but its own folder.
 */
export async function installFromConda(
  { sandbox, cacheDir }: { sandbox: Sandbox; cacheDir: string },
  micromamba: string,
  { name, range }: { name: string; range: string },
  files: string,
): Promise<Outcome> {
  const channel = await channelAddress(micromamba);
  if (!channel) return { reason: "`micromamba config list` gives no http or https address for conda-forge" };
  const { packages = [name], brings = [] } = knownTool(name);
  const [prefix, downloads, index] = [
    join(files, "env"),
    join(files, "downloads"),
    join(toolsFolder(cacheDir), "index"),
  ];
  const create = async (root: string, writable: string, args: string[]): Promise<[Ran, string]> => {
    mkdirSync(root, { recursive: true });
    let printed = "";
    const ran = await sandbox.run({
      argv: [micromamba, "create", "--no-rc", "--yes", "--root-prefix", root, "--prefix", prefix, ...args],
      folder: files,
      mounts: [micromamba],
      writable: [writable],
      env: { CONDA_PKGS_DIRS: root },
      network: { registries: true, hosts: [channel.host] },
      timeoutMs: INSTALL_MS,
      onLine: (line) => {
        if (writable === index) printed += line;
      },
    });
    return [ran, printed];
  };

  const specs = packages.map((each) => (range === ANY ? each : `${each} ${condaRange(range)}`));
  const solve = ["--dry-run", "--json", "--repodata-ttl", "86400", "--override-channels", "--channel", channel.href];
  const [solved, answer] = await create(index, index, [...solve, ...specs, ...brings]);
  const all = readJson(Solution, answer)?.actions.LINK;
  const version = all?.find((each) => each.name === packages[0])?.version;
  if (!all || !version) return { reason: unsolved(solved, answer, range === ANY ? name : `${name} ${range}`) };
  const bytes = all.reduce((sum, { size }) => sum + size, 0);
  if (bytes > MAX_DOWNLOAD_BYTES)
    return { reason: `its download of ${formatBytes(bytes)} is over the limit of ${formatBytes(MAX_DOWNLOAD_BYTES)}` };

  writeFileSync(
    join(files, "list.txt"),
    ["@EXPLICIT", ...all.map(({ url, sha256 }) => `${url}#${sha256}`), ""].join("\n"),
  );
  const [installed] = await create(downloads, files, ["--quiet", "--file", "list.txt"]);
  if (installed.exit !== 0) return { reason: `micromamba failed: ${installFailure(installed)}` };
  await removeFolder(downloads);
  const isOwn = (each: string): boolean => `${each}-`.startsWith(`${name}-`) || [...packages, ...brings].includes(each);
  await linkPrograms(sandbox, files, isOwn);
  return { version };
}

function unsolved(ran: Ran, answer: string, wanted: string): string {
  const said = (readJson(Complaints, answer)?.log_history ?? []).map(({ message }) => message);
  const unsolvable = said.find((message) => message.startsWith("Could not solve"));
  const unreachable = said.find((message) => /download error|unable to retrieve|failed to download/i.test(message));
  if (unreachable || !unsolvable)
    return `micromamba failed: ${installFailure({ ...ran, output: unreachable ?? said.at(-1) ?? ran.output })}`;
  return /does not exist/.test(unsolvable) && !/requires/.test(unsolvable)
    ? `conda-forge has no ${wanted} for this machine`
    : `conda-forge's ${wanted} cannot be installed on this machine: ${lastOutput(unsolvable)}`;
}

/**
 * Links the tool's own programs into `bin`, and into `more` those of its dependencies that the machine lacks.
 * Otherwise the Python that `tox` is written in would hide the one that the repository asked for.
 */
async function linkPrograms(sandbox: Sandbox, files: string, isOwn: (name: string) => boolean): Promise<void> {
  for (const folder of ["bin", "more"]) {
    await removeFolder(join(files, folder));
    mkdirSync(join(files, folder));
  }
  const records = entryAt(files, "env/conda-meta") === "folder" ? readdirSync(join(files, "env/conda-meta")) : [];
  // Debian has no `python`, but a job that calls it means the machine's.
  const isTaken = (program: string): boolean => /^(python|pip3?)$/.test(program) || sandbox.which(program) !== null;
  const linked = new Set<string>();
  for (const record of records) {
    const contents = readJson(Contents, readWithin(files, `env/conda-meta/${record}`) ?? "");
    for (const path of contents?.files.filter((each) => /^bin\/\w[^/]*$/.test(each)) ?? []) {
      const own = isOwn(contents?.name ?? "");
      if (linked.has(path) || !existsSync(join(files, "env", path)) || (!own && isTaken(basename(path)))) continue;
      linked.add(path);
      const link = join(files, own ? "bin" : "more", basename(path));
      const { before } = knownTool(basename(path));
      const start = `exec ${shellWord(join(files, "env", path))} "$@"`;
      if (before) writeFileSync(link, `#!/bin/sh\n${before}\n${start}\n`, { mode: 0o755 });
      else symlinkSync(join("../env", path), link);
    }
  }
}
