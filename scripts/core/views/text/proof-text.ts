import { bullets, code, count, fenced, oneLine, paragraphs, tail, withFullStop } from "../../../base/text/text.ts";
import { brokenChecks } from "../../task/attempt.ts";
import { ciOf } from "../../task/ci.ts";
import type { CheckStatus, Proof } from "../../task/proof.ts";
import { briefCommand, isRed } from "../../task/proof.ts";
import type { Change } from "../../task/pull.ts";
import type { Task } from "../../task/task.ts";
import { gapsOf, missingFrom, oldTestsText, someOf, unshownBy } from "../../task/vouching.ts";
import { casesChanged, comparisonText, noEvidenceText } from "./comparison-text.ts";
import { scrubMarkdown } from "./scrub.ts";

/** These keep a pull request's description within the forge's limit. */
const MOST = { rows: 40, passing: 8, sentences: 12, tests: 20, characters: 500 };

const WORDS: Record<CheckStatus, string> = {
  passed: "passes",
  failed: "fails",
  timeout: "times out",
  skipped: "not run",
};

/** These sentences quote a repository's own words. */
const quoting = (sentence: string): string =>
  scrubMarkdown(oneLine(sentence, 4 * MOST.characters), 4 * MOST.characters);

function listed(sentences: readonly string[]): string {
  const more = sentences.length - MOST.sentences;
  const shown = sentences.slice(0, MOST.sentences).map((each) => quoting(oneLine(each, MOST.characters)));
  return bullets([...shown, ...(more > 0 ? [`And ${more} more.`] : [])]);
}

export const regressionText = ({ proven, reason }: NonNullable<Proof["regression"]>): string =>
  `This fix is ${proven ? "proven" : "unproven"}: ${withFullStop(reason.replace(/^\w/, (first) => first.toLowerCase()))}`;

/** For each check, the tests that it newly fails, or why it did not run where no gap has said so. */
export function checkNotes(proof: Proof): string[] {
  return proof.checks.flatMap(({ command, head, detail, newlyFailing = [] }) => {
    const name = code(briefCommand(command));
    if (newlyFailing.length > 0) return `${name} newly fails in ${someOf(newlyFailing)}.`;
    const isTold = gapsOf(proof).some(({ text }) => text.startsWith(`${name} did not run`));
    return head === "skipped" && detail && !isTold ? `${name} did not run: ${code(tail(detail, 250))}` : [];
  });
}

/** Where such a check is red on the base too, it would seem that the repository is at fault. */
const lackedMemory = ({ checks }: Proof): boolean => checks.some(({ detail }) => detail.includes("(SANDBOX_MEMORY)"));

type Check = Proof["checks"][number];

const merelyPasses = ({ base, head }: Check): boolean => base === "passed" && head === "passed";
const staysRed = ({ base, head }: Check): boolean => isRed(base) && isRed(head);

const nameOf = ({ command }: Check): string => quoting(code(briefCommand(command)));

/** One line for the checks that merely pass, and a table of the others. */
function checksText(checks: readonly Check[]): string {
  const passing = [...new Set(checks.filter(merelyPasses).map(nameOf))];
  const unnamed = passing.length - MOST.passing;
  const isGreen = ({ head }: Check): number => Number(head === "passed");
  const others = checks.filter((check) => !merelyPasses(check));
  const rows = (others.length > MOST.rows ? others.toSorted((a, b) => isGreen(a) - isGreen(b)) : others)
    .slice(0, MOST.rows)
    .map((check) => `| ${nameOf(check).replace(/\\*\|/g, "\\|")} | ${WORDS[check.base]} | ${WORDS[check.head]} |`);
  return paragraphs(
    passing.length > 0 &&
      `Checks that pass before and after: ${passing.slice(0, MOST.passing).join(", ")}${unnamed > 0 ? ` and ${unnamed} more` : ""}.`,
    rows.length > 0 && ["| Check | Before | After |", "|---|---|---|", ...rows].join("\n"),
    others.length > rows.length && `And ${count(others.length - rows.length, "more check")}.`,
  );
}

/** The proof without its comparison, which a pull request shows first. */
export function proofTable(proof: Proof): string {
  const { outcome, cause, regression, notes, noComparison, catches, faultSeen } = proof;
  const gaps = gapsOf(proof).map(({ text }) => text);
  // A gap says more than a row of "fails, fails" would. Another job may run the same command to another end.
  const isTold = ({ command }: Check): boolean =>
    gaps
      .slice(0, MOST.sentences)
      .some((text) => text.startsWith(`${code(briefCommand(command))} is red on the base too`));
  const checks = proof.checks.filter((check) => !(staysRed(check) && isTold(check)));
  const redBefore = outcome !== "failed" && checks.some(staysRed);
  const oldTests = oldTestsText(proof, MOST.tests);
  const remarks = listed([...checkNotes(proof), ...notes]);
  return paragraphs(
    checksText(checks),
    redBefore && "What failed before this change is not held against it.",
    gaps.length > 0 && `**${outcome === "partial" ? "Partly checked" : "Not checked"}:**\n\n${listed(gaps)}`,
    cause && `**It fails its checks:** ${quoting(cause)}`,
    oldTests && `**Only a person should merge this.** ${quoting(oldTests)}`,
    // Or markdown would join them to the list of gaps.
    remarks && gaps.length > 0 && !oldTests && "Also:",
    remarks,
    lackedMemory(proof) && "A check was killed for its memory. A higher `SANDBOX_MEMORY` may let it run.",
    regression && quoting(regressionText(regression)).replace(/^This fix is unproven:/, "**$&**"),
    faultSeen && (catches === false ? `**${quoting(faultSeen)}**` : quoting(faultSeen)),
    noComparison && quoting(noEvidenceText(noComparison)),
  );
}

/** All of a proof, for a reader who does not have the pull request's own text. */
export const evidenceText = (proof: Proof): string =>
  paragraphs(proof.comparison && comparisonText(proof.comparison), proofTable(proof));

/** A task's proof in a few words, for the mail. */
export function proofInBrief(task: Task): string | undefined {
  const proof = task.pull?.change?.proof;
  if (!proof) return undefined;
  const { outcome, checks, regression, comparison, catches, oldTestsFailing = [] } = proof;
  const passed = checks.filter(({ head }) => head === "passed").length;
  const words = {
    passed: `${count(passed, "check")} ${passed === 1 ? "passes" : "pass"}`,
    partial: "partly checked",
    unchecked: "not checked",
    failed: "fails its checks",
  };
  const leftToCi = gapsOf(proof).length > 0 && unshownBy(proof, [ciOf(task)], false).length === 0;
  return [
    leftToCi ? `${words[outcome]} here, and CI ran the rest` : words[outcome],
    oldTestsFailing.length > 0 && "fails the base's own tests",
    outcome !== "failed" && regression && `fix ${regression.proven ? "proven" : "unproven"}`,
    comparison && casesChanged(comparison),
    typeof catches === "boolean" && (catches ? "catches a planted fault" : "not shown to catch anything new"),
    lackedMemory(proof) && "a check went over SANDBOX_MEMORY",
  ]
    .filter(Boolean)
    .join(", ");
}

/** What keeps a reviewed change from "Merge these", in a few lines. */
export function missingInBrief(task: Task): string[] {
  const missing = missingFrom(task).map((each) => oneLine(each, MOST.characters));
  return missing.length > 4
    ? [...missing.slice(0, 3), `And ${missing.length - 3} more, in the pull request.`]
    : missing;
}

export const refusedHostsLine = (hosts: readonly string[]): string =>
  hosts.length === 0
    ? ""
    : `The sandbox refused ${hosts.join(", ")}. To allow that, add it to SANDBOX_HOSTS in config.env.`;

/** What went wrong, for the worker that has to mend it. */
export function proofFailure(proof: Proof): string {
  if (proof.comparison) return paragraphs(proof.cause, comparisonText(proof.comparison));
  const oldTests = oldTestsText(proof, MOST.tests);
  const outputs = brokenChecks(proof).map(({ command, detail, newlyFailing = [] }) =>
    paragraphs(
      command.includes("\n") ? fenced(tail(command, 2000), "sh") : `${code(command)}:`,
      newlyFailing.length > 0 &&
        `These fail with the change, and not on the base: ${someOf(newlyFailing, MOST.tests)}.`,
      fenced(tail(detail, 6000)),
    ),
  );
  return paragraphs(
    proof.cause,
    oldTests && `${oldTests} They are run with the change's edits to them undone, so mend the code.`,
    ...outputs,
    proof.refusedHosts.length > 0 && `These hosts cannot be reached: ${proof.refusedHosts.join(", ")}.`,
  );
}

/** Such as `+12 −3`. */
export const linesChanged = ({ added, removed }: Change): string => `+${added} −${removed}`;
