import { listFiles } from "../../../base/git/revision.ts";
import { messageOf, PROBLEMS, Problem, Wait } from "../../../base/problem.ts";
import { oneLine } from "../../../base/text/text.ts";
import { baseOf, branchNameClash, whyUnusable } from "../../cycle/base.ts";
import { adoptPulls } from "../../cycle/reconcile/adopt.ts";
import { isNobodysFault } from "../../cycle/task-run.ts";
import { withWrittenRecipe } from "../../cycle/write-recipe.ts";
import type { Harness } from "../../harness/harness.ts";
import { machineOf, runnerFor, usualRunner } from "../../jobs/place.ts";
import { runJob } from "../../jobs/run-job.ts";
import { headOf, type OrgRepo, topicIn, workedOn } from "../../org/org.ts";
import type { Base } from "../../proof/context.ts";
import { raiseAlert } from "../../schedule/alerts.ts";
import { clearDamage } from "../../schedule/damage.ts";
import { holds } from "../../schedule/holds.ts";
import { tasksOf } from "../../task/store.ts";
import type { Task, Topic } from "../../task/task.ts";
import { noticeRedRecipe } from "../red-branch/by-recipe.ts";
import { type CodeFacts, readCodeFacts } from "./code-facts.ts";
import { type IssueInFull, nextIssues } from "./issue-rotation.ts";
import type { Chosen } from "./sweep-choice.ts";

/** What only an orchestrator reads. */
interface Facts extends CodeFacts {
  /** The issues whose turn it is. */
  issues: IssueInFull[];
}

/** All that scripts can learn of a repository before any model looks at it. */
export interface Surveyed extends Chosen {
  base: Base;
  files: ReadonlySet<string>;
  history: Task[];
  fixes: Topic[];
  /** Gathered when they are first asked for, since many a survey leads to no session. */
  facts(): Promise<Facts>;
}

async function look(
  harness: Harness,
  chosen: Chosen,
  org: readonly OrgRepo[],
): Promise<Surveyed | { skipped: string }> {
  const { repo, trouble } = chosen;
  if (trouble) throw trouble;
  const head = await headOf(harness, repo, "if-moved");
  if (!head) return { skipped: "it is empty" };
  const clash = await branchNameClash(head);
  if (clash) throw new Error(clash);
  // Reading shows a damaged refusal, which the forge has to give back before its topic can be picked again.
  tasksOf(harness, repo.id);
  await clearDamage(harness);
  await adoptPulls(harness, repo);
  const base = await baseOf(harness, repo, head, org, withWrittenRecipe);
  const found = base.usable && harness.settings.SLATE.small > 0 ? await runJob(harness, { is: "fixers", base }) : [];
  await noticeRedRecipe(harness, repo, base, found);
  if (!base.usable) return { skipped: whyUnusable(base) };
  const fixes = found.map(
    ({ fixer, kind, title, summary, paths }): Topic => ({
      ...topicIn(repo),
      title,
      kind,
      paths,
      fixer,
      why: summary,
      size: "small",
      source: "fixer",
      issue: null,
    }),
  );
  const files = new Set(await listFiles(head));
  const gather = async (): Promise<Facts> => ({
    ...(await readCodeFacts(base.project.revision, files)),
    issues: await nextIssues(harness, repo, chosen.activity.issues),
  });
  let gathered: Promise<Facts> | undefined;
  return { ...chosen, base, fixes, files, history: tasksOf(harness, repo.id), facts: () => (gathered ??= gather()) };
}

/** While such a runner does not answer, there are repositories elsewhere to go on with. */
function hasOwnRunner(harness: Harness, { name }: OrgRepo, org: readonly OrgRepo[]): boolean {
  const runner = runnerFor(harness, [name]);
  return (
    runner !== usualRunner(harness.settings) && workedOn(org).some((each) => runnerFor(harness, [each.name]) !== runner)
  );
}

function isAgentHeld(harness: Harness, repo: string): boolean {
  const machine = machineOf(harness.settings, runnerFor(harness, [repo]));
  return machine !== undefined && holds.read(harness).holds.some((hold) => hold.machine === machine);
}

/** Whatever is wrong with one repository, the others go on. */
export async function survey(
  harness: Harness,
  chosen: Chosen,
  org: readonly OrgRepo[],
): Promise<Surveyed | { skipped: string }> {
  try {
    return await look(harness, chosen, org);
  } catch (error) {
    const { id, name } = chosen.repo;
    if (
      error instanceof Wait &&
      (error.remedy || isAgentHeld(harness, name)) &&
      hasOwnRunner(harness, chosen.repo, org)
    )
      return { skipped: error.message };
    if (isNobodysFault(error)) throw error;
    const hasOwnRemedy = error instanceof Problem && error.remedy !== PROBLEMS[error.code].remedy;
    const remedy = hasOwnRemedy
      ? error.remedy
      : "It is tried again in the next cycle. To leave it out, give it `skip = true` in repos.toml.";
    await raiseAlert(harness, {
      code: "repo-unusable",
      subject: id,
      message: `${name} is skipped: ${messageOf(error)}`,
      remedy,
    });
    return { skipped: oneLine(messageOf(error), 300) };
  }
}
