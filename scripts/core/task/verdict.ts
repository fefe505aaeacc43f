import { code, fenced, paragraphs, visibleText } from "../../base/text/text.ts";
import type { Finding, Review, Verdict } from "./pull.ts";

export interface ReviewResult {
  soul: string;
  verdict: Verdict;
  summary: string;
  findings: Finding[];
  /** As the reviewer wrote it, before any guard. */
  probe?: string;
}

const MAX_FINDINGS = 15;

const HOW_TO_MEET_PROBE =
  "The reviewer's probe follows, and will be run on your revision. Undo each difference that is not meant. Where one is, say so in the description, and have your own `probe` print those cases just as this one does, input and result.";

/** A finding, as a review's body lists it. */
export const findingText = ({ path, line, body }: Finding): string =>
  paragraphs(path && `**${code(line ? `${path}:${line}` : path)}**`, body);

/** A review's body, less the findings that are shown beside their lines. */
export const withoutFindings = (body: string, beside: readonly Finding[]): string =>
  beside.reduce((rest, finding) => rest.replace(`\n\n${findingText(finding)}\n\n`, "\n\n"), body);

/** A review, as its worker is given it. */
export function reviewFeedback({ summary, findings, probe }: Review): string {
  const found = findings.map(({ path, line, body }) => `${path}${line ? `:${line}` : ""}\n${body}`);
  const text = paragraphs(...[summary, ...found].map(visibleText));
  return paragraphs(
    `The reviewers ask for a revision:\n\n${fenced(text, "text")}`,
    probe && `${HOW_TO_MEET_PROBE}\n\n${fenced(probe, "sh")}`,
  );
}

/** A verdict that heartbeat may not act on, as the owner is told it. */
export const objection = ({ verdict, summary }: Review): string =>
  `${verdict === "close" ? "The reviewer would close it" : "The reviewers ask for changes"}: ${summary}`;

/** Either reviewer can ask for a revision. Only the primary can close. */
export function jointVerdict(
  primary: ReviewResult | null,
  light: ReviewResult | null,
): { verdict: Verdict; summary: string; findings: Finding[]; reviewers: string[] } {
  const results = [primary, light].filter((result) => result !== null);
  const objects = results.some(({ verdict }) => verdict !== "merge");
  const verdict = primary?.verdict === "close" ? "close" : objects ? "revise" : "merge";
  // Whoever decided speaks first, and a light reviewer who only agrees adds nothing to read.
  const speakers = results
    .filter((result) => result === results[0] || (result.verdict !== "merge" && verdict !== "close"))
    .sort((a, b) => Number(a.verdict === "merge") - Number(b.verdict === "merge"));
  const findings = results.flatMap((result) => result.findings);
  const distinct = findings.filter(
    (finding, at) => at === findings.findIndex((other) => Bun.deepEquals(other, finding)),
  );
  const summaries = new Set(
    speakers.map((result, at) =>
      at === 0 || result.summary === speakers[0]?.summary ? result.summary : `The other reviewer: ${result.summary}`,
    ),
  );
  return {
    verdict,
    summary: paragraphs(...summaries),
    findings: distinct.slice(0, MAX_FINDINGS),
    reviewers: results.map(({ soul }) => soul),
  };
}
