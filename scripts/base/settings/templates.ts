import { Problem } from "../problem.ts";
import { prompts } from "./built-in-prompts.ts";
import { nearMiss } from "./near-miss.ts";
import { checkTemplate, promptFiles } from "./prompt-files.ts";

const TASK = ["REPO", "TITLE", "WHY", "KIND", "SIZE", "CONVENTIONS"] as const;
const BUILD = [...TASK, "CHECKS", "PROTECTED", "MINUTES"] as const;
const REVIEW = [...TASK, "PULL", "PROOF", "DIFF", "CONVERSATION", "REFUSED"] as const;

/** The core's templates, each with its own variables. All of them also get `SOUL`, `LANG_GUIDE` and the keys of config.env. */
const CORE = {
  orchestrator: ["REPOS", "WANTED", "MINUTES", "AGAIN"],
  worker: [...BUILD, "PATHS", "EARLIER", "RELATED", "VISIBILITY"],
  repair: [...BUILD, "SUMMARY", "FAILURE"],
  director: [...BUILD, "PATHS", "EARLIER"],
  planner: [...BUILD, "PATHS", "EARLIER", "CASES"],
  rework: [...BUILD, "PULL", "FEEDBACK", "CONVERSATION", "STATE"],
  reviewer: [...REVIEW, "CHECKS"],
  "light-reviewer": REVIEW,
  "recipe-writer": ["REPO", "TRIED", "MINUTES"],
  answer: ["REPO", "QUESTION", "THREAD", "CONVERSATION", "MINUTES"],
  triage: ["REPO", "REPORT", "ISSUES", "CHECKS", "MINUTES"],
  /** Expanded first, and given to the others as `STANDARDS`. */
  standards: [],
} as const;

/**
 * A feature adds to this interface the templates that it hands to `prompts`.
 * @public
 */
export interface Templates extends Readonly<typeof CORE> {}

export const allTemplates = (): Record<string, readonly string[]> =>
  Object.assign({}, CORE, ...prompts.all().map(({ templates }) => templates));

export type Template = keyof Templates;

export type Variables<T extends Template> = Record<Templates[T][number], string>;

export function readTemplates(home: string, shared: readonly string[]): Record<Template, string> {
  const variables = allTemplates();
  const names = Object.keys(variables);
  const texts: Record<string, string> = {};
  for (const prompt of promptFiles(home, "")) {
    const meant = nearMiss(prompt.name, names);
    if (meant) throw new Problem("template", `${prompt.file}: there is no such template.`, `Rename it ${meant}.md.`);
    if (!names.includes(prompt.name)) continue;
    if (!prompt.text.trim()) throw new Problem("template", `${prompt.file}:1: the template is empty.`);
    const own = prompt.name === "standards" ? [] : ["SOUL", "STANDARDS", ...(variables[prompt.name] ?? [])];
    checkTemplate(prompt, [...own, ...shared]);
    texts[prompt.name] = prompt.text;
  }
  return texts as Record<Template, string>;
}
