import { treeOf } from "../../../base/git/diff.ts";
import type { Soul } from "../../../base/settings/souls.ts";
import { bullets, paragraphs, pathsText, quoted } from "../../../base/text/text.ts";
import { AGENTS } from "../../agents/agents.ts";
import { promptFor } from "../../agents/prompt.ts";
import type { Harness } from "../../harness/harness.ts";
import { agentOf } from "../../sessions/gate.ts";
import type { SessionInput } from "../../sessions/session.ts";
import { campaignText } from "../../sources/campaigns/example.ts";
import { rulesFor } from "../../sources/source.ts";
import { laterStepsText, stepsAfter } from "../../sources/steps/plan.ts";
import { startFromTest } from "../../sources/triage/start-from-test.ts";
import { isRetry } from "../../task/ladder.ts";
import type { Plan, Task } from "../../task/task.ts";
import type { BuildJournal } from "../journals.ts";
import { buildVariables, taskVariables } from "../task-brief.ts";
import { failuresText, MAX_PLAN_CHARS } from "./plan.ts";
import { experimentsIn, heldProbeText, proveWork, takeWork, type Worked } from "./work.ts";
import { type Assignment, layOutForWorker, openWorkerSession, workersCopy } from "./worker-session.ts";

/** Whether an earlier attempt left a working copy that holds changes. */
async function canAdopt(harness: Harness, { task, base }: Assignment): Promise<boolean> {
  const taken = await takeWork(harness, task, base);
  return taken.taken && (await treeOf(taken.revision)) !== (await treeOf(base.project.revision));
}

/** A worker on the cheap tier would save nothing by subagents. */
const canDelegate = ({ settings }: Harness, soul: Soul): boolean =>
  AGENTS[agentOf(settings, soul)]?.hasSubagents === true && soul.tier === "strong";

function planText(task: Task, { text, routine, settled, next = [] }: Plan, subagents: boolean): string {
  return paragraphs(
    "## The plan",
    task.failures.length > 1 && "Take another approach. Those who wrote this knew of the failures.",
    settled
      ? "Directors debated this topic, and a planner settled it. Follow the plan, but the topic comes before it, and so does what you find in the code. If it says to decline, check its evidence first. Your description is read by someone who never sees the plan, so give there each choice that the owner might have made otherwise."
      : "Directors debated this topic, and nobody settled it. Weigh their cases, and decide for yourself.",
    quoted(text, MAX_PLAN_CHARS),
    laterStepsText(next),
    subagents &&
      "You may hand routine parts to subagents, which run on a cheaper model and know only what you tell them. Keep the design and the tricky code for yourself, and read what they change.",
    subagents && routine.length > 0 && `The planner thinks that these are routine:\n\n${quoted(bullets(routine))}`,
  );
}

/** `related` tells of the open issues and pull requests. */
type Build = Assignment & { journal: BuildJournal; related: string };

/** The ladder: a retry adopts the working copy, and the last attempt starts afresh, from a new plan. */
async function inputFor(harness: Harness, build: Build, plan: Plan | null, subagents: boolean): Promise<SessionInput> {
  const { task, base, soul, journal } = build;
  const resumed = journal.recall("laid-out") === true;
  const adopted = (resumed || isRetry(task)) && (await canAdopt(harness, build));
  const start = adopted ? null : await (await rulesFor(task))?.startFrom?.(harness, task, base);
  const copy = workersCopy(task, base, start?.revision);
  if (!adopted) await layOutForWorker(harness, task, copy);
  if (!resumed) journal.keep("laid-out", true);
  const EARLIER = paragraphs(
    !adopted && (await startFromTest(harness, task, copy)),
    start?.text,
    await campaignText(harness, task),
    failuresText(task),
    heldProbeText(task),
    adopted &&
      "The working copy still holds what was done so far. Read it with `git status` and `git diff`, keep what is sound, and finish it.",
    plan && planText(task, plan, subagents),
  );
  const variables = {
    ...(await taskVariables(task, base.project.revision)),
    ...buildVariables(base, harness.settings.WORKER_TIMEOUT[task.size]),
    PATHS: pathsText(task.paths) || "yours to find",
    EARLIER,
    RELATED: build.related,
    VISIBILITY: task.private ? "private" : "public",
  };
  return { copy, prompt: promptFor(harness.settings, soul, "worker", variables), adopted };
}

const isForWholeIssue = ({ issue, source, series }: Task): boolean =>
  issue !== null && (source === "issue" || source === "command" || (source === "retry" && series !== undefined));

export async function workOn(harness: Harness, build: Build, plan: Plan | null): Promise<Worked> {
  const { task, soul } = build;
  const subagents = plan !== null && canDelegate(harness, soul);
  const timeoutMs = harness.settings.WORKER_TIMEOUT[task.size];
  const session = await openWorkerSession(harness, build, "worker", { timeoutMs, subagents });
  const end = session.ended ?? (await session.run(await inputFor(harness, build, plan, subagents)));
  return proveWork(harness, build, end, (result) => ({
    title: result.title,
    summary: result.summary,
    tests: result.tests,
    completes: stepsAfter(task, plan, result).length === 0 && (result.completes ?? isForWholeIssue(task)),
    ...experimentsIn(result),
  }));
}
