import type { Updater } from "./updater.ts";

/** In the order that checks run. */
export const ROLES = ["format", "build", "lint", "test"] as const;
export type Role = (typeof ROLES)[number];

export interface Step {
  command: string;
  role: Role;
}

/** A tool that rewrites source. */
export interface Rewriter {
  id: string;
  /** As its users call it, such as `rustfmt`. */
  tool: string;
  command: string;
  /** How the pull request names the command, where that is not all of it. */
  shown?: string;
}

export interface Formatter extends Rewriter {
  /** The checks through which CI enforces it. */
  enforcedBy: string[];
}

export interface Linter extends Rewriter {
  /** A command that lists the findings, and the rule that a line of its output names. */
  survey?: { command: string; rule(line: string): string | undefined };
}

/** What one ecosystem found in one folder. Its commands run in that folder. */
export interface Package {
  label: string;
  program: string;
  setup: string[];
  checks: Step[];
  /** What set-up resolves dependencies into, tracked or not. */
  lockfile?: string;
  formatter?: Formatter;
  linter?: Linter;
  updater?: Updater;
}

/** CI's own checks, and the usual one for each role that CI leaves out. */
export const withDefaults = (fromCi: readonly Step[], usual: readonly Step[]): Step[] => [
  ...fromCi,
  ...usual.filter(({ role }) => !fromCi.some((step) => step.role === role)),
];

export const commandsFor = (role: Role, steps: readonly Step[]): string[] =>
  steps.filter((step) => step.role === role).map((step) => step.command);
