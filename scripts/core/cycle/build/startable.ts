import { pathsOverlap } from "../../../base/files/paths.ts";
import { Wait } from "../../../base/problem.ts";
import type { Soul } from "../../../base/settings/souls.ts";
import type { Key } from "../../../base/state/journal.ts";
import type { Store } from "../../../base/state/store.ts";
import { untilHours } from "../../../base/time/appointments.ts";
import { MINUTE } from "../../../base/time/time.ts";
import type { Configured, Harness } from "../../harness/harness.ts";
import { isMissing, MISSING } from "../../org/missing-repos.ts";
import { capsOf, pullsLeft } from "../../org/pull-caps.ts";
import { agentOf, shutGate } from "../../sessions/gate.ts";
import { reservedAgainst } from "../../sessions/other-agents.ts";
import { builderOf, soulFor, soulsFor } from "../../sessions/souls.ts";
import { waitsOnRevert } from "../../sources/campaigns/members.ts";
import { needsDebate } from "../../task/debate.ts";
import { isRetry } from "../../task/ladder.ts";
import {
  hasOpenPull,
  isInFlight,
  isOffSlate,
  isRequest,
  isUnbuilt,
  pathsOf,
  stepBefore,
  type Task,
} from "../../task/task.ts";
import { type BuildJournal, buildJournal } from "../journals.ts";

/** Under which the journal keeps what this soul said in a debate. */
export const keyOf = ({ role, name }: Soul): Key<"planner" | "director-*"> =>
  role === "planner" ? role : ["director-*", name];

/** The souls whose sessions this attempt's debate still needs. */
function yetToSpeak(harness: Harness, task: Task, journal: BuildJournal): Soul[] {
  if (!needsDebate(task) || journal.recall("plan") !== undefined) return [];
  const souls = [...soulsFor(harness, "director", task), soulFor(harness, "planner", { task })];
  return souls.filter((soul) => !journal.recall(keyOf(soul)));
}

const holdsPlace = (task: Task): boolean => (hasOpenPull(task) && isInFlight(task)) || task.stage === "building";

/** A change may turn out to touch more than its topic named, so a slate that had no overlap can come to have one. */
export const rivalOf = (task: Task, tasks: readonly Task[]): Task | undefined =>
  tasks.find(
    (other) =>
      other.id !== task.id &&
      other.repoId === task.repoId &&
      holdsPlace(other) &&
      pathsOverlap(task.paths, pathsOf(other)),
  );

/** Whether its change is made, so that it may get further without a session. */
export const isMade = (harness: Harness, task: Task): boolean =>
  buildJournal(harness, task).recall(task.fixer ? "fix" : "worker") !== undefined;

/** Who builds a task. Work that was begun stays with its worker, and equals among `tasks`' builders take turns. */
export function workerFor(harness: Configured, task: Task, tasks: readonly Task[] = []): Soul {
  const begun = task.builder && (isRetry(task) || buildJournal(harness, task).recall("begun"));
  const busy = tasks.flatMap(({ stage, builder }) => (stage === "building" && builder ? [builder] : []));
  return (begun && builderOf(harness, task)) || soulFor(harness, "worker", { task, busy });
}

/** The Wait that a task's debate or its worker would meet, going by what is stored. */
export function gateBefore(harness: Harness, task: Task): Wait | null {
  if (task.fixer || task.stage === "building" || isMade(harness, task)) return null;
  const { settings } = harness;
  const souls = [...yetToSpeak(harness, task, buildJournal(harness, task)), workerFor(harness, task)];
  const withAgent = souls.filter((soul) => agentOf(settings, soul) !== "none");
  return withAgent.map((soul) => shutGate(harness, settings, agentOf(settings, soul), soul.tier)).find(Boolean) ?? null;
}

/** A task counts against the caps as soon as it is let through, which is some time before it is `building`. */
export const asBuilding = (running: readonly Task[], tasks: readonly Task[]): Task[] =>
  tasks.map((task) =>
    task.stage === "ready" && !task.blocked && running.some(({ id }) => id === task.id)
      ? { ...task, stage: "building", blocked: null }
      : task,
  );

/** Why an unbuilt task cannot start beside these others, if it cannot. One that is half done always goes on. */
export function holdUp(harness: Configured, task: Task, tasks: readonly Task[]): string | null {
  const { settings, clock } = harness;
  if (!task.fixer && agentOf(settings, workerFor(harness, task)) === "none") return "there is no agent";
  // By hand, the forge is asked again.
  if (!harness.asked && isMissing(harness, task.repoId)) return MISSING;
  if (task.stage === "building") return null;
  const before = stepBefore(task, tasks);
  if (before) return `the step before it, task ${before.id}, is not merged`;
  if (waitsOnRevert(task, tasks)) return "a change of its campaign was reverted";
  if (pullsLeft(tasks.filter(holdsPlace), capsOf(settings), task.repoId) === 0)
    return "the cap on open pull requests is reached";
  const rival = isOffSlate(task) && rivalOf(task, tasks);
  if (rival) return `task ${rival.id} holds its paths`;
  const reserved = reservedAgainst(harness, task);
  if (reserved) return reserved;
  const afterHours =
    isOffSlate(task) && !task.base && !harness.asked && untilHours(settings.WORK_HOURS, clock.now()) > 0;
  return afterHours ? "it is outside WORK_HOURS" : null;
}

/**
 * Call this once the task is in a phase. From then on other agents are refused its paths, so this last look catches
 * whoever was quicker, and the two can never both go ahead.
 */
export function expectUnreserved(store: Store, task: Task): void {
  const reason = task.stage === "ready" && reservedAgainst(store, task);
  if (reason) throw new Wait(reason, store.clock.now() + 15 * MINUTE);
}

/** The unbuilt tasks in the order to work them: what was begun, the owner's requests, a red branch, vulnerabilities, and then the slate. */
export function buildOrder(tasks: readonly Task[]): Task[] {
  const turn = (task: Task): number =>
    task.stage === "building" ? 0 : isRequest(task) ? 1 : task.breakage ? 2 : task.vulnerability ? 3 : 4;
  return tasks.filter(isUnbuilt).sort((a, b) => turn(a) - turn(b));
}
