import { resolveCommit } from "../../base/git/git.ts";
import { messageOf } from "../../base/problem.ts";
import { logEvent } from "../../base/state/events.ts";
import { dropJournal, type JournalOf, openJournal } from "../../base/state/journal.ts";
import { count, oneLine, paragraphs } from "../../base/text/text.ts";
import { since } from "../../base/time/appointments.ts";
import { DAY, iso } from "../../base/time/time.ts";
import { adoptPulls } from "../../core/cycle/reconcile/adopt.ts";
import { isNobodysFault } from "../../core/cycle/task-run.ts";
import type { Harness } from "../../core/harness/harness.ts";
import { runJob } from "../../core/jobs/run-job.ts";
import { allRepos, headOf, type OrgRepo, rememberOrg } from "../../core/org/org.ts";
import type { FoundWork, Idle, Report } from "../../core/schedule/act.ts";
import { agentOf, expectOpenGate, expectWorkHours, passGate } from "../../core/sessions/gate.ts";
import { expireProposals } from "../../core/sources/proposals/proposals.ts";
import { idFor } from "../../core/task/store.ts";
import { type GatherContext, gather } from "./gather.ts";
import { fileFindings, openCount, runTenantSession } from "./session.ts";
import { layOutPlace, type Place, planOf, reposOf, TENANT_COPY, type TenantRun, tenantRunOf } from "./tenant-run.ts";
import { RUN_JOURNAL, VISIT_JOURNAL, Visit, type Visited, type VisitJournal, visitsOf } from "./visits.ts";

const MAX_FAILURES = 3;
const KEPT_DIGESTS = 200;
/** A run that was stopped longer ago would report on old commits, so it starts again. */
const RESUMES_WITHIN = 2 * DAY;

/** A change to what the tenant is asked, or to who may read the answer, makes everything new. */
const stampOf = ({ tenant }: TenantRun, repo: OrgRepo): string =>
  idFor(tenant.brief, ...tenant.may, String(repo.private));

async function look(
  tenantRun: TenantRun,
  context: GatherContext,
  journal: VisitJournal,
  allowance: number,
): Promise<Visited> {
  const { harness, tenant } = tenantRun;
  const { repo } = context;
  const last = visitsOf(tenant.name).read(harness).repos[repo.id];
  const inputs = await journal.once("exhibits", () => gather(tenant, context));
  if (inputs.length === 0) return { text: "there is nothing to show", quiet: true, remember: { waiting: null } };

  const digests = inputs.map(({ gist }) => idFor(stampOf(tenantRun, repo), gist));
  const from = idFor(...digests.toSorted());
  const seen = [...(last?.seen ?? []).filter((each) => !digests.includes(each)), ...digests].slice(-KEPT_DIGESTS);
  if (!last?.waiting && digests.every((each) => last?.seen.includes(each)))
    return { text: "nothing has changed", quiet: true };

  const end =
    last?.waiting?.from === from
      ? ({ ok: true, result: { summary: "", findings: last.waiting.findings } } as const)
      : await runTenantSession(tenantRun, context, journal, paragraphs(...inputs.map(({ text }) => text)));
  if (!end.ok) {
    const failures = (last?.failures ?? 0) + 1;
    const text = `the session failed: ${end.cause}`;
    if (failures < MAX_FAILURES) return { text, failed: true, remember: { failures } };
    const news = `${tenant.name} has failed ${failures} times in ${repo.name}, and waits for something new there: ${end.cause}`;
    logEvent(harness, { type: "note", text: news, repo: repo.name, news: true });
    return { text, failed: true, remember: { failures: 0, seen, waiting: null } };
  }

  const { summary, findings } = end.result;
  if (summary) logEvent(harness, { type: "tenant", text: summary, repo: repo.name });
  const { lines, filed, waiting } = await fileFindings(tenant, context, journal, findings, allowance);
  const held = waiting.length > 0 && `${count(waiting.length, "more finding")} will be filed when there is room`;
  return {
    text: [summary || count(findings.length, "finding"), ...lines, held].filter(Boolean).join("\n    "),
    quiet: filed === 0,
    filed,
    remember: { seen, failures: 0, waiting: held ? { from, findings: waiting } : null },
  };
}

async function visit(tenantRun: TenantRun, repo: OrgRepo, journal: VisitJournal, most: number): Promise<Visited> {
  const { harness, tenant, soul } = tenantRun;
  const now = await headOf(harness, repo, "if-moved");
  if (!now) return { text: "it is empty", quiet: true };
  // A visit that was cut short goes on at its own commit, so that a push cannot cause a second session.
  const begun = journal.recall("sha");
  const head = { ...now, sha: (begun && (await resolveCommit(now.gitDir, begun))) || now.sha };
  let place: Promise<Place> | undefined;
  const context = { harness, by: tenant.name, repo, head, place: () => (place ??= layOutPlace(tenantRun, repo, head)) };

  await adoptPulls(harness, repo);
  await expireProposals(context);
  const allowance = journal.recall("room") ?? Math.min(most, tenant["max-open"] - (await openCount(context)));
  if (allowance <= 0)
    return { text: `it waits until fewer than ${tenant["max-open"]} of its findings are open`, quiet: true };
  // The commands can take an hour, which is wasted if no session may follow.
  if (!journal.recall("session")) await passGate(harness, soul);
  journal.keep("sha", head.sha);
  journal.keep("room", allowance);
  return look(tenantRun, context, journal, allowance);
}

/** Whatever is wrong with one repository, the others go on. */
async function guardedVisit(tenantRun: TenantRun, run: string, repo: OrgRepo, most: number): Promise<Visited> {
  const { harness, tenant } = tenantRun;
  try {
    const step = idFor(run, repo.id, stampOf(tenantRun, repo));
    return await visit(tenantRun, repo, openJournal(harness, `visit-${tenant.name}`, step, VISIT_JOURNAL), most);
  } catch (error) {
    if (isNobodysFault(error)) throw error;
    return { text: `it is skipped: ${oneLine(messageOf(error), 300)}`, failed: true };
  } finally {
    await runJob(harness, { is: "discard", name: TENANT_COPY });
  }
}

/** One run. After a kill or a wait it goes on from the repository that it was in, with what is left of `max-new`. */
async function visitAll(tenantRun: TenantRun, all: readonly OrgRepo[]): Promise<Visited[]> {
  const { harness, tenant } = tenantRun;
  const open = (): JournalOf<typeof RUN_JOURNAL> =>
    openJournal(harness, `tenant-${tenant.name}`, idFor(...tenant.repos, "", ...tenant.except), RUN_JOURNAL);
  const begun = open().recall("plan");
  if (begun && since(begun.at, harness.clock.now()) > RESUMES_WITHIN) dropJournal(harness, `tenant-${tenant.name}`);
  const journal = open();
  const { run, ids } = await journal.once("plan", async () => ({
    at: iso(harness.clock.now()),
    run: crypto.randomUUID(),
    ids: reposOf(tenantRun, all).map(({ id }) => id),
  }));
  const steps: Visited[] = [];
  let left = tenant["max-new"];
  for (const repo of ids.flatMap((id) => all.filter((each) => each.id === id && !each.settings.skip))) {
    if (left <= 0) {
      steps.push({ text: `${repo.name}: it waits for the next run, since max-new is reached`, quiet: true });
      continue;
    }
    const step = await journal.once(["*", repo.id], () => guardedVisit(tenantRun, run, repo, left));
    await visitsOf(tenant.name).edit(harness, ({ repos }) => {
      repos[repo.id] = Visit.parse({ ...repos[repo.id], ...step.remember, at: iso(harness.clock.now()) });
      for (const id of Object.keys(repos)) if (!all.some((each) => each.id === id)) delete repos[id];
    });
    left -= step.filed ?? 0;
    steps.push({ ...step, text: `${repo.name}: ${step.text}` });
  }
  dropJournal(harness, `tenant-${tenant.name}`);
  dropJournal(harness, `visit-${tenant.name}`);
  return steps;
}

export async function find(harness: Harness): Promise<FoundWork<OrgRepo[]> | Idle> {
  const tenantRun = tenantRunOf(harness);
  if (agentOf(harness.settings, tenantRun.soul) === "none") return { idle: "there is no agent" };
  if (!harness.asked) expectWorkHours(harness);
  expectOpenGate(harness, tenantRun.soul);
  const all = await allRepos(harness);
  const repos = reposOf(tenantRun, all);
  if (repos.length === 0) return { idle: `no repository matches \`repos\` in ${tenantRun.tenant.file}` };
  const names = repos.map(({ name }) => name).join(", ");
  return {
    work: all,
    lines: [`look at ${count(repos.length, "repository", "repositories")}: ${names}`, ...planOf(tenantRun)],
  };
}

export async function run(harness: Harness, all: OrgRepo[]): Promise<Report> {
  // The guard that keeps private names out of public issues needs every repository's name.
  await rememberOrg(harness, all);
  const steps = await visitAll(tenantRunOf(harness), all);
  const told = steps.filter(({ quiet }) => !quiet || harness.asked === "act");
  return { lines: told.map(({ text }) => text), failed: steps.some((step) => step.failed) };
}
