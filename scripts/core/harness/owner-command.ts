import { homedir } from "node:os";
import { dirname } from "node:path";
import { isVendorKey } from "../../base/settings/agent-keys.ts";
import type { Settings } from "../../base/settings/settings.ts";
import { keysOf } from "../../base/settings/settings.ts";
import { oneLine } from "../../base/text/text.ts";
import { formatDuration } from "../../base/time/time.ts";
import { kill } from "../jobs/sandbox/processes.ts";

/** `fault` goes after the command's name. */
export type Said = { stdout: string } | { fault: string };

const MAX_BYTES = 2 ** 24;

/** Runs a program outside the sandbox, and leaves nothing of its process group behind. */
export async function runBriefly(
  argv: string[],
  { cwd, env, timeoutMs }: { cwd: string; env: Record<string, string>; timeoutMs: number },
): Promise<Said> {
  const began = performance.now();
  const limits = { timeout: timeoutMs, killSignal: "SIGKILL", maxBuffer: MAX_BYTES } as const;
  const child = Bun.spawn(argv, { cwd, env, stdin: "ignore", stderr: "pipe", detached: true, ...limits });
  const exit = await child.exited;
  kill(-child.pid);
  if (child.signalCode && performance.now() - began >= timeoutMs - 5)
    return { fault: `did not finish within ${formatDuration(timeoutMs)}` };
  // Something that it started in a session of its own may still hold the pipes.
  const late = new Promise<[string, string]>((resolve) => setTimeout(resolve, 2000, ["", ""]).unref());
  const output = Promise.all([child.stdout.text(), child.stderr.text()]);
  const [stdout, stderr] = await Promise.race([output, late]);
  if (stdout.length + stderr.length >= MAX_BYTES) return { fault: "printed without end" };
  return exit === 0 ? { stdout } : { fault: `exited with ${exit}${stderr.trim() ? `: ${oneLine(stderr)}` : ""}` };
}

export const ownersPath = (settings: Settings): string =>
  [settings.PATH, process.env.PATH, `${homedir()}/.local/bin:/usr/local/bin`].filter(Boolean).join(":");

/** Runs a shell command from the owner's own settings. It needs their logins, so it runs as them. */
export function runOwnerCommand(settings: Settings, command: string, timeoutMs: number): Promise<Said> {
  const keys = keysOf(settings, (key) => !isVendorKey(key));
  const env = { HOME: homedir(), ...keys, PATH: ownersPath(settings) };
  return runBriefly(["/bin/sh", "-c", command], { cwd: dirname(settings.config.file), env, timeoutMs });
}
