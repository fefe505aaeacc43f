import { dirname } from "node:path";
import { REGISTRIES } from "../../scripts/core/ecosystems/index.ts";
import { knownTools } from "../../scripts/core/harness/open-harness.ts";
import { openSandbox } from "../../scripts/core/jobs/sandbox/open-sandbox.ts";
import { scratch } from "./scratch.ts";

/** cron's environment, with bubblewrap in reach wherever this machine keeps it. */
export const CRON = { PATH: `/usr/bin:/bin:${dirname(Bun.which("bwrap") ?? "/bin/bwrap")}` };

/** A sandbox of an owner whose home is empty, unless `settings` says otherwise. */
export const sandboxOf = (kind, settings = {}, machine = { PATH: process.env.PATH }) =>
  openSandbox(
    {
      kind,
      ownerHome: scratch(),
      scratch: scratch(),
      registries: () => REGISTRIES,
      tools: knownTools,
      path: undefined,
      mounts: [],
      env: {},
      hosts: [],
      hidden: [],
      ...settings,
    },
    machine,
  );

/** Runs a shell script, by default in a new folder and with no network. */
export const shell = (sandbox, script, { args = [], ...command } = {}) =>
  sandbox.run({
    argv: ["sh", "-c", script, "sh", ...args],
    folder: scratch(),
    network: { registries: false },
    timeoutMs: 60_000,
    ...command,
  });

/** An agent's run in a new folder. */
export const agentRun = (run = {}) => ({
  role: "worker",
  tier: "strong",
  prompt: "Mend it.",
  schema: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    properties: { status: { type: "string" } },
    required: ["status"],
  },
  folder: scratch(),
  cwd: ".",
  readOnly: [],
  env: {},
  timeoutMs: 120_000,
  budgetUsd: null,
  onLine: () => {},
  ...run,
});
