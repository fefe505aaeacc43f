import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { Problem } from "../../../base/problem.ts";
import { tail } from "../../../base/text/text.ts";
import { MINUTE } from "../../../base/time/time.ts";
import { type Allowed, allowList, ownersHosts } from "./allow-list.ts";
import { BRIDGE_FILES, bridgeMounts, PROXY_ENVIRONMENT, START_BRIDGE } from "./bridge.ts";
import { bareEnvironment, certificates, homeEnvironment } from "./environment.ts";
import { layerArguments, tryLayers } from "./layers.ts";
import { KILL_THIS_FIRST, type MemoryLimit } from "./memory-limit.ts";
import { type Mirrors, readMirrors } from "./mirrors.ts";
import { mountArguments, RESOLVER_PATHS, SYSTEM_PATHS, SYSTEM_SECRETS, type View, viewOf } from "./mounts.ts";
import { EXEC_WATCHED, ownerMark } from "./orphans.ts";
import { proxyEnvironment } from "./owners-proxy.ts";
import { kill, killAndWait } from "./processes.ts";
import { type Gateway, openGateway } from "./proxy.ts";
import { realPath } from "./real-path.ts";
import type { Command, LiveNetwork, Network, Ran, Sandbox, SandboxSettings, Variables } from "./sandbox.ts";
import { findProgram, searchPath } from "./search-path.ts";
import { feed, supervise } from "./supervise.ts";
import { HOME, openScratch, temporaryFolder } from "./temporary.ts";
import { programPaths, toolchainPaths } from "./toolchains.ts";
import { entryAt, notStarted } from "./untrusted-folder.ts";

const WORK = "/sandbox/work";
const IN_MEMORY = ["/", "/dev"];

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "sandbox"],
  ...["--die-with-parent", "--new-session"],
  ...["--proc", "/proc", "--dev", "/dev"],
  // When root starts it, the kernel's settings would otherwise be writable by file ownership alone.
  ...["--ro-bind", "/proc/sys", "/proc/sys"],
];

const ETC = {
  "/etc/passwd": `sandbox:x:1000:1000:sandbox:${HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
  "/etc/group": "sandbox:x:1000:\nnogroup:x:65534:\n",
};
const OWN_HOSTS = { "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n" };

const HOW_TO_DO_WITHOUT = "To run with no isolation at all, write SANDBOX=none in config.env. See docs/security.md.";
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/** What is worked out once, on the first command. */
interface Plan {
  bwrap: string;
  view: View;
  env: Record<string, string>;
  mirrors: Mirrors;
  hosts: Allowed[];
  publicHosts: string[];
}

export function bubblewrap(settings: SandboxSettings, machine: Variables): Sandbox {
  const path = searchPath(settings, machine);
  const which = (program: string): string | null => findProgram(program, path);
  const hidden = [...settings.hidden, settings.ownerHome, ...SYSTEM_SECRETS];
  let plan: Plan | undefined;

  /** A path that stays hidden would take writes into memory, and a deploy would seem to work. */
  function writableView(paths: readonly string[]): View {
    const barred = ["/", ...hidden.map(realPath)];
    const lost = paths.find((path) => !realPath(path) || barred.includes(realPath(path)));
    if (!lost) return { ...viewOf(paths), writable: true };
    const why = realPath(lost) ? "is never shown in the sandbox" : "is missing";
    throw new Problem(
      "settings",
      `deploy_mounts names ${lost}, which ${why}.`,
      "Name the folder that the deploy writes.",
    );
  }

  function makePlan(): Plan {
    const bwrap = which("bwrap");
    if (!bwrap) throw missingBubblewrap();
    const mirrors = readMirrors(settings.ownerHome, settings.registries());
    const authorities = Object.values(certificates(settings, machine));
    const toolchains = toolchainPaths(path, settings, machine);
    const view = viewOf([...SYSTEM_PATHS, ...authorities, ...toolchains, ...settings.mounts]);
    const env = { ...homeEnvironment(HOME), ...bareEnvironment(settings, machine, path, mirrors) };
    const publicHosts = settings.tools.flatMap((tool) => tool.publicHosts ?? []);
    return { bwrap, view, env, mirrors, hosts: ownersHosts(settings.hosts), publicHosts };
  }

  async function run(command: Command): Promise<Ran> {
    plan ??= makePlan();
    const refused = notStarted(command);
    if (refused) return refused;
    const { open } = command.network;
    const extra = viewOf((command.mounts ?? []).flatMap((mount) => mountPaths(mount, settings)));
    const views = [plan.view, extra, viewOf(open ? RESOLVER_PATHS : []), writableView(command.writable ?? [])];
    const readOnly = (command.readOnly ?? []).filter((path) => entryAt(command.folder, path) !== "missing");
    const allowed = open ? [] : allowList(command.network, plan.mirrors, plan.hosts, plan.publicHosts);
    const scratch = command.scratch ?? openScratch(settings.scratch);
    await using _own = command.scratch ? null : scratch;
    const gateway = allowed.length > 0 ? await openGateway(allowed, settings.proxy) : null;
    try {
      if (gateway) command.onNetwork?.(liveNetwork(gateway, command.network, plan));
      const wayOut = open ? proxyEnvironment(settings.proxy) : gateway && PROXY_ENVIRONMENT;
      const env = { ...plan.env, ...wayOut, ...command.env };
      const options = [
        ...ISOLATION,
        ...scratch.mounts,
        ...(open ? [] : ["--unshare-net"]),
        ...mountArguments(views, hidden),
        ...(gateway ? bridgeMounts(gateway.folder) : []),
        ...["--bind", command.folder, WORK, "--chdir", join(WORK, command.cwd ?? ".")],
        ...layerArguments(command, WORK, scratch.folder),
        ...readOnly.flatMap((path) => ["--ro-bind", join(command.folder, path), join(WORK, path)]),
        ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
      ];
      const files = {
        ...ETC,
        ...(!open && OWN_HOSTS),
        ...placed(plan.mirrors.inHome, HOME),
        ...placed(plan.mirrors.aboveWork, "/sandbox"),
        ...(gateway && BRIDGE_FILES),
      };
      const script = `${KILL_THIS_FIRST}; ${gateway ? START_BRIDGE : ":"}; ${EXEC_WATCHED}${ownerMark(settings.scratch)}`;
      const memory = { bytes: settings.memoryBytes, folders: IN_MEMORY };
      const ran = await launch(plan.bwrap, options, files, script, command, memory);
      return { ...ran, refusedHosts: [...(gateway?.refusedHosts ?? [])] };
    } finally {
      gateway?.close();
    }
  }

  async function check(): Promise<void> {
    const missing = settings.mounts.find((mount) => !existsSync(mount));
    if (missing)
      throw new Problem(
        "sandbox",
        `SANDBOX_MOUNTS names ${missing}, which is missing`,
        "Put it there, or correct the path in config.env.",
      );
    const folder = temporaryFolder("check");
    try {
      const ran = await run({ argv: ["true"], folder, network: { registries: true }, timeoutMs: MINUTE });
      const restricted = existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
      if (ran.exit !== 0) throw brokenBubblewrap(ran.output.trim() || ran.ended, restricted);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  let layersWork: Promise<boolean> | undefined;
  const hasLayers = (): Promise<boolean> => (layersWork ??= tryLayers({ run, scratch: settings.scratch }));

  return { kind: "bwrap", scratch: settings.scratch, check, hasLayers, inside: (): string => WORK, which, run };
}

const placed = (files: Record<string, string>, folder: string): Record<string, string> =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [join(folder, path), text]));

const liveNetwork = (gateway: Gateway, network: Network, { mirrors, hosts, publicHosts }: Plan): LiveNetwork => ({
  allowGitHub: (github) => gateway.allow(allowList({ ...network, github }, mirrors, hosts, publicHosts)),
  takeRefused(): string[] {
    const refused = [...gateway.refusedHosts];
    gateway.refusedHosts.clear();
    return refused;
  },
});

const mountPaths = (mount: string, settings: SandboxSettings): string[] =>
  Bun.which(mount) ? programPaths(mount, settings) : [mount];

/** Options and files go through pipes, so no credential shows in `ps`, and no variable acts on bubblewrap itself. */
async function launch(
  bwrap: string,
  options: readonly string[],
  files: Readonly<Record<string, string>>,
  script: string,
  command: Command,
  memory: MemoryLimit,
): Promise<Omit<Ran, "refusedHosts">> {
  // Descriptor 3 is EXEC_WATCHED's.
  const [INFO, OPTIONS, FIRST_FILE] = [4, 5, 6];
  const fileOptions = Object.keys(files).flatMap((path, index) => ["--file", `${FIRST_FILE + index}`, path]);
  const all = [...options, ...fileOptions, ...(command.sealed ? ["--remount-ro", "/"] : []), "--info-fd", `${INFO}`];
  // It would end the value, and the rest would be read as options.
  if (all.some((option) => option.includes("\0"))) throw new TypeError("A path or a variable holds a NUL character");
  const inputs = [`${all.join("\0")}\0`, ...Object.values(files)];
  const child = spawn(bwrap, ["--args", `${OPTIONS}`, "/bin/sh", "-c", script, "sh", ...command.argv], {
    cwd: "/",
    env: {},
    stdio: Array(OPTIONS + inputs.length).fill("pipe"),
    detached: true,
  });
  for (const [index, input] of inputs.entries()) feed(child.stdio[OPTIONS + index] as Writable, input);
  const info = text(child.stdio[INFO] as Readable).catch(() => "");
  return supervise(child, command, memory, async () => {
    if (child.pid) kill(-child.pid);
    // The kernel ends everything in a PID namespace before it lets the first process die.
    const first = /"child-pid": *(\d+)/.exec(await info)?.[1];
    if (first) await killAndWait([Number(first)]);
  });
}

export const missingBubblewrap = (): Problem =>
  new Problem(
    "sandbox",
    "bubblewrap is not installed",
    `Install it: \`sudo apt install bubblewrap\`. ${HOW_TO_DO_WITHOUT}`,
  );

export function brokenBubblewrap(output: string, appArmorRestricts: boolean): Problem {
  const remedy = appArmorRestricts
    ? "AppArmor keeps programs from making user namespaces here, as on Ubuntu 24.04: give bwrap a profile."
    : "It needs unprivileged user namespaces, which a container or a hardened kernel may forbid.";
  return new Problem(
    "sandbox",
    `bubblewrap cannot start a command: ${tail(output, 300)}`,
    `${remedy} ${HOW_TO_DO_WITHOUT}`,
  );
}
