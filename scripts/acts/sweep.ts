import { Problem } from "../base/problem.ts";
import { logEvent } from "../base/state/events.ts";
import { dropJournal, openJournal } from "../base/state/journal.ts";
import { count } from "../base/text/text.ts";
import { isWithin } from "../base/time/appointments.ts";
import { DAY, iso, MINUTE } from "../base/time/time.ts";
import { buildOrder, holdUp } from "../core/cycle/build/startable.ts";
import type { Harness } from "../core/harness/harness.ts";
import { isMissing } from "../core/org/missing-repos.ts";
import { allRepos, type OrgRepo, rememberOrg, workedOn } from "../core/org/org.ts";
import { knownRepo, orgMemory } from "../core/org/org-memory.ts";
import { capReached } from "../core/org/pull-caps.ts";
import type { FoundWork, Idle, Report } from "../core/schedule/act.ts";
import { expectOpenGate, expectWorkHours, passGate } from "../core/sessions/gate.ts";
import { soulFor } from "../core/sessions/souls.ts";
import { fileTopics } from "../core/sources/sweep/file-topics.ts";
import { SWEEP_JOURNAL } from "../core/sources/sweep/journal.ts";
import { freeSlots, slotCount } from "../core/sources/sweep/slate.ts";
import {
  begunSweep,
  type Chosen,
  chooseFromBacklog,
  chooseRepos,
  reasonsIn,
} from "../core/sources/sweep/sweep-choice.ts";
import { sweepRepos } from "../core/sources/sweep/sweep-repos.ts";
import { liveTasks } from "../core/task/store.ts";
import { isOffSlate, needsRework } from "../core/task/task.ts";

interface Work {
  all: OrgRepo[];
  chosen: Chosen[];
  /** Those whose backlog the slate draws on. */
  drawn: Chosen[];
}

/** A blocked task counts against no cap, so where every task fails, nothing else would stop the spend. */
const MAX_STUCK = 10;
const NO_LARGE = "The large slot stays empty: two sweeps found no large topic worth doing.";

/** Finish open work before starting more. */
function notNow(harness: Harness): Idle | null {
  const { settings, clock } = harness;
  const tasks = liveTasks(harness);
  expectWorkHours(harness);
  expectOpenGate(harness, soulFor(harness, "orchestrator"));
  const full = capReached(harness, settings, tasks);
  if (full) return { idle: full };
  const stuck = tasks.filter((task) => task.blocked && !task.pull && isWithin(task.movedAt, clock.now(), 7 * DAY));
  if (stuck.length >= MAX_STUCK && !harness.asked)
    return { idle: `${stuck.length} tasks have come to wait for you this week` };
  if (tasks.some((task) => needsRework(task) && task.failures.length === 0 && !isMissing(harness, task.repoId)))
    return { idle: "rework comes first", lookAgainAt: clock.now() + 5 * MINUTE };
  const startable = buildOrder(tasks).filter((task) => !holdUp(harness, task, tasks));
  if (settings.cadences.dispatch !== "off" && startable.some((task) => task.breakage && task.failures.length === 0))
    return { idle: "a red branch comes first", lookAgainAt: clock.now() + 5 * MINUTE };
  if (startable.some((task) => !isOffSlate(task))) return { idle: "the last slate is not finished" };
  return slotCount(freeSlots(settings.SLATE, startable)) === 0 ? { idle: "no slot of the slate is free" } : null;
}

export async function find(harness: Harness): Promise<FoundWork<Work> | Idle> {
  const idle = orgMemory.read(harness).sweep ? null : notNow(harness);
  if (idle) return idle;
  const all = await allRepos(harness);
  const org = workedOn(all);
  const late = begunSweep(harness, org) ? null : notNow(harness);
  if (late) return late;
  const tasks = liveTasks(harness);
  const chosen = await chooseRepos(harness, org, tasks);
  const drawn = await chooseFromBacklog(harness, org, tasks, chosen);
  const names = (list: Chosen[]): string => list.map(({ repo }) => repo.name).join(", ");
  const lines = [
    ...(drawn.length > 0 ? [`draw on the backlog of ${names(drawn)}`] : []),
    ...(chosen.length > 0 ? [`sweep ${names(chosen)}${drawn.length > 0 ? ", unless that fills the slate" : ""}`] : []),
  ];
  if (lines.length > 0) return { work: { all, chosen, drawn }, lines };
  return {
    idle:
      org.length === 0
        ? "there is no repository to work on"
        : "each repository is at its cap, or unchanged since a sweep that found nothing",
  };
}

export async function run(harness: Harness, { all, chosen, drawn }: Work): Promise<Report> {
  await passGate(harness, soulFor(harness, "orchestrator"));
  await rememberOrg(harness, all);
  const repos = chosen.map(({ repo }) => repo);
  const sweep = begunSweep(harness, repos) ?? { id: crypto.randomUUID(), repos: repos.map(({ id }) => id) };
  await orgMemory.edit(harness, (memory) => Object.assign(memory, { sweep }));

  // Kept before any task is made, so that a kill among them cannot change the slate.
  const journal = openJournal(harness, "sweep", sweep.id, SWEEP_JOURNAL);
  const tasks = liveTasks(harness);
  const reasons = new Map(sweep.repos.map((id) => [id, reasonsIn(id, tasks)]));
  const swept = await journal.once("slate", () => sweepRepos(harness, journal, { chosen, drawn }, all));
  const { topics, skipped, noLarge, barren, unchanged, failure, fromBacklog } = swept;
  await fileTopics(harness, sweep.id, swept);
  if (noLarge) logEvent(harness, { type: "note", text: NO_LARGE });
  const looked = count(Math.max(0, chosen.length - skipped.length - unchanged.length), "repository", "repositories");
  const picked = count(topics.length, "topic");
  const text = fromBacklog ? `Picked ${picked} from the backlog` : `Swept ${looked} and picked ${picked}`;
  logEvent(harness, { type: "cycle", text });
  await orgMemory.edit(harness, (memory) => {
    for (const id of fromBacklog ? [] : sweep.repos) {
      const known = knownRepo(memory.repos, id);
      const at = (unchanged.includes(id) && known.swept?.at) || iso(harness.clock.now());
      known.swept = { at, barren: barren[id] ?? null };
      if (!failure) known.reasonsRead = reasons.get(id);
    }
    memory.sweep = null;
  });
  dropJournal(harness, "sweep");

  if (failure) throw new Problem("sweep", `The orchestrator's session failed: ${failure}`);
  if (topics.length === 0) return { lines: harness.asked ? [...skipped, "found nothing worth doing"] : [] };
  const slate = topics.map(
    ({ repo, title, size, fixer, kind }) => `${repo} "${title}" (${size} ${fixer ? "fixer" : kind})`,
  );
  return { lines: [...skipped, ...slate, ...(noLarge ? [NO_LARGE] : [])] };
}
