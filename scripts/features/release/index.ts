import type { Feature } from "../../base/extensions.ts";
import { upgrades } from "../../base/state/format.ts";
import { shortSha } from "../../base/text/text.ts";
import { commands, type Source } from "../../core/cli/commands.ts";
import { openTasks } from "../../core/cli/completions.ts";
import { trackedRepos } from "../../core/org/org-memory.ts";
import { releaseLines } from "../../core/org/release-hooks.ts";
import { type ActRow, acts } from "../../core/schedule/acts.ts";
import { issueSections } from "../../core/views/control/parts.ts";
import { dashboardParts } from "../../core/views/dashboard/parts.ts";
import { digestSections } from "../../core/views/mail/mail.ts";
import { statusParts } from "../../core/views/status/parts.ts";
import { settings } from "./settings.ts";

const rules = (): typeof import("./rules.ts") => require("./rules.ts");
const lines = (): typeof import("./store.ts") => require("./store.ts");
const format1 = (): typeof import("./format-1.ts") => require("./format-1.ts");

const whyShut: ActRow["whyShut"] = async (harness) => rules().lineIsShut(harness, harness.settings);

const releaseCompletions: Record<string, Source> = {
  "--clear": (store) => Object.values(lines().allLines(store)).flatMap(({ repo, halted }) => (halted ? [[repo]] : [])),
  "--approve": (store) =>
    Object.values(lines().allLines(store)).flatMap(({ repo, release }) =>
      release && "ask" in release ? [[shortSha(release.sha), `${repo} ${release.name}`]] : [],
    ),
};

export const release: Feature = [
  ...settings,
  acts.with(
    {
      name: "production-deploy",
      order: 70,
      lane: "work",
      cadence: "ready",
      does: "Ship each release that has passed QA",
      whyShut,
      load: () => import("./acts/production-deploy.ts"),
    },
    {
      name: "qa-release",
      order: 100,
      lane: "work",
      cadence: "ready",
      does: "Take reviewed work through the tests to QA",
      whyShut,
      load: () => import("./acts/qa-release.ts"),
    },
  ),
  commands.with(
    {
      name: "full-cycle",
      order: 200,
      link: "full-cycle",
      load: async () => (await import("./commands.ts")).fullCycleCommand,
    },
    {
      name: "deploy-with-task",
      order: 210,
      link: "deploy-with-task",
      completions: { "deploy-with-task": openTasks },
      load: async () => (await import("./commands.ts")).deployWithTaskCommand,
    },
    {
      name: "production-deploy",
      order: 220,
      completions: releaseCompletions,
      load: async () => (await import("./commands.ts")).productionDeployCommand,
    },
  ),
  statusParts.later(
    (): typeof import("./views/terminal.ts").releaseStatus => require("./views/terminal.ts").releaseStatus,
  ),
  digestSections.later((): typeof import("./views/mail.ts").releaseMail => require("./views/mail.ts").releaseMail),
  dashboardParts.later(
    (): typeof import("./views/dashboard.ts").releaseDashboard => require("./views/dashboard.ts").releaseDashboard,
  ),
  issueSections.later(
    (): typeof import("./views/control.ts").releaseIssue => require("./views/control.ts").releaseIssue,
  ),
  releaseLines.later(() => {
    const { waitsForRelease }: typeof import("./store.ts") = require("./store.ts");
    return {
      wouldMerge: (repo, task) => rules().mayAssemble(repo.settings) && rules().isReleasable(task),
      awaitsDeploy: async (...args) => (await import("./standing.ts")).awaitsItsDeploy(...args),
      delaysRework: waitsForRelease,
      ownsBranch: rules().isReleaseBranch,
    };
  }),
  trackedRepos.with((store) =>
    Object.entries(lines().allLines(store)).map(([id, { release }]) => ({ id, busy: release !== null })),
  ),
  upgrades.later(() => ({ files: ["releases.json"], upgrade: format1().upgradeReleases })),
];
