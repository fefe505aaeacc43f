#!/usr/bin/env bun
import { FORMAT } from "./base/state/format.ts";
import "./install-features.ts";
import { basename } from "node:path";
import { messageOf, PROBLEMS, Problem, remedyOf } from "./base/problem.ts";
import { withoutInvisible } from "./base/text/text.ts";
import { LINKS } from "./links.ts";

/** The arguments, after the command that the name of the link stands for. */
function words(): string[] {
  const [command, given] = [LINKS.get(basename(process.argv0)), process.argv.slice(2)];
  return command ? [command, ...given] : given;
}

/** Cron's `tick /path/to/config.env` needs no parser, which would be a tenth of its cost. */
async function run(typed: string[]): Promise<void> {
  const [command, ...rest] = typed;
  const [config, ...more] = rest[0] === "--config" ? rest.slice(1) : rest;
  if (command === "tick" && config?.startsWith("/") && more.length === 0)
    return (await import("./commands/tick.ts")).runTick({ config });
  return (await import("./commands/cli.ts")).cli(typed);
}

function fail(error: unknown): never {
  const known = error instanceof Problem;
  const remedy = remedyOf(error) ?? "This looks like a bug. HEARTBEAT_DEBUG=1 shows where it happened.";
  process.stderr.write(withoutInvisible(`heartbeat: ${messageOf(error)}\n  ${remedy}\n`));
  if (process.env.HEARTBEAT_DEBUG) console.error(error);
  process.exit(known ? PROBLEMS[error.code].exit : 1);
}

process.on("uncaughtException", fail);
process.on("unhandledRejection", fail);

// Before a migration, this is how another heartbeat asks whether this one could still run the ticks.
if (process.argv[2] === "--state-format") console.log(FORMAT);
else await run(words()).catch(fail);
