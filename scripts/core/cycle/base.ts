import { resolveCommit } from "../../base/git/git.ts";
import { protectedAt } from "../../base/git/guides.ts";
import { mayHaveRef } from "../../base/git/ref-files.ts";
import type { Revision } from "../../base/git/revision.ts";
import { logEvent } from "../../base/state/events.ts";
import type { Harness } from "../harness/harness.ts";
import { runJob } from "../jobs/run-job.ts";
import { allRepos, headOf, type NamedRepo, named, type OrgRepo } from "../org/org.ts";
import type { Base, Project, Sibling, Unusable } from "../proof/context.ts";
import { detectSiblings } from "../proof/siblings.ts";
import { endAlert, raiseAlert } from "../schedule/alerts.ts";
import { repoKey } from "../task/store.ts";
import type { Task } from "../task/task.ts";
import { type KnownRecipe, NOTHING_KNOWN, recipes } from "./recipes.ts";

/** The cause, for a sentence that has named the repository already. */
export const whyUnusable = ({ project, cause }: Unusable): string =>
  cause.startsWith(`${project.name} `) ? `it${cause.slice(project.name.length)}` : cause;

/** How a project's recipe goes on its base. Unless that is known it can take minutes, so its start and its end are logged. */
export async function checkBase(harness: Harness, project: Project, afresh = false): Promise<Base | Unusable> {
  const steps: string[] = [];
  const log = (step = ""): void =>
    logEvent(harness, { type: "set-up", repo: project.name, text: step.replace(`${project.name}: `, "") });
  const progress: Harness["progress"] = (step, kind) => {
    if (steps.push(step) === 1) log(step);
    harness.progress(step, kind);
  };
  const report = await runJob({ ...harness, progress }, { is: "base", project, afresh });
  if (steps.length > 1) log(steps.at(-1));
  return { ...report, project };
}

/** The repositories of the org that this one builds against directly. */
export async function needsOf<R extends NamedRepo>(
  harness: Harness,
  repo: R,
  at: Revision,
  org: readonly R[],
): Promise<R[]> {
  const others = org.filter(({ id }) => id !== repo.id);
  if (others.length === 0) return [];
  const names = others.map(({ name }) => name);
  const needs = repo.settings.needs ?? (await detectSiblings(at, harness.settings.org ?? "", names));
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
    served.push({ name: sibling.name, revision, org: harness.settings.org });
    queue.push(...(await needsOf(harness, sibling, revision, org)));
  }
  return { served, withheld };
}

export async function projectOf(
  harness: Harness,
  repo: OrgRepo,
  revision: Revision,
  siblings: readonly Sibling[],
): Promise<Project> {
  const { setup, checks, test, fixers, protect, tools, services, hosts } = repo.settings;
  return {
    key: repoKey(repo.id),
    name: repo.name,
    org: harness.settings.org,
    defaultBranch: repo.defaultBranch,
    revision,
    overrides: { setup, checks, test, fixers, protect: await protectedAt(revision, protect), tools, services, hosts },
    written: knownRecipe(harness, repo).written ?? undefined,
    siblings,
  };
}

/** `withheld` names the siblings that it needs and may not see. */
export async function projectAt(
  harness: Harness,
  repo: OrgRepo,
  at: Revision,
  org?: readonly OrgRepo[],
): Promise<{ project: Project; withheld: string[] }> {
  const { served, withheld } = await siblingsOf(harness, repo, at, org ?? (await allRepos(harness)));
  return { project: await projectOf(harness, repo, at, served), withheld };
}

export const knownRecipe = (harness: Harness, { id }: OrgRepo): KnownRecipe =>
  recipes.read(harness).repos[id] ?? NOTHING_KNOWN;

export const editRecipe = (harness: Harness, { id }: OrgRepo, change: Partial<KnownRecipe>): Promise<void> =>
  recipes.edit(harness, ({ repos }) => {
    repos[id] = { ...(repos[id] ?? NOTHING_KNOWN), ...change };
  });

/** Nothing but the owner widens the sandbox, so each host that a check wants is put to them, once. */
export async function askAboutHosts(harness: Harness, repo: OrgRepo, wanted: readonly string[]): Promise<void> {
  const { askedHosts } = knownRecipe(harness, repo);
  const allowed = repo.settings.hosts ?? [];
  const hosts = [...new Set(wanted)].filter(
    (host) => /^[a-z\d][a-z\d.-]*(:\d+)?$/.test(host) && ![...askedHosts, ...allowed].includes(host),
  );
  if (hosts.length === 0) return;
  const line = `hosts = [${[...allowed, ...hosts].map((host) => `"${host}"`).join(", ")}]`;
  const text = `A check of ${repo.name} wants ${hosts.join(", ")}, which the sandbox refuses. If you trust that, write \`${line}\` under [repos.${repo.name}] in repos.toml.`;
  logEvent(harness, { type: "ask", text, repo: repo.name, news: true });
  await editRecipe(harness, repo, { askedHosts: [...askedHosts, ...hosts] });
}

/**
 * A commit of a repository, set up and checked. One that is unusable raises the repository's one alert.
 * `improve` may find it a better recipe before that.
 */
export async function baseOf(
  harness: Harness,
  repo: OrgRepo,
  at: Revision,
  org?: readonly OrgRepo[],
  improve?: (harness: Harness, repo: OrgRepo, base: Base | Unusable) => Promise<Base | Unusable>,
): Promise<Base | Unusable> {
  const { project, withheld } = await projectAt(harness, repo, at, org);
  const found = await checkBase(harness, project);
  const base = improve && withheld.length === 0 ? await improve(harness, repo, found) : found;
  if (base.usable) {
    await askAboutHosts(
      harness,
      repo,
      base.results.flatMap(({ refusedHosts }) => refusedHosts),
    );
    await endAlert(harness, "repo-unusable", repo.id);
  } else {
    const privately = `It is public and needs the private ${withheld.join(", ")}, which its sessions may not see. Skip it in repos.toml.`;
    const remedy = withheld.length > 0 ? privately : base.remedy;
    await raiseAlert(harness, {
      code: "repo-unusable",
      subject: repo.id,
      message: `${repo.name} is skipped: ${whyUnusable(base)}.`,
      remedy,
    });
  }
  return base;
}

/** A base that no longer builds stops all work but the task that is to mend it. */
export function baseFor({ breakage }: Task, base: Base | Unusable): Base | Unusable {
  const isMendable = breakage && base.results.some(({ status }) => status === "failed");
  return isMendable ? { ...base, usable: true } : base;
}

/** Why no branch of heartbeat's could be made in a repository, going by its mirror. It is asked before anything is spent. */
export async function branchNameClash({ gitDir }: Revision): Promise<string | null> {
  const ref = "refs/heads/heartbeat";
  return mayHaveRef(gitDir, ref) && (await resolveCommit(gitDir, ref))
    ? "It has a branch named `heartbeat`, so git can make no `heartbeat/...` branch there. Rename that branch."
    : null;
}
