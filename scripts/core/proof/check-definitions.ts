import { posix } from "node:path";
import { type Revision, readFileAt } from "../../lib/git/revision.ts";
import { fromJson, fromToml, table } from "../ecosystems/manifest.ts";

const WHOLE_FILES = [
  /^((GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|\.pre-commit-config\.yaml|\.?codecov\.ya?ml)$/,
  /^(\.?(clippy|rustfmt)\.toml|rust-toolchain(\.toml)?|deny\.toml|nextest\.toml)$/,
  /^(\.(eslint|prettier|mocha|tap|nyc|c8|npm|yarn)(rc|ignore)(\.\w+)?|(eslint|prettier|jest|vitest|ava|playwright)\.config\.\w+)$/,
  /^(biome\.jsonc?|tsconfig[\w.-]*\.json|bunfig\.toml)$/,
  /^((pytest|tox|\.?mypy)\.ini|setup\.cfg|\.?ruff\.toml|\.flake8|\.coveragerc|(conftest|noxfile)\.py|\.golangci\.\w+)$/,
];

/** The parts of each manifest that decide what is checked. */
const SECTIONS = new Map<string, (text: string) => unknown[]>([
  [
    "package.json",
    (text) => pick(fromJson(text), "scripts workspaces jest mocha ava tap c8 nyc eslintConfig prettier standard xo"),
  ],
  [
    "Cargo.toml",
    (text) => {
      const manifest = fromToml(text);
      return [
        pick(manifest, "lints test profile"),
        pick(manifest.workspace, "lints members default-members exclude"),
        pick(manifest.lib, "test doctest harness"),
        pick(manifest.package, "autotests"),
        pick(manifest.features, "default"),
      ];
    },
  ],
  ["pyproject.toml", (text) => pick(fromToml(text).tool, "pytest ruff mypy black coverage tox pyright")],
]);

const pick = (value: unknown, keys: string): unknown[] => keys.split(" ").map((key) => table(value)[key]);

/** Whether a file can decide what the checks do. */
function definesChecks(path: string): boolean {
  const name = posix.basename(path);
  return (
    SECTIONS.has(name) ||
    WHOLE_FILES.some((pattern) => pattern.test(name)) ||
    /(^|\/)\.cargo\/config(\.toml)?$/.test(path)
  );
}

/** The paths of a change that alter the checks. A manifest counts only if such a part of it changed. */
export async function editedChecks(base: Revision, head: Revision, paths: readonly string[]): Promise<string[]> {
  const edited: string[] = [];
  for (const path of paths.filter(definesChecks)) {
    const sections = SECTIONS.get(posix.basename(path));
    const at = async (revision: Revision): Promise<unknown> => sections?.((await readFileAt(revision, path)) ?? "");
    if (!sections || !Bun.deepEquals(await at(base), await at(head))) edited.push(path);
  }
  return edited;
}
