import type { Feature } from "../../base/extensions.ts";
import { builtInPrompts } from "../../base/settings/built-in-prompts.ts";
import { type Candidate, commands } from "../../core/cli/commands.ts";
import { featureJobs } from "../../core/jobs/feature-jobs.ts";
import { earlierSchedules } from "../../core/schedule/schedule.ts";
import { healthParts } from "../../core/upkeep/hooks.ts";
import { migrationChecks } from "../../core/upkeep/migration.ts";
import { digestSections } from "../../core/views/mail/mail.ts";
import { statusParts } from "../../core/views/status/parts.ts";
import { keepOriginals } from "./prompt/overrides.ts";

const promptNames = (): Candidate[] => Object.keys(builtInPrompts()).map((name) => [name]);

export const setup: Feature = [
  commands.with(
    { name: "try", order: 10, load: async () => (await import("./try/command.ts")).tryCommand },
    { name: "init", order: 20, load: async () => (await import("./init.ts")).initCommand },
    { name: "doctor", order: 30, load: async () => (await import("./doctor.ts")).doctorCommand },
    { name: "config", order: 32, load: async () => (await import("./config-command.ts")).configCommand },
    {
      name: "prompt",
      order: 34,
      completions: { "prompt show": promptNames, "prompt diff": promptNames },
      load: async () => (await import("./prompt/command.ts")).promptCommand,
    },
    { name: "uninstall", order: 180, load: async () => (await import("./uninstall.ts")).uninstallCommand },
  ),
  statusParts.later(() => {
    const { binaryNotices }: typeof import("./stale-binary.ts") = require("./stale-binary.ts");
    return { notices: binaryNotices };
  }),
  digestSections.later(
    (): typeof import("./stale-binary.ts").binarySections => require("./stale-binary.ts").binarySections,
  ),
  healthParts.with({ tidy: (store, { HEARTBEAT_HOME }) => keepOriginals(store, HEARTBEAT_HOME).then(() => "") }),
  featureJobs.with(
    { name: "doctor-machine", load: async () => (await import("./check-runner.ts")).machineJob },
    { name: "doctor-agent", load: async () => (await import("./check-agent.ts")).agentJob },
    { name: "doctor-recipe", load: async () => (await import("./check-recipe.ts")).recipeJob },
  ),
  migrationChecks.with(async (settings) => (await import("./old-binary.ts")).refuseOldBinary(settings)),
  earlierSchedules.with(async (settings, now) => (await import("./from-bash.ts")).bashSchedule(settings, now)),
];
