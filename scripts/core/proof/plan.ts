import { posix } from "node:path";
import type { Tree } from "../../lib/git/tree.ts";
import { type Ci, readCi } from "../ecosystems/ci.ts";
import type { Ecosystem } from "../ecosystems/ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { type Package, ROLES, type Step } from "../ecosystems/package.ts";
import { inDir } from "../jobs/shell.ts";
import type { Overrides } from "./context.ts";

const NOT_THE_PRODUCT =
  /^(\.|(docs?|examples?|samples?|tests?|fixtures|testdata|vendor|third[_-]party|node_modules|fuzz|bench\w*|templates?)$)/;

export interface Check extends Step {
  /** Null for the owner's own. */
  ecosystem: string | null;
  /** The program that it needs and that is not installed. */
  missing?: string;
}

/** How a repository is set up and checked. */
export interface Plan {
  ecosystems: string[];
  setup: string[];
  checks: Check[];
  lockfiles: string[];
}

export interface Found extends Package {
  ecosystem: string;
  dir: string;
}

export const ecosystemsOf = (plan: Plan): Ecosystem[] =>
  ECOSYSTEMS.filter(({ name }) => plan.ecosystems.includes(name));

export async function findPackages(tree: Tree): Promise<Found[]> {
  const ci = await readCi(tree);
  const found: Found[] = [];
  for (const ecosystem of ECOSYSTEMS)
    for (const dir of foldersOf(ecosystem, tree, ci)) {
      const commands = ci.commands.filter((command) => command.dir === dir);
      const one = await ecosystem.detect(tree.under(dir), { commands, text: ci.text });
      if (one) found.push({ ...one, ecosystem: ecosystem.name, dir });
    }
  // Beside a language's own tests a Makefile mostly repeats them, so there it counts only if CI calls it.
  const tested = found.some(
    ({ ecosystem, checks }) => ecosystem !== "make" && checks.some(({ role }) => role === "test"),
  );
  const called = (dir: string): boolean =>
    ci.commands.some((command) => command.dir === dir && command.words[0] === "make");
  return found.filter(({ ecosystem, dir }) => ecosystem !== "make" || called(dir) || (dir === "." && !tested));
}

/** The root, and the folders next to it or named by CI that hold a package which is no member of the root's. */
function foldersOf({ manifests, lockfiles }: Ecosystem, tree: Tree, ci: Ci): string[] {
  const holds = (dir: string, names: readonly string[]): boolean =>
    tree.has(...names.map((name) => posix.join(dir, name)));
  const top = tree.files.filter((path) => path.includes("/")).map((path) => path.slice(0, path.indexOf("/")));
  const candidates = new Set([
    ".",
    ...top.filter((dir) => !NOT_THE_PRODUCT.test(dir)),
    ...ci.commands.map(({ dir }) => dir),
  ]);
  return [...candidates].filter(
    (dir) => holds(dir, manifests) && (dir === "." || !holds(".", manifests) || holds(dir, lockfiles)),
  );
}

export function makePlan(
  tree: Tree,
  packages: readonly Found[],
  overrides: Overrides,
  installed: (program: string) => boolean,
): Plan {
  const detected = packages.flatMap(({ checks, dir, ecosystem, program }) =>
    checks.map(
      ({ command, role }): Check => ({
        command: inDir(dir, command),
        role,
        ecosystem,
        ...(!installed(program) && { missing: program }),
      }),
    ),
  );
  const own = (command: string, role: Step["role"]): Check => ({ command, role, ecosystem: null });
  const checks = [
    ...(overrides.checks?.map((command) => own(command, "lint")) ?? detected.filter(({ role }) => role !== "test")),
    ...(overrides.test === undefined ? detected.filter(({ role }) => role === "test") : [own(overrides.test, "test")]),
  ];
  const setup = packages
    .filter(({ program }) => installed(program))
    .flatMap(({ setup, dir }) => setup.map((command) => inDir(dir, command)));
  return {
    ecosystems: [...new Set(packages.map(({ ecosystem }) => ecosystem))],
    setup: [
      ...(tree.has(".gitmodules") ? ["git submodule update --init --recursive"] : []),
      ...(overrides.setup ?? setup),
    ],
    checks: [
      ...new Map(checks.filter(({ command }) => command.trim()).map((check) => [check.command, check])).values(),
    ].sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role)),
    lockfiles: packages.flatMap(({ dir, lockfile }) => (lockfile ? [posix.join(dir, lockfile)] : [])),
  };
}
