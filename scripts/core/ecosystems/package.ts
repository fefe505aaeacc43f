import type { Updater } from "./updater.ts";

/** What is run where CI does not say. */
export interface UsualCheck {
  command: string;
  role: "build" | "lint" | "test";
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
  /** The command lines through which CI enforces it. */
  enforcedBy: string[];
}

export interface Linter extends Rewriter {
  /** A command that lists the findings, and the rule that a line of its output names. */
  survey?: { command: string; rule(line: string): string | undefined };
}

/** What one ecosystem found in one folder. Its commands run in that folder. */
export interface Package {
  label: string;
  setup: string[];
  checks: UsualCheck[];
  /** What CI has to say for its tests to take in a whole workspace, where that is not the default. */
  wholeWorkspace?: RegExp;
  /** What set-up resolves dependencies into, tracked or not. */
  lockfile?: string;
  formatter?: Formatter;
  linter?: Linter;
  updater?: Updater;
}
