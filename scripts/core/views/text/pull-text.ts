import { z } from "zod";
import { withLinksInline } from "../../../base/text/markdown-links.ts";
import { bullets, paragraphs } from "../../../base/text/text.ts";
import { marker, readMarker } from "../../forges/marker.ts";
import type { Proved } from "../../task/events.ts";
import { Pull, type Review, Verdict } from "../../task/pull.ts";
import { hasLaterSteps, placeInSeries } from "../../task/series.ts";
import { isRequest, type Task, TaskRecord } from "../../task/task.ts";
import { findingText } from "../../task/verdict.ts";
import { comparisonText, folded, foldedProbe } from "./comparison-text.ts";
import { proofTable } from "./proof-text.ts";
import { scrubMarkdown } from "./scrub.ts";

/** Who the footers name. */
export interface Byline {
  org: string;
  owner: string;
}

const TaskMarker = TaskRecord.pick({
  id: true,
  title: true,
  size: true,
  kind: true,
  source: true,
  fixer: true,
  issue: true,
  breakage: true,
  update: true,
  paths: true,
}).extend({ fingerprint: Pull.shape.fingerprint });
export const readTaskMarker = (body: string): z.infer<typeof TaskMarker> | undefined =>
  TaskMarker.safeParse(readMarker("task", body)).data;

const VerdictMarker = z.object({ head: z.string(), verdict: Verdict });
export const readVerdictMarker = (body: string): z.infer<typeof VerdictMarker> | undefined =>
  VerdictMarker.safeParse(readMarker("verdict", body)).data;

const footer = (text: string): string => `---\n_${scrubMarkdown(text, 400)}_`;

export const openedFooter = ({ org, owner }: Byline, more = ""): string =>
  footer(`Opened by the ${org} heartbeat agent. ${owner.replace(/^the /, "The ")} has not reviewed this yet.${more}`);

const HOW_TO_RETRY =
  " Closing it is a no for good. For another attempt, close it and comment `/heartbeat retry`, with any advice.";

const END_OF_COMPARISON = marker("comparison", {});
/** Whoever edits the description sees these words. */
const END_OF_DESCRIPTION = marker("description", "Each revision rewrites the evidence below.");

const scrubSummary = (summary: string): string => scrubMarkdown(summary, 6000);

/** A worker's summary, as a pull request shows it. */
export const describing = (summary: string): string => scrubSummary(withLinksInline(summary));

/** Each way in which a pull request may show a summary that nobody has edited. Older ones have links as text. */
export const formsOf = (summary: string): string[] => [describing(summary), scrubSummary(summary), summary];

/** The comparison, then the `description`, and then the rest of the evidence. */
export function pullBody(
  task: Task,
  { change, fingerprint }: Omit<Proved, "base">,
  byline: Byline,
  description = describing(change.summary),
): string {
  const { proof, probe, fault } = change;
  const { id, size, kind, source, fixer, issue, breakage, update } = task;
  // The owner's request may hold notes that were never meant for the forge.
  const title = isRequest(task) ? change.title : task.title;
  return paragraphs(
    proof.comparison && paragraphs(comparisonText(proof.comparison), probe && foldedProbe(probe), END_OF_COMPARISON),
    description,
    END_OF_DESCRIPTION,
    task.series && `Step ${placeInSeries(task)}.`,
    issue !== null && `${change.completes && !hasLaterSteps(task) ? "Closes" : "Part of"} #${issue}.`,
    update && `Replaces #${update.number}.`,
    change.flags.length > 0 &&
      `**Take note**\n\n${bullets(change.flags.slice(0, 12).map((flag) => scrubMarkdown(flag, 600)))}`,
    proofTable(proof),
    fault && typeof proof.catches === "boolean" && folded("The planted fault", fault, "diff"),
    openedFooter(byline, HOW_TO_RETRY),
    marker("task", {
      id,
      title,
      size,
      kind,
      source,
      fixer,
      issue,
      breakage,
      update,
      paths: change.paths.slice(0, 40),
      fingerprint,
    }),
  );
}

const COMPARISON = new RegExp(
  String.raw`^\*\*[\d,]+ of [\d,]+ cases? changed\*\*[^]*?${RegExp.escape(END_OF_COMPARISON)}\s*`,
  "m",
);
const FOOTER = /\n\n---\n_Opened by|<!-- heartbeat:task /;
const EVIDENCE =
  /\n\n(?:\*\*Take note\*\*\n\n- |Checks that pass before and after: |\| Check \| Before \| After \|\n|\*\*(?:Not|Partly) checked:)/;

/** What stands in a part of `body` before the evidence, without heartbeat's own lines on the task's step, issue and update. */
function beforeEvidence(text: string, body: string): string {
  const parts = (text.split(EVIDENCE)[0] ?? "").split("\n\n");
  const { issue, update } = readTaskMarker(body) ?? {};
  const own = [
    String.raw`Step \d+ of \d+`,
    issue && `(Closes|Part of) #${issue}`,
    update && `Replaces #${update.number}`,
  ];
  for (const line of own) {
    const at = line ? parts.findLastIndex((part) => new RegExp(`^${line}\\.$`).test(part)) : -1;
    if (at >= 0) parts.splice(at, 1);
  }
  return parts.join("\n\n");
}

/** The model's and the owner's part of a body that `pullBody` wrote, or all of any other. `summary` is the one on record. */
export function descriptionOf(body: string, summary = ""): string {
  const whole = body.replaceAll("\r\n", "\n").replace(COMPARISON, "");
  const [, above, below = ""] = /^(.*?)<!-- heartbeat:description [^\n]*?-->(.*)/s.exec(whole) ?? [];
  // The owner may have written just below the marker, which the page does not show.
  if (above !== undefined) return paragraphs(above.trim(), EVIDENCE.test(below) && beforeEvidence(below, whole).trim());
  if (!FOOTER.test(whole)) return whole.trim();

  // Without a marker, it ends where the evidence seems to start, which is never within the summary.
  const [text = ""] = `\n\n${whole}`.split(FOOTER);
  const known = formsOf(summary)
    .map((form) => `\n\n${form}`)
    .find((form) => summary && text.includes(form));
  const from = known ? text.indexOf(known) + known.length : 0;
  return (text.slice(0, from) + beforeEvidence(text.slice(from), whole)).trim();
}

export function reviewBody(review: Review, notes: readonly string[], { org, owner }: Byline): string {
  const findings = review.findings.map((finding) =>
    findingText({ ...finding, body: scrubMarkdown(finding.body, 2500) }),
  );
  const by = review.reviewers.length > 0 ? ` (${review.reviewers.join(", ")})` : "";
  return paragraphs(
    `**Verdict: ${review.verdict}**`,
    scrubMarkdown(review.summary, 3000),
    ...findings,
    review.probe && foldedProbe(review.probe),
    ...notes.map((note) => scrubMarkdown(note, 600)),
    footer(
      `An automated review of ${review.head.slice(0, 7)} by the ${org} heartbeat agent${by}. It does not speak for ${owner}.`,
    ),
    marker("verdict", { head: review.head, verdict: review.verdict }),
  );
}

/** It has room for a whole description. */
export const replyBody = (text: string, { org }: Byline): string =>
  paragraphs(scrubMarkdown(text, 12_000), footer(`Written by the ${org} heartbeat agent.`));
