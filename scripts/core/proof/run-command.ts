import type { Command, Ran } from "../../lib/sandbox/sandbox.ts";
import { sandboxFor, type WorkingCopy } from "../jobs/working-copy.ts";
import type { ProofContext } from "./context.ts";

/** Runs a shell command in the clone, with the registries but not GitHub unless told. */
export function runIn(
  context: ProofContext,
  copy: WorkingCopy,
  command: string,
  more: Partial<Command> = {},
): Promise<Ran> {
  return sandboxFor(context.sandbox, copy).run({
    ...copy,
    argv: ["sh", "-c", `exec 2>&1\n${withVenv(copy, command)}`],
    env: { ...copy.env, CI: "true", NO_COLOR: "1" },
    network: { registries: true },
    timeoutMs: context.checkTimeoutMs,
    ...more,
  });
}

/** Puts a Python package's own tools first, in whichever folder the command goes on to. */
const withVenv = (copy: WorkingCopy, command: string): string =>
  copy.env.PIP_CACHE_DIR ? `PATH=".venv/bin:$PWD/.venv/bin:$PATH"\n${command}` : command;
