import { join } from "node:path";
import { prepareBase } from "../../../scripts/core/proof/base.ts";
import { prove } from "../../../scripts/core/proof/proof.ts";
import { turns } from "../../../scripts/lib/state/turns.ts";
import { SANDBOX } from "../../support/needs.ts";
import { commitFiles, makeRepository, ownerGit } from "../../support/repository.ts";
import { sandboxOf } from "../../support/sandbox.ts";
import { scratch } from "../../support/scratch.ts";

export const NOW = Date.parse("2026-06-15T12:00:00Z");

/** A workshop that records its commands, has a clock to move, and in bubblewrap reaches no network at all. */
export function workshop({ kind = SANDBOX, without = [], ...settings } = {}) {
  const real = sandboxOf(kind, settings);
  const shop = {
    time: NOW,
    commands: [],
    clock: { now: () => shop.time, sleep: Bun.sleep },
    inTurn: turns(),
    cacheDir: scratch(),
    checkTimeoutMs: 120_000,
    progress: () => {},
    sandbox: {
      ...real,
      which: (program) => (without.includes(program) ? null : real.which(program)),
      run(command) {
        shop.commands.push(command);
        return real.run({ ...command, network: { registries: false } });
      },
    },
  };
  return shop;
}

export const headOf = (gitDir) => ({ gitDir, sha: ownerGit(gitDir, "rev-parse", "HEAD") });

export const projectOf = (files, overrides = {}, siblings = []) => ({
  key: "widget",
  name: "widget",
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
  const proofOf = (changed, tests) =>
    prove(shop, base, { revision: changeTo(project, changed), kind: tests ? "bug" : "feature", tests: tests ?? [] });
  return { shop, project, base, proofOf, warm: join(shop.cacheDir, "builds/widget/warm") };
}

export const statuses = (base) => Object.fromEntries(base.checks.map(({ command, status }) => [command, status]));

export const textAt = ({ gitDir, sha }, path) => ownerGit(gitDir, "show", `${sha}:${path}`);

export const ci = (...commands) => ({
  ".github/workflows/ci.yml": JSON.stringify({
    on: ["push"],
    jobs: { test: { "runs-on": "ubuntu-latest", steps: commands.map((run) => ({ run })) } },
  }),
});

export const packageJson = (scripts, more = {}) => ({
  "package.json": JSON.stringify({ name: "widget", version: "1.0.0", scripts, ...more }),
});

export const crate = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
