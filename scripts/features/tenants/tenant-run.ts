import { matchesAny } from "../../base/files/paths.ts";
import type { Revision } from "../../base/git/revision.ts";
import { Problem } from "../../base/problem.ts";
import type { Soul } from "../../base/settings/souls.ts";
import type { Tenant } from "../../base/settings/tenants.ts";
import { oneLine } from "../../base/text/text.ts";
import { baseOf } from "../../core/cycle/base.ts";
import type { Harness } from "../../core/harness/harness.ts";
import type { CopySpec } from "../../core/jobs/job.ts";
import { runnerFor } from "../../core/jobs/place.ts";
import { runJob, runJobAt } from "../../core/jobs/run-job.ts";
import type { OrgRepo } from "../../core/org/org.ts";
import { checksOf, forAnyShell } from "../../core/proof/recipe.ts";
import { visitsOf } from "./visits.ts";

/** One run of a tenant. */
export interface TenantRun {
  harness: Harness;
  tenant: Tenant;
  soul: Soul;
}

/** The tenant that the running act is. A soul that lists it lends its name, its brief and its agent. */
export function tenantRunOf(harness: Harness): TenantRun {
  const { settings, actor } = harness;
  const tenant = settings.tenants.find(({ name }) => name === actor.act);
  if (!tenant) throw new Error(`there is no tenant ${actor.act}`);
  const host = settings.souls.find(({ name }) => name === actor.soul);
  const own = { name: tenant.name, file: tenant.file, brief: "", domains: [], acts: [] };
  const soul = { ...(host ?? own), role: "tenant", tier: tenant.tier, agent: tenant.agent ?? host?.agent };
  return { harness, tenant, soul };
}

/** Its repositories for one run, those that have waited longest first. */
export function reposOf({ harness, tenant }: TenantRun, all: readonly OrgRepo[]): OrgRepo[] {
  const { repos } = visitsOf(tenant.name).read(harness);
  return all
    .filter(
      ({ name, settings }) => !settings.skip && matchesAny(name, tenant.repos) && !matchesAny(name, tenant.except),
    )
    .sort((a, b) => (repos[a.id]?.at ?? "").localeCompare(repos[b.id]?.at ?? ""))
    .slice(0, harness.settings.SWEEP_REPOS);
}

/** What a run does, for `--dry-run`. */
export function planOf({ tenant }: TenantRun): string[] {
  const rights = tenant.may.map((right) => right.replace("-", " ")).join(" or ");
  return [
    ...tenant.show.map((source) => `read ${source} from the forge`),
    ...tenant.commands.map(({ run, repeat, if: files }) => {
      const where = files.length > 0 ? `, where there is ${files.join(" or ")}` : "";
      return `run ${oneLine(run, 70)}${repeat > 1 ? `, ${repeat} times` : ""}${where}`;
    }),
    `start a ${tenant.tier} session wherever that shows something new`,
    `${rights}: at most ${tenant["max-new"]} in all, and up to ${tenant["max-open"]} open in a repository`,
  ];
}

/** The clone in which a tenant's commands run, and then its session. */
export interface Place {
  copy: CopySpec;
  /** The lockfiles that set-up wrote, where the repository tracks none. */
  lockfiles: string[];
}

/** Tenants run one at a time, so one working copy serves them all, and a kill leaves no more than that behind. */
export const TENANT_COPY = "tenant";

async function placeFor({ harness, tenant }: TenantRun, repo: OrgRepo, head: Revision): Promise<Place> {
  const names = { HEARTBEAT_REPO: repo.name, HEARTBEAT_SHA: head.sha };
  if (!tenant.setup) {
    await runJobAt(harness, runnerFor(harness, [repo.name]), { is: "ready", agent: null });
    const env = { ...names, HEARTBEAT_TEST: repo.settings.test ?? "" };
    const clones = [{ name: repo.name, revision: head }];
    return { copy: { name: TENANT_COPY, clones, inside: repo.name, writable: true, env }, lockfiles: [] };
  }
  const base = await baseOf(harness, repo, head);
  if (!base.usable) throw new Problem("refused", base.cause);
  const lacking = base.results.filter(({ lacked }) => lacked === "tool" || lacked === "rights").map(({ key }) => key);
  const tests = [
    ...new Set(
      checksOf(base.recipe)
        .filter(({ role, key }) => role === "test" && !lacking.includes(key))
        .map(forAnyShell),
    ),
  ];
  // Each in a shell of its own, since one may change folder.
  const HEARTBEAT_TEST = tests.map((command) => (tests.length > 1 ? `(${command}\n)` : command)).join(" && ");
  return {
    copy: { name: TENANT_COPY, base, revision: head, env: { ...names, HEARTBEAT_TEST } },
    lockfiles: base.recipe.lockfiles,
  };
}

export async function layOutPlace(run: TenantRun, repo: OrgRepo, head: Revision): Promise<Place> {
  const place = await placeFor(run, repo, head);
  await runJob(run.harness, { is: "lay-out", copy: place.copy });
  return place;
}
