import { mergeBase, patchText } from "../../../base/git/diff.ts";
import type { Revision } from "../../../base/git/revision.ts";
import type { Soul } from "../../../base/settings/souls.ts";
import type { Variables } from "../../../base/settings/templates.ts";
import {
  bullets,
  clip,
  fenced,
  oneLine,
  paragraphs,
  quoted,
  shortSha,
  showingInvisible,
} from "../../../base/text/text.ts";
import { promptFor } from "../../agents/prompt.ts";
import { OPINION } from "../../agents/results.ts";
import type { PullRequest } from "../../forges/forge.ts";
import type { Harness } from "../../harness/harness.ts";
import { cloneToRead } from "../../jobs/job.ts";
import type { OrgRepo } from "../../org/org.ts";
import { fitForPublic } from "../../org/privacy.ts";
import { openSession, type SessionInput } from "../../sessions/session.ts";
import { keepNoticed } from "../../sources/backlog/noticed.ts";
import { isHeldBack } from "../../sources/proposals/proposals.ts";
import { tasksOf } from "../../task/store.ts";
import type { OpenTask } from "../../task/task.ts";
import { taskCopy } from "../../task/task-folder.ts";
import type { ReviewResult } from "../../task/verdict.ts";
import { evidenceText } from "../../views/text/proof-text.ts";
import { descriptionOf } from "../../views/text/pull-text.ts";
import { baseFor, baseOf } from "../base.ts";
import type { ReviewJournal } from "../journals.ts";
import { checksText, conversationText, refusalsText, taskVariables } from "../task-brief.ts";
import type { Panel } from "./panel.ts";

const MAX_DIFF_CHARS = 80_000;

export interface ReviewContext {
  repo: OrgRepo;
  task: OpenTask;
  pull: PullRequest;
  /** The default branch, in a mirror that also holds the head. */
  main: Revision;
  ciNotes: readonly string[];
  journal: ReviewJournal;
}

async function reviewVariables(
  harness: Harness,
  { repo, task, pull, main, ciNotes }: ReviewContext,
): Promise<Variables<"light-reviewer">> {
  const head = { gitDir: main.gitDir, sha: pull.head };
  const from = await mergeBase(head, main.sha);
  const patch = showingInvisible(await patchText(head, from, MAX_DIFF_CHARS));
  const { flags = [], probe } = task.pull.change ?? {};
  const history = tasksOf(harness, repo.id).filter((each) => repo.private || !isHeldBack(each, "reviewer"));
  return {
    ...(await taskVariables(task, main)),
    PULL: quoted(`${pull.title}\n\n${descriptionOf(pull.body, task.pull.change?.summary)}`),
    PROOF: paragraphs(
      task.pull.change ? evidenceText(task.pull.change.proof) : "heartbeat has not run the checks on this commit.",
      bullets([...flags, ...ciNotes]),
      probe && `The author's probe:\n\n${fenced(clip(probe, 20_000), "sh")}`,
    ),
    DIFF: paragraphs(
      `Against the base, ${shortSha(from)}:`,
      fenced(clip(patch, MAX_DIFF_CHARS), "diff"),
      patch.length > MAX_DIFF_CHARS && `That is cut short. \`git diff ${shortSha(from)}\` shows all of it.`,
    ),
    CONVERSATION: conversationText(await harness.forge.conversation(repo, pull.number)),
    REFUSED: refusalsText(history, harness.clock.now(), 10) || "Nothing so far.",
  };
}

/** Both reviewers are shown the same, so it is gathered once for each review. */
const gathered = new WeakMap<ReviewContext, ReturnType<typeof reviewVariables>>();

/** The primary reviewer gets a checkout to build and break, and the light one a checkout to read. */
async function inputFor(
  harness: Harness,
  context: ReviewContext,
  role: keyof Panel,
  soul: Soul,
): Promise<SessionInput> {
  const { repo, task, pull, main } = context;
  const [name, revision] = [taskCopy(task.id, role), { gitDir: main.gitDir, sha: pull.head }];
  const variables = await gathered.getOrInsertComputed(context, () => reviewVariables(harness, context));
  const base = role === "primary" ? baseFor(task, await baseOf(harness, repo, main)) : null;
  const copy = base?.usable ? { name, base, revision } : cloneToRead(name, repo.name, revision);
  if (!base) return { copy, prompt: promptFor(harness.settings, soul, "light-reviewer", variables) };
  const CHECKS = base.usable
    ? checksText(base)
    : "None can run here. The checkout is read-only, and has no dependencies.";
  return { copy, prompt: promptFor(harness.settings, soul, "reviewer", { ...variables, CHECKS }) };
}

export async function runReviewer(
  harness: Harness,
  context: ReviewContext,
  role: keyof Panel,
  soul: Soul,
): Promise<ReviewResult | { cause: string }> {
  const { repo, task, main, journal } = context;
  const session = openSession(harness, journal, role, { soul, task, role: "reviewer", result: OPINION });
  const end = session.ended ?? (await session.run(await inputFor(harness, context, role, soul)));
  if (!end.ok) return { cause: end.cause };
  await keepNoticed(
    harness,
    { task, by: "reviewer", key: role, base: main, protect: repo.settings.protect },
    end.result.noticed,
  );

  const shown = (text: string): Promise<string> => fitForPublic(harness, repo, main, text);
  const findings = end.result.findings.map(async ({ path, line, body }) => ({
    path: oneLine(path ?? "", 300),
    line: line && line > 0 ? line : null,
    body: await shown(clip(body, 4000)),
  }));
  return {
    soul: soul.name,
    verdict: end.result.verdict,
    summary: await shown(clip(end.result.summary, 4000)),
    findings: await Promise.all(findings),
    probe: end.result.probe ?? undefined,
  };
}
