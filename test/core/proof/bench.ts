import { join } from "node:path";
import { takeChange } from "../../../scripts/base/git/take-change.ts";
import { turns } from "../../../scripts/base/state/turns.ts";
import { checkBase } from "../../../scripts/core/cycle/base.ts";
import { runJob } from "../../../scripts/core/jobs/run-job.ts";
import { prepareBase } from "../../../scripts/core/proof/base.ts";
import { worthTelling } from "../../../scripts/core/proof/check-result.ts";
import { prove } from "../../../scripts/core/proof/proof.ts";
import { findFixes } from "../../../scripts/core/sources/fixers/find-fixes.ts";
import { SANDBOX } from "../../support/needs.ts";
import { commitFiles, makeRepository, ownerGit } from "../../support/repository.ts";
import { onRunner } from "../../support/runner.ts";
import { sandboxOf } from "../../support/sandbox.ts";
import { scratch } from "../../support/scratch.ts";

export const NOW = Date.parse("2026-06-15T12:00:00Z");

/** A workshop that records its commands, has a clock to move, and in bubblewrap reaches no network unless `online`. */
export function workshop({ kind = SANDBOX, without = [], online = false, ...settings } = {}) {
  const real = sandboxOf(kind, settings);
  const shop = {
    time: NOW,
    commands: [],
    clock: { now: () => shop.time, sleep: Bun.sleep },
    inTurn: turns(),
    cacheDir: scratch(),
    checkTimeoutMs: 120_000,
    proofTimeoutMs: 600_000,
    trustsWorkflows: SANDBOX === "none",
    said: [],
    progress: (text) => shop.said.push(text),
    sandbox: {
      ...real,
      which: (program) =>
        [...without, ...(online ? [] : ["micromamba"])].includes(program) ? null : real.which(program),
      run(command) {
        shop.commands.push(command);
        return real.run(online ? command : { ...command, network: { registries: false } });
      },
    },
  };
  return shop;
}

/** As much of a harness as it takes to run a job in this workshop. */
export const harnessOf = (shop) => ({
  ...shop,
  runners: new Map(),
  settings: {
    CACHE_DIR: shop.cacheDir,
    CHECK_TIMEOUT: shop.checkTimeoutMs,
    PROOF_TIMEOUT: shop.proofTimeoutMs,
    config: { entries: new Map() },
    repos: { defaults: {}, repos: {} },
  },
});

/** What the fixers offer, each with its bundle opened as a `revision`. */
export async function fixesOn(shop, base) {
  const gitDir = join(scratch(), "change.git");
  return Array.fromAsync(await findFixes(shop, base), async (fix) => ({
    ...fix,
    revision: (await takeChange(fix, base.project.revision, gitDir)).revision,
  }));
}

export const headOf = (gitDir) => ({ gitDir, sha: ownerGit(gitDir, "rev-parse", "HEAD") });

export const projectOf = (files, overrides = {}, siblings = []) => ({
  key: "widget",
  name: "widget",
  org: "acme",
  defaultBranch: "main",
  revision: headOf(makeRepository(files)),
  overrides: { protect: [], ...overrides },
  siblings,
});

/** One commit on the project's base. */
export function changeTo({ revision }, files) {
  ownerGit(revision.gitDir, "checkout", "-q", "--detach", revision.sha);
  return { gitDir: revision.gitDir, sha: commitFiles(revision.gitDir, files) };
}

export async function prepared(files, { overrides, siblings, shop = workshop() } = {}) {
  const project = projectOf(files, overrides, siblings);
  const base = await prepareBase(shop, project);
  if (!base.usable) throw new Error(base.cause);
  const proofOf = (changed, tests, kind = tests ? "bug" : "feature") =>
    prove(shop, base, { revision: changeTo(project, changed), kind, tests: tests ?? [] });
  return { shop, project, base, proofOf, warm: join(shop.cacheDir, "builds/widget/warm") };
}

/** The same as jobs, on the runner of this harness. */
export async function preparedOn(harness, files, { overrides, siblings } = {}) {
  const project = projectOf(files, overrides, siblings);
  const base = await checkBase(harness, project);
  const proofOf = (changed, tests, kind = tests ? "bug" : "feature") =>
    runJob(harness, { is: "proof", base, revision: changeTo(project, changed), kind, tests: tests ?? [] });
  return { project, base, proofOf };
}

/** For `describe.each`: `prepared` in this process, and where there is bubblewrap in a runner too. */
export const PLACES = [
  ["here", prepared],
  ...(SANDBOX === "bwrap" ? [["on a runner", async (...given) => preparedOn(await onRunner(), ...given)]] : []),
];

export const statuses = (base) =>
  Object.fromEntries(worthTelling(base.results).map(({ command, status }) => [command, status]));

export const textAt = ({ gitDir, sha }, path) => ownerGit(gitDir, "show", `${sha}:${path}`);

export const ci = (...commands) => ({
  ".github/workflows/ci.yml": JSON.stringify({
    on: ["push"],
    jobs: { test: { "runs-on": "ubuntu-latest", steps: commands.map((run) => ({ run })) } },
  }),
});

/** A workflow that a pull request starts. A job is its steps, or itself, and runs on Linux. A step is its script, or itself. */
export function workflow(jobs, more = {}, name = "ci") {
  const whole = (given) => {
    const job = Array.isArray(given) ? { steps: given } : given;
    const steps = job.steps?.map((step) => (typeof step === "string" ? { run: step } : step));
    return job.uses ? job : { "runs-on": "ubuntu-latest", ...job, steps };
  };
  const all = Object.fromEntries(Object.entries(jobs).map(([id, job]) => [id, whole(job)]));
  return { [`.github/workflows/${name}.yml`]: JSON.stringify({ on: "pull_request", ...more, jobs: all }) };
}

/** The checks that have been started, in order. */
export const started = (shop) =>
  shop.said
    .map((text) => text.replace("widget: ", ""))
    .filter((text) => !/^setting up$|^\d+ checks? pass|^no checks/.test(text));

export const packageJson = (scripts, more = {}) => ({
  "package.json": JSON.stringify({ name: "widget", version: "1.0.0", scripts, ...more }),
});

export const crate = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
