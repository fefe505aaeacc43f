import { join } from "node:path";
import { prepareBase } from "../../core/proof/base.ts";
import type { Base, Project, ProofContext, Sibling, Unusable } from "../../core/proof/context.ts";
import { detectSiblings } from "../../core/proof/siblings.ts";
import { protectedAt } from "../git/guides.ts";
import type { Revision } from "../git/revision.ts";
import type { Harness } from "../harness/harness.ts";
import { allRepos, headOf, named, type OrgRepo } from "../harness/org.ts";
import { HOUR } from "../rules/time.ts";
import { endAlert, raiseAlert } from "../state/alerts.ts";
import { repoKey } from "../state/tasks.ts";

export const workshopOf = ({ sandbox, clock, inTurn, settings, progress, onSample }: Harness): ProofContext => ({
  sandbox,
  clock,
  inTurn,
  progress,
  cacheDir: settings.CACHE_DIR,
  checkTimeoutMs: settings.CHECK_TIMEOUT,
  proofTimeoutMs: settings.PROOF_TIMEOUT ?? Math.max(HOUR, 3 * settings.CHECK_TIMEOUT),
  trustsWorkflows: onSample,
  settingsStamp: settings.config.stamp,
});

/** Where a task's clones and its scratch repository live. */
export const taskFolder = ({ settings }: Harness, id: string, ...below: string[]): string =>
  join(settings.CACHE_DIR, "tasks", id, ...below);

/** The repositories of the org that this one builds against directly. */
export async function needsOf(
  harness: Harness,
  repo: OrgRepo,
  at: Revision,
  org: readonly OrgRepo[],
): Promise<OrgRepo[]> {
  const others = org.filter(({ id }) => id !== repo.id);
  if (others.length === 0) return [];
  const names = others.map(({ name }) => name);
  const needs = repo.settings.needs ?? (await detectSiblings(at, harness.settings.GITHUB_ORG ?? "", names));
  return needs.flatMap((name) => named(others, name) ?? []);
}

/** All that it needs, and all that those need. A public repository's sessions never see a private one. */
async function siblingsOf(
  harness: Harness,
  repo: OrgRepo,
  at: Revision,
  org: readonly OrgRepo[],
): Promise<{ served: Sibling[]; withheld: string[] }> {
  const served: Sibling[] = [];
  const withheld: string[] = [];
  const queue = await needsOf(harness, repo, at, org);
  const met = new Set([repo.id]);
  for (const sibling of queue) {
    if (met.has(sibling.id)) continue;
    met.add(sibling.id);
    if (sibling.private && !repo.private) {
      withheld.push(sibling.name);
      continue;
    }
    const revision = await headOf(harness, sibling, "if-moved");
    if (!revision) continue;
    served.push({ name: sibling.name, revision, org: harness.settings.GITHUB_ORG });
    queue.push(...(await needsOf(harness, sibling, revision, org)));
  }
  return { served, withheld };
}

export async function projectOf(
  { settings }: Harness,
  repo: OrgRepo,
  revision: Revision,
  siblings: readonly Sibling[],
): Promise<Project> {
  const { setup, checks, test, fixers, protect, tools, services, hosts } = repo.settings;
  return {
    key: repoKey(repo.id),
    name: repo.name,
    org: settings.GITHUB_ORG,
    defaultBranch: repo.defaultBranch,
    revision,
    overrides: { setup, checks, test, fixers, protect: await protectedAt(revision, protect), tools, services, hosts },
    siblings,
  };
}

/** A commit of a repository, set up and checked. One that is unusable raises the repository's one alert. */
export async function baseOf(
  harness: Harness,
  repo: OrgRepo,
  at: Revision,
  org?: readonly OrgRepo[],
): Promise<Base | Unusable> {
  await harness.sandbox.check();
  const { served, withheld } = await siblingsOf(harness, repo, at, org ?? (await allRepos(harness)));
  const base = await prepareBase(workshopOf(harness), await projectOf(harness, repo, at, served));
  if (base.usable) {
    await endAlert(harness, "repo-unusable", repo.id);
  } else {
    const privately = `It is public and needs the private ${withheld.join(", ")}, which its sessions may not see. Skip it in repos.toml.`;
    const remedy = withheld.length > 0 ? privately : base.remedy;
    await raiseAlert(harness, {
      code: "repo-unusable",
      subject: repo.id,
      message: `${repo.name} is skipped: ${base.cause}`,
      remedy,
    });
  }
  return base;
}
