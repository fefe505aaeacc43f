import type { Tree } from "../../base/git/tree.ts";
import type { AdvisoryRegistry } from "../forges/forge.ts";
import type { ToolFacts } from "../jobs/sandbox/tool-facts.ts";
import type { Commands } from "./commands.ts";
import type { Table } from "./manifest.ts";
import type { Package } from "./package.ts";
import type { Registry } from "./registry.ts";
import type { Runner } from "./reports/runner.ts";

/** All that is known of one language. A pattern for files is tested against a path from the repository's root. */
export interface Ecosystem {
  name: string;
  /** A repository with several is set up and checked from the lowest to the highest. */
  order: number;
  manifests: readonly string[];
  /** Any of these marks a package inside another as standing on its own. */
  lockfiles: readonly string[];
  /** The files that its tests cover. */
  sources: RegExp;
  /** What its tools leave in a clone, as git ignores it. It is never part of a change. */
  litter?: readonly string[];
  /** Points its tools at `cache`. */
  env(
    cache: string,
    siblings: readonly { name: string; org?: string }[],
    lockfiles: readonly string[],
  ): Record<string, string>;
  commands: Commands;
  /** `ci` holds the command lines that CI runs in this folder. */
  detect(tree: Tree, ci: readonly string[]): Promise<Package | null>;
  /** Takes all that was built from the repository's own code out of a cache that is to be kept. */
  trim?(cache: string, tree: Tree, lockfiles: readonly string[]): Promise<void>;
  /** How a set-up command in this folder splits in two, if it does. `variables` names those that are set for it. */
  sharedInstall?(command: string, tree: Tree, variables: readonly string[]): Promise<SharedInstall | null>;
  /** The programs that a package needs, by conda-forge's names, each as `name` or `name=VERSION` as its files write it. */
  tools(tree: Tree): Promise<string[]>;
  /** Its official container image, and the tool that stands in for that. */
  image?: { name: string; tool: string };
  /** The programs that its verdicts depend on. A stored verdict is void once one of them comes, goes or moves. */
  programs: readonly string[];
  sandbox: ToolFacts;
  /** Matches a line of output which shows that code did not compile or import. */
  didNotBuild: RegExp;
  tests?: Tests;
  checkSettings: CheckSettings;
  /** The files that run when a package is built or installed, and a manifest's line that names one. */
  buildScripts?: { files: RegExp; namedBy?: RegExp };
  /** Where a manifest holds named shell commands. `program` matches a call of one, with its arguments as group 1. */
  scriptRunner?: { program: RegExp; scripts(tree: Tree): Promise<Table> };
  dependencies?: Dependencies;
  registry?: Registry;
  /** The tables that may give the `name` and `version` of the package in this folder, the likeliest first. */
  ownPackage?(tree: Tree): Promise<Table[]>;
  publicApi?: PublicApi;
}

/** An install whose first half can be done once for many commits. */
export interface SharedInstall {
  /** The files of the repository that decide what `unpack` writes. */
  inputs: RegExp;
  /** It runs no script of the repository's or of a dependency's. */
  unpack: string;
  /** Where `unpack` may write, from the package's folder. */
  folders: string[];
  /** The rest of the install, which every clone runs. */
  finish: string;
  /** Takes the files away, so that the whole command does not take them for a finished install. */
  undo: string;
  /** The files name the folder that they were unpacked in. */
  holdsPaths?: true;
  /** Where the repository has no lockfile, so that the registry has a say too. */
  unpinned?: {
    /** What `unpack` may write to pin the versions that it chose. */
    lockfile: string;
    /** Whether `finish` is all that remains, by the files that `unpack` left in the package's folder. */
    isWhole(read: (path: string) => string): boolean;
  };
}

interface Tests {
  /** Whether a file is a test itself, in this language. */
  isTest(path: string): boolean;
  /** Each folder of a package has tests of its own, which can be run without the others. */
  byFolder?: true;
  /** What only its tests use, beyond the usual folders. */
  support?: RegExp;
  /** Match a line that declares a test, and one that turns a test off. */
  declares: RegExp;
  skips: RegExp;
  runners: readonly Runner[];
  /** For source files that hold their own tests. Null where the two versions have the same tests. */
  inline?: {
    files: RegExp;
    found(tree: Tree): Promise<boolean>;
    withTestsOf(tests: string, code: string): string | null;
  };
}

/** What decides what the checks do. */
export interface CheckSettings {
  /** The files that do so as a whole. */
  files: RegExp;
  /** Those files also say what is built, so their old versions may not fit new source. */
  listSources?: true;
  /** A file of which only some dotted `keys` do. `members` are the keys that list a workspace's packages. */
  manifest?: { name: string; keys: readonly string[]; members?: readonly string[] };
}

export interface Dependencies {
  /** As GitHub's advisories call the registry. */
  registry: AdvisoryRegistry;
  /** The files that declare them. */
  files: RegExp;
  /** The names that such a file could publish, and those that it takes from a registry. Only strings count. */
  read(text: string, path: string): { gives: unknown[]; uses: unknown[] };
  /** The parts of such a file that may give a dependency's path or git address. */
  locations(text: string): string;
  /** For the name of each file that pins versions, a reader of its entries, which have a `name` and a `version`. */
  pins: [file: RegExp, read: (text: string) => Table[]][];
  /** For each generated lockfile, what brings it in line with its manifest and moves nothing else, if anything does. */
  relock: Record<string, string | null>;
}

export interface PublicApi {
  /** The files that may hold a part of it. */
  files: RegExp;
  /** Matches each public declaration, with its name as group 1. */
  declaration: RegExp;
  /** Whether a package is for others to import. `path` is that of a changed file within it. */
  isLibrary(root: Tree, path: string): Promise<boolean>;
  /** A tool that knows better, where it is installed. `finding` matches a line that names a break, as group 1. */
  checker?: { program: string; command(baseline: string): string[]; finding: RegExp };
}
