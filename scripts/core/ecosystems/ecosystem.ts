import type { Tree } from "../../lib/git/tree.ts";
import type { Ci } from "./ci.ts";
import type { Package } from "./package.ts";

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
