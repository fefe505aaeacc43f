import type { Idle, Report, Waiting } from "../lib/harness/act.ts";
import { agentOf, expectOpenGate } from "../lib/harness/gate.ts";
import type { Harness } from "../lib/harness/harness.ts";
import { allRepos, type OrgRepo, rememberOrg } from "../lib/harness/org.ts";
import { Wait } from "../lib/rules/problem.ts";
import { untilHours } from "../lib/rules/schedule.ts";
import { count } from "../lib/rules/text.ts";
import { planOf, reposOf, stayOf } from "../lib/tenants/stay.ts";
import { visitAll } from "../lib/tenants/visit.ts";

// Every file of prompts/tenants/ is this act, under its own name.

export async function find(harness: Harness): Promise<Waiting<OrgRepo[]> | Idle> {
  const stay = stayOf(harness);
  if (agentOf(harness.settings, stay.soul) === "none") return { idle: "there is no agent" };
  const closed = harness.asked ? 0 : untilHours(harness.settings.WORK_HOURS, harness.clock.now());
  if (closed > 0) throw new Wait("it is outside WORK_HOURS", harness.clock.now() + closed);
  expectOpenGate(harness, stay.soul);
  const all = await allRepos(harness);
  const repos = reposOf(stay, all);
  if (repos.length === 0) return { idle: `no repository matches \`repos\` in ${stay.tenant.file}` };
  const names = repos.map(({ name }) => name).join(", ");
  return {
    work: all,
    lines: [`look at ${count(repos.length, "repository", "repositories")}: ${names}`, ...planOf(stay)],
  };
}

export async function run(harness: Harness, all: OrgRepo[]): Promise<Report> {
  // What keeps private names out of public issues goes by this.
  await rememberOrg(harness, all);
  const steps = await visitAll(stayOf(harness), all);
  const told = steps.filter(({ quiet }) => !quiet || harness.asked === "act");
  return { lines: told.map(({ text }) => text), failed: steps.some((step) => step.failed) };
}
