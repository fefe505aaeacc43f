import type { Revision } from "../../base/git/revision.ts";
import type { InTurn } from "../../base/state/turns.ts";
import type { Clock } from "../../base/time/time.ts";
import type { Sandbox } from "../jobs/sandbox/sandbox.ts";
import type { ChecksResult } from "./check-result.ts";
import type { Recipe, Written } from "./recipe.ts";

/** What the owner's settings say of every job. */
export interface Limits {
  checkTimeoutMs: number;
  /** For a whole proof, and for checking a base. */
  proofTimeoutMs: number;
  /** Workflows are run even without bubblewrap. Only for heartbeat's own sample. */
  trustsWorkflows?: boolean;
  /** Any text that changes with the sandbox's settings, so that a base is tried again once the owner has mended them. */
  settingsStamp?: string;
}

/** What running a repository's own tools takes. */
export interface ProofContext extends Limits {
  sandbox: Sandbox;
  clock: Clock;
  /** Keeps this process's jobs on one folder apart. The work lane's lock keeps other processes out. */
  inTurn: InTurn;
  /** All that is kept of a repository is under `builds/<project key>/` in here. */
  cacheDir: string;
  /** A few words for someone watching. */
  progress: (text: string) => void;
}

/** From repos.toml. Each command setting that is present replaces what was detected. */
export interface Overrides {
  setup?: readonly string[];
  checks?: readonly string[];
  test?: string;
  fixers?: readonly string[];
  tools?: readonly string[];
  services?: readonly string[];
  /** Allowed beside the registries. */
  hosts?: readonly string[];
  protect: readonly string[];
}

/** Another repository of the org, served read-only so that this one builds. */
export interface Sibling<Commit = Revision> {
  name: string;
  /** Its owner on GitHub. Without one only its default branch is served, by path or as a submodule. */
  org?: string;
  /** Its default branch, in its mirror. */
  revision: Commit;
}

/** A repository at its base commit, which alone decides the checks. */
export interface Project<Commit = Revision> {
  /** Safe as a folder name, and stable through a rename. */
  key: string;
  name: string;
  /** Its owner on GitHub. */
  org?: string;
  defaultBranch: string;
  revision: Commit;
  overrides: Overrides;
  written?: Written;
  siblings: readonly Sibling<Commit>[];
}

/** How a base's recipe went on it. */
interface Examined extends ChecksResult {
  recipe: Recipe;
  checkedAt: number;
  /** Stands for the runner's machine that it was checked on, if it was not the tick's own. */
  machine?: string;
}

type Working = Examined & { usable: true };
type Broken = Examined & { usable: false; cause: string; remedy: string };
export type BaseReport = Working | Broken;

export type Base<Commit = Revision> = Working & { project: Project<Commit> };

/** A base that cannot be set up or built. */
export type Unusable<Commit = Revision> = Broken & { project: Project<Commit> };

/** A change that the ecosystem's own tool made, and that a maintainer would want. */
export interface Fix {
  /** The same for the same fixer on a later base, such as `cargo-clippy`. */
  fixer: string;
  kind: "lint" | "deps";
  title: string;
  /** For the pull request: what ran, and what it changed. */
  summary: string;
  paths: string[];
  /** The fixed tree, as one commit on the base, for `takeChange`. */
  bundle: string;
}
