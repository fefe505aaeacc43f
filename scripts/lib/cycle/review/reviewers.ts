import type { WorkingCopy } from "../../../core/proof/context.ts";
import { readingRoom } from "../../../core/proof/reading-room.ts";
import { openWorkingCopy } from "../../../core/proof/working-copy.ts";
import { promptFor } from "../../agent/prompt.ts";
import { OPINION } from "../../agent/results.ts";
import type { PullRequest } from "../../forge/forge.ts";
import { mergeBase, patchText } from "../../git/diff.ts";
import type { Revision } from "../../git/revision.ts";
import { expectOpenGate } from "../../harness/gate.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../harness/org.ts";
import { fitForPublic } from "../../harness/privacy.ts";
import { runSession } from "../../harness/session.ts";
import { isHeldBack } from "../../proposals/known-findings.ts";
import { proofTable } from "../../report/proof-text.ts";
import { descriptionOf } from "../../report/pull-text.ts";
import type { Task } from "../../rules/task.ts";
import { bullets, clip, fenced, oneLine, paragraphs, quoted, shortSha, showingInvisible } from "../../rules/text.ts";
import type { Voice } from "../../rules/verdict.ts";
import { removeFolder } from "../../sandbox/folders.ts";
import type { Soul } from "../../settings/souls.ts";
import type { Variables } from "../../settings/templates.ts";
import type { Journal } from "../../state/journal.ts";
import { tasksOf } from "../../state/tasks.ts";
import { baseOf, proofContextOf } from "../base.ts";
import { checksText, conversationText, refusalsText, taskVariables } from "../task-brief.ts";
import { taskFolder } from "../task-folder.ts";
import type { Panel } from "./panel.ts";

const MAX_DIFF_CHARS = 80_000;

export interface Hearing {
  repo: OrgRepo;
  task: Task;
  pull: PullRequest;
  /** The default branch, in a mirror that also holds the head. */
  main: Revision;
  ciNotes: readonly string[];
  journal: Journal;
}

async function reviewVariables(
  harness: Harness,
  { repo, task, pull, main, ciNotes }: Hearing,
): Promise<Variables<"light-reviewer">> {
  const head = { gitDir: main.gitDir, sha: pull.head };
  const from = await mergeBase(head, main.sha);
  const patch = showingInvisible(await patchText(head, from, MAX_DIFF_CHARS));
  const flags = task.change?.flags ?? [];
  const history = tasksOf(harness, repo.id).filter((each) => repo.private || !isHeldBack(each, "reviewer"));
  return {
    ...(await taskVariables(task, main)),
    PULL: quoted(`${pull.title}\n\n${descriptionOf(pull.body)}`),
    PROOF: paragraphs(
      task.change ? proofTable(task.change.proof) : "heartbeat has not run the checks on this commit.",
      bullets([...flags, ...ciNotes]),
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

/** One reviewer's session. The primary gets a checkout to build and break, and the light one a checkout to read. */
export async function hear(
  harness: Harness,
  hearing: Hearing,
  seat: keyof Panel,
  soul: Soul,
): Promise<Voice | { cause: string }> {
  const { repo, task, pull, main, journal } = hearing;
  const folder = taskFolder(harness, task.id, seat);
  const revision = { gitDir: main.gitDir, sha: pull.head };
  const prepare = async (): Promise<{ place: WorkingCopy; prompt: string }> => {
    expectOpenGate(harness, soul);
    const variables = await reviewVariables(harness, hearing);
    const base = seat === "primary" ? await baseOf(harness, repo, main) : null;
    const place = base?.usable
      ? await openWorkingCopy(proofContextOf(harness), base, revision, folder)
      : await readingRoom(folder, [{ name: repo.name, revision }], repo.name);
    if (!base) return { place, prompt: promptFor(harness.settings, soul, "light-reviewer", variables) };
    const CHECKS = base.usable ? checksText(base) : "None can run here, and the checkout is read-only.";
    return { place, prompt: promptFor(harness.settings, soul, "reviewer", { ...variables, CHECKS }) };
  };
  const end = await runSession(harness, journal, seat, {
    soul,
    task,
    role: "reviewer",
    result: OPINION,
    prepare,
  }).finally(() => removeFolder(folder));
  if (!end.ok) return { cause: end.cause };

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
  };
}
