import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../problem.ts";
import { tail } from "../text/text.ts";
import { MINUTE } from "../time/time.ts";

export interface Identity {
  name: string;
  email: string;
}

/** Where to fetch from or push to. A token travels in `config`, never in the URL. */
export interface Remote {
  url: string;
  config: Readonly<Record<string, string>>;
  /** For when its token was refused. True, after a wait, if the token is so new that another try may work. */
  waitIfNew?: () => Promise<boolean>;
}

export interface GitOptions {
  /** Passed through the environment, so that it shows in no argument list and no file. */
  config?: Readonly<Record<string, string>>;
  env?: Readonly<Record<string, string>>;
  input?: string | Uint8Array;
  /** git is stopped once it has printed this much, and that counts as success. Without it, too much is a Problem. */
  enoughBytes?: number;
}

const MAX_OUTPUT_MB = 128;

const BASE_CONFIG = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.quotePath": "false",
  "gc.autoDetach": "false",
  "maintenance.autoDetach": "false",
};

/** An environment in which git ignores the machine's and the owner's settings. */
export function gitEnv(config: Readonly<Record<string, string>> = {}): Record<string, string> {
  const entries = Object.entries({ ...BASE_CONFIG, ...config });
  return {
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_LITERAL_PATHSPECS: "1",
    // The defaults of git 2, which git 3 changes.
    GIT_DEFAULT_REF_FORMAT: "files",
    GIT_DEFAULT_HASH: "sha1",
    LC_ALL: "C",
    GIT_CONFIG_COUNT: String(entries.length),
    ...Object.fromEntries(
      entries.flatMap(([key, value], at) => [
        [`GIT_CONFIG_KEY_${at}`, key],
        [`GIT_CONFIG_VALUE_${at}`, value],
      ]),
    ),
  };
}

export const identityConfig = ({ name, email }: Identity): Record<string, string> => ({
  "user.name": name,
  "user.email": email,
});

/** Runs git outside the sandbox, so `dir` must never be a repository that an agent could write. */
export async function tryGit(
  dir: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<{ exit: number; stdout: string; stderr: string }> {
  const { enoughBytes: maxBuffer = MAX_OUTPUT_MB * 2 ** 20 } = options;
  const child = Bun.spawn(["git", "-C", dir, ...args], {
    env: { PATH: process.env.PATH ?? "/usr/bin:/bin", ...gitEnv(options.config), ...options.env },
    stdin: options.input === undefined ? "ignore" : new Blob([options.input]),
    stderr: "pipe",
    timeout: 20 * MINUTE,
    maxBuffer,
  });
  // Bun reads the pipes meanwhile. Asked for any sooner, each would get a buffer of 256 KB.
  const exit = await child.exited;
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text()]);
  if (exit === 0 || Buffer.byteLength(stdout) < maxBuffer) return { exit, stdout, stderr };
  if (options.enoughBytes) return { exit: 0, stdout, stderr };
  throw new Problem(
    "git",
    `git ${args[0]} printed over ${MAX_OUTPUT_MB} MB in ${dir}, which is more than heartbeat reads.`,
  );
}

/** Throws if git gave no answer because an object is damaged, which must not pass for one that is absent. */
export function blameDamage(dir: string, stderr: string): void {
  if (/^(error|fatal): (inflate|unable to (read|unpack)|.* is (corrupt|empty)$)/m.test(stderr))
    throw new Problem("git", `${dir} is damaged: ${tail(stderr.trim(), 300)}`);
}

// What curl and git say of a line that is down, or that drops in the middle. A 4xx is the server's own answer.
const UNREACHABLE = /(unable to access 'http|RPC failed)(?!.*returned error: 4(?!29))|expected flush after/;
const TOKEN_REFUSED = /Authentication failed|could not read Username/;

/** Throws if a fetch failed through no fault of the repository's, so that no task is blamed for it. */
export function blameTheForge(stderr: string): void {
  const said = tail(stderr.trim(), 300);
  if (UNREACHABLE.test(stderr)) throw new Problem("forge-outage", `git could not reach the forge: ${said}`);
  if (TOKEN_REFUSED.test(stderr)) throw new Problem("forge-login", `The forge refused git's token: ${said}`);
}

export const gitFailure = (dir: string, command: string | undefined, stderr: string): Problem =>
  new Problem("git", `git ${command} failed in ${dir}: ${tail(stderr.trim(), 600)}`);

/** git's output without its last newline. A failure is the Problem `git`. */
export async function git(dir: string, args: readonly string[], options?: GitOptions): Promise<string> {
  const { exit, stdout, stderr } = await tryGit(dir, args, options);
  if (exit !== 0) throw gitFailure(dir, args[0], stderr);
  return stdout.replace(/\n$/, "");
}

/** The commit that a name stands for, or null. */
export async function resolveCommit(dir: string, name: string): Promise<string | null> {
  const args = ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`];
  const { exit, stdout, stderr } = await tryGit(dir, args);
  if (exit !== 0) blameDamage(dir, stderr);
  return exit === 0 ? stdout.trim() : null;
}

/** A commit that the repository does not have is nobody's ancestor. A history that cannot be read gives no answer. */
export async function isAncestor(dir: string, ancestor: string, commit: string): Promise<boolean> {
  const { exit, stderr } = await tryGit(dir, ["merge-base", "--is-ancestor", ancestor, commit]);
  if (exit === 0) return true;
  // A commit that cannot be read on the way may give the same status as a no.
  if (exit === 1 ? !/^error:/m.test(stderr) : /^fatal: Not a valid (commit|object) name/.test(stderr)) return false;
  throw gitFailure(dir, "merge-base", stderr);
}

export const pathsBetween = async (dir: string, from: string, to: string): Promise<string[]> =>
  (await git(dir, ["diff-tree", "-r", "-z", "--name-only", from, to])).split("\0").filter(Boolean);

/** What `git init` found out about each disk, which is all that it needs a process for. */
const configs = new Map<string, string>();

/** Makes a repository in `folder`: a bare one, or one with a working tree on `branch`. */
export async function initRepository(folder: string, branch?: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const [gitDir, key] = [branch ? join(folder, ".git") : folder, `${statSync(folder).dev} ${!branch}`];
  const config = configs.get(key);
  if (!config || existsSync(join(gitDir, "HEAD"))) {
    const isNew = !existsSync(join(gitDir, "config"));
    await git(folder, ["init", "-q", "--template=", ...(branch ? ["-b", branch] : ["--bare"])]);
    if (isNew) configs.set(key, readFileSync(join(gitDir, "config"), "utf8"));
    return;
  }
  for (const path of ["objects/info", "objects/pack"]) mkdirSync(join(gitDir, path), { recursive: true });
  writeFileSync(join(gitDir, "config"), config);
  writeFileSync(join(gitDir, "HEAD"), `ref: refs/heads/${branch ?? "master"}\n`);
  // Last, since a mirror is taken to be whole once it has these.
  for (const path of ["refs/heads", "refs/tags"]) mkdirSync(join(gitDir, path), { recursive: true });
}

export const initBare = (gitDir: string): Promise<void> => initRepository(gitDir);
