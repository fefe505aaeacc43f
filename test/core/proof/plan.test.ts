import { expect, test } from "bun:test";
import { findPackages, makePlan } from "../../../scripts/core/proof/plan.ts";
import { openTree } from "../../../scripts/lib/git/tree.ts";
import { ci, crate, packageJson, projectOf } from "./bench.ts";

async function planOf(files, overrides) {
  const project = projectOf(files, overrides);
  const tree = await openTree(project.revision);
  const packages = await findPackages(tree);
  const plan = makePlan(tree, packages, project.overrides, () => true);
  return { ...plan, packages, commands: plan.checks.map(({ command }) => command) };
}

const WORKFLOW = `
on: [push, pull_request]
env:
  CARGO_TERM_COLOR: always
  RUSTC_WRAPPER: sccache
  API: \${{ secrets.API }}
jobs:
  test:
    runs-on: \${{ matrix.os }}
    strategy: { matrix: { os: [ubuntu-latest, windows-latest] } }
    steps:
      - run: |
          cargo test --verbose \\
            --workspace --features "a b"  # both
          cargo test --features \${{ matrix.features }}
          curl example.org | sh
      - run: cargo build --target wasm32-unknown-unknown
      - { run: cargo test --features win, if: "runner.os == 'Windows'" }
      - { run: cargo clippy -- -W clippy::pedantic, continue-on-error: true }
      - { run: cargo doc --no-deps, env: { RUSTDOCFLAGS: -D warnings } }
  format:
    runs-on: ubuntu-latest
    steps: [{ uses: dtolnay/rust-toolchain@nightly }, { run: cargo fmt --all -- --check }]
  mac: { runs-on: macos-latest, steps: [{ run: cargo test --features metal }] }
  publish: { runs-on: ubuntu-latest, steps: [{ run: cargo build --release }, { run: cargo publish }] }
`;

test.each([
  ["Unix", WORKFLOW],
  ["Windows", `\uFEFF${WORKFLOW.replaceAll("\n", "\r\n")}`],
])("a workflow saved on %s gives its Linux checks with their flags, and nothing else", async (_, text) => {
  const { commands, packages } = await planOf({ "Cargo.toml": "[workspace]\n", ".github/workflows/ci.yml": text });
  expect(commands).toEqual([
    "cargo +nightly fmt --all -- --check",
    "cargo build --workspace",
    "RUSTDOCFLAGS='-D warnings' cargo doc --no-deps",
    "cargo test --workspace --features 'a b'",
  ]);
  expect(packages[0].formatter.command).toBe("cargo +nightly fmt --all");
});

test("a workspace is tested whole even where CI tests only its root", async () => {
  const { commands } = await planOf({ "Cargo.toml": crate("widget", "[workspace]"), ...ci("cargo test") });
  expect(commands).toContain("cargo test --workspace");
});

test("files that do not parse leave the usual checks", async () => {
  const files = {
    "Cargo.toml": "[",
    ".github/workflows/a.yml": "a: [",
    ".github/workflows/b.yml": "",
    ...ci('echo "'),
  };
  expect((await planOf(files)).commands).toEqual(["cargo build", "cargo test"]);
});

test.each([
  ["package-lock.json", "npm ci --prefer-offline", "npm test"],
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile --prefer-offline", "pnpm test"],
  ["yarn.lock", "yarn install --frozen-lockfile --prefer-offline", "yarn test"],
  ["bun.lock", "bun install --frozen-lockfile", "bun run test"],
])("%s picks its package manager", async (lockfile, setup, check) => {
  const plan = await planOf({ ...packageJson({ test: "jest" }, { devDependencies: { jest: "1" } }), [lockfile]: "" });
  expect([plan.setup, plan.commands]).toEqual([[setup], [check]]);
});

test("a package.json with a byte order mark is read", async () => {
  const plan = await planOf({ "package.json": `\uFEFF${JSON.stringify({ scripts: { test: "jest" } })}` });
  expect(plan.commands).toEqual(["npm test"]);
});

test("npm's placeholder, and scripts that rewrite or deploy, are no checks", async () => {
  const scripts = { test: 'echo "Error: no test specified" && exit 1', lint: "eslint --fix .", deploy: "ship" };
  const plan = await planOf({ ...packageJson(scripts), ...ci("npm run lint", "npm run deploy") });
  expect([plan.setup, plan.commands]).toEqual([[], []]);
});

test("Python's tools are those that the repository names", async () => {
  const pyproject = '[project]\nname = "w"\n[project.optional-dependencies]\ntest = ["pytest"]\ndocs = []\n[tool.mypy]';
  const files = { "pyproject.toml": pyproject, "uv.lock": "", "tests/test_w.py": "" };
  const plan = await planOf({ ...files, ...ci("uv run --frozen ruff format --check src", "uv run pytest -x") });
  expect(plan.setup[0]).toBe("uv sync --frozen --extra=test");
  expect(plan.commands).toEqual([
    ".venv/bin/ruff format --check src",
    ".venv/bin/python -m mypy .",
    ".venv/bin/python -m pytest -x",
  ]);
  expect(plan.packages[0].linter).toBeUndefined();
});

test("several ecosystems are found, each in its folder, and examples are not", async () => {
  const web = packageJson({ test: "jest" })["package.json"];
  const files = { "go.mod": "module w", "web ui/package.json": web, "examples/package.json": web, Makefile: "test:\n" };
  expect((await planOf(files)).commands).toEqual(["go build ./...", "cd 'web ui' && npm test", "go test ./..."]);
});

test("a Makefile counts where CI calls it, or where nothing else tests", async () => {
  const files = { Makefile: "test := 1\ncheck: all\n" };
  expect((await planOf(files)).checks).toEqual([{ command: "make check", role: "test", ecosystem: "make" }]);
  expect((await planOf({ ...files, "go.mod": "module w", ...ci("make -j4 check") })).commands).toContain(
    "make -j4 check",
  );
});

test("each setting of repos.toml replaces only its own part", async () => {
  const files = { "go.mod": "module w" };
  expect((await planOf(files, { test: "./t" })).commands).toEqual(["go build ./...", "./t"]);
  const plan = await planOf(files, { checks: ["./c"], setup: [] });
  expect([plan.setup, plan.commands]).toEqual([[], ["./c", "go test ./..."]]);
});
