import { z } from "zod";
import { Problem } from "../problem.ts";
import { agentNames } from "./agent-keys.ts";
import { builtInActNames } from "./cadences.ts";
import { readFrontMatter } from "./front-matter.ts";
import { didYouMean, nearMiss } from "./near-miss.ts";
import { checkTemplate, type PromptFile, promptFiles } from "./prompt-files.ts";
import { Names } from "./typed.ts";

/** Who runs a session: the keys that a soul and a tenant share. */
export const Casting = {
  tier: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["strong", "cheap"]))
    .default("strong"),
  agent: z
    .string()
    .toLowerCase()
    .pipe(z.lazy(() => z.enum(agentNames())))
    .nullish(),
};

const Head = z.strictObject({
  role: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[a-z][a-z-]*$/, "has to be one word, such as worker or reviewer"),
  ...Casting,
  domains: Names.default([]),
  acts: Names.default([]),
});

export type Soul = z.output<typeof Head> & { name: string; file: string; brief: string };

/** The roles that sessions are started for, so some soul has to have each. */
const NEEDED = ["orchestrator", "worker", "director", "planner", "reviewer"];

function readSoul(prompt: PromptFile, variables: readonly string[], tenants: readonly string[]): Soul {
  const { name, file, text, builtIn } = prompt;
  if (!/^[a-z][a-z0-9-]*$/.test(name))
    throw new Problem(
      "template",
      `${file}: a soul cannot have this name.`,
      "Name the file with letters, digits and hyphens.",
    );
  checkTemplate(prompt, variables);
  const { head, body, lineOf } = readFrontMatter(file, text, Head);
  const refuse = (field: string, noun: string, typed: string, meant: string | undefined): Problem =>
    new Problem(
      "template",
      `${file}:${lineOf(field)}: there is no ${noun} ${typed}.${didYouMean(meant)}`,
      "Correct that line. docs/acts.md lists the acts and the roles.",
    );
  const role = !builtIn && nearMiss(head.role, NEEDED);
  if (role) throw refuse("role", "role", head.role, role);
  const acts = [...builtInActNames(), ...tenants];
  const act = builtIn ? undefined : head.acts.find((each) => !acts.includes(each));
  if (act !== undefined) throw refuse("acts", "act", act, nearMiss(act, acts));
  return { ...head, name, file, brief: body };
}

export function readSouls(home: string, variables: readonly string[], tenants: readonly string[] = []): Soul[] {
  const souls = promptFiles(home, "souls").map((prompt) => readSoul(prompt, variables, tenants));
  const missing = NEEDED.find((role) => !souls.some((soul) => soul.role === role));
  if (missing)
    throw new Problem(
      "template",
      `No soul in ${home}/prompts/souls has the role ${missing}.`,
      "Give one that role again.",
    );
  return souls;
}

/** The soul that an act's events are attributed to. One that the owner added comes before a built-in one. A tenant is its own. */
export const soulOfAct = (souls: readonly Soul[], act: string): string =>
  souls.findLast((soul) => soul.acts.includes(act))?.name ?? (builtInActNames().includes(act) ? "heartbeat" : act);
