import type { Tree } from "../../lib/git/tree.ts";
import type { Ci } from "./ci.ts";

/** In the order that checks run. */
export const ROLES = ["format", "build", "lint", "test"] as const;
export type Role = (typeof ROLES)[number];

export interface Step {
  command: string;
  role: Role;
}

/** Runs a command in the package's folder and gives its output's lines, or null if it failed. */
export type Shell = (command: string, input?: string) => Promise<string[] | null>;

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

/** Updates within the ranges that the manifest allows. */
export interface Updater {
  id: string;
  tool: string;
  /** The files that it may change. The first holds the versions. */
  files: [string, ...string[]];
  /** The direct production dependencies. */
  production(): Promise<string[]>;
  versions(lock: string): { name: string; version: string }[];
  /** What an update must leave as it was, such as the lockfile's own version. */
  format(lock: string): string;
  update(shell: Shell, names: string[], lock: string, cutoff: string): Promise<boolean>;
  /** When a release came out. Undefined where the registry does not say. */
  published(shell: Shell, name: string, version: string): Promise<string | undefined>;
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

export interface Ecosystem {
  name: string;
  manifests: readonly string[];
  /** Any of these marks a package inside another as standing on its own. */
  lockfiles: readonly string[];
  /** The files that its tests cover. */
  sources: RegExp;
  /** Points its tools at `cache`. */
  env(cache: string, siblings: readonly { name: string; org?: string }[]): Record<string, string>;
  /** `ci` holds the commands that run in this folder. */
  detect(tree: Tree, ci: Ci): Promise<Package | null>;
  /** Takes all that was built from the repository's own code out of a cache that is to be kept. */
  trim?(cache: string, tree: Tree, lockfiles: readonly string[]): Promise<void>;
}

/** CI's own checks, and the usual one for each role that CI leaves out. */
export const withDefaults = (fromCi: readonly Step[], usual: readonly Step[]): Step[] => [
  ...fromCi,
  ...usual.filter(({ role }) => !fromCi.some((step) => step.role === role)),
];

export const commandsFor = (role: Role, steps: readonly Step[]): string[] =>
  steps.filter((step) => step.role === role).map((step) => step.command);
