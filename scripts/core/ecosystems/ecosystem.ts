import type { Tree } from "../../lib/git/tree.ts";
import type { Commands } from "./commands.ts";
import type { Package } from "./package.ts";
import type { Runner } from "./reports/runner.ts";

/** All that is known of one language. A pattern for files is tested against a path from the repository's root. */
export interface Ecosystem {
  name: string;
  manifests: readonly string[];
  /** Any of these marks a package inside another as standing on its own. */
  lockfiles: readonly string[];
  /** The files that its tests cover. */
  sources: RegExp;
  /** Points its tools at `cache`. */
  env(cache: string, siblings: readonly { name: string; org?: string }[]): Record<string, string>;
  commands: Commands;
  /** `ci` holds the command lines that CI runs in this folder. */
  detect(tree: Tree, ci: readonly string[]): Promise<Package | null>;
  /** Takes all that was built from the repository's own code out of a cache that is to be kept. */
  trim?(cache: string, tree: Tree, lockfiles: readonly string[]): Promise<void>;
  /** The programs that a package needs, by conda-forge's names, each as `name` or `name=VERSION` as its files write it. */
  tools(tree: Tree): Promise<string[]>;
  hasTests(tree: Tree): Promise<boolean>;
  tests?: Tests;
  checkSettings: CheckSettings;
}

export interface Tests {
  /** Whether a file is a test itself, in this language. */
  isTest(path: string): boolean;
  /** What only its tests use, beyond the usual folders. */
  support?: RegExp;
  runners: readonly Runner[];
  /** For source files that hold their own tests. Null where the two versions have the same tests. */
  inline?: { files: RegExp; withTestsOf(tests: string, code: string): string | null };
}

/** What decides what the checks do. */
export interface CheckSettings {
  /** The files that do so as a whole. */
  files: RegExp;
  /** A file of which only some dotted `keys` do. `members` are the keys that list a workspace's packages. */
  manifest?: { name: string; keys: readonly string[]; members?: readonly string[] };
}
