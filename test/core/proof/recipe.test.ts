import { expect, test } from "bun:test";
import { openTree } from "../../../scripts/base/git/tree.ts";
import { makeRecipe } from "../../../scripts/core/proof/make-recipe.ts";
import { findPackages } from "../../../scripts/core/proof/packages.ts";
import { checksOf } from "../../../scripts/core/proof/recipe.ts";
import { briefCommand } from "../../../scripts/core/task/proof.ts";
import { ci, crate, packageJson, projectOf, workflow, workshop } from "./bench.ts";

async function planOf(files, overrides, shop = { ...workshop(), trustsWorkflows: true }) {
  const project = projectOf(files, overrides);
  const recipe = await makeRecipe(shop, project);
  return {
    ...recipe,
    setup: recipe.copy.setup.flat(),
    packages: await findPackages(await openTree(project.revision), recipe.ciCalls),
    commands: checksOf(recipe).map(({ command }) => command),
    missing: recipe.leftOut.map(
      ({ what, job, reason, counts }) => `${what || job}: ${reason}${counts ? "" : " (no check)"}`,
    ),
  };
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
    strategy: { matrix: { os: [windows-latest, ubuntu-latest, ubuntu-22.04], features: [a] } }
    steps:
      - uses: actions/cache@v4
      - run: >
          cargo test --workspace
          --features \${{ matrix.features }}
      - { run: cargo test --features win, if: "runner.os == 'Windows'" }
      - { run: cargo clippy -- -W clippy::pedantic, continue-on-error: true }
      - { run: cargo doc --no-deps, env: { RUSTDOCFLAGS: -D warnings } }
  format:
    runs-on: ubuntu-latest
    steps: [{ run: cargo +nightly fmt --all -- --check }]
  mac: { runs-on: macos-latest, steps: [{ run: cargo test --features metal }] }
  publish: { runs-on: ubuntu-latest, steps: [{ run: cargo build --release }, { run: cargo publish }] }
`;

test.each([
  ["Unix", WORKFLOW],
  ["Windows", `\uFEFF${WORKFLOW.replaceAll("\n", "\r\n")}`],
])("a workflow saved on %s gives its Linux checks as they are written, once each", async (_, text) => {
  const { commands, packages, missing } = await planOf({
    "Cargo.toml": "[workspace]\n",
    ".github/workflows/ci.yml": text,
  });
  expect(commands).toEqual([
    "cargo test --workspace --features a",
    "RUSTDOCFLAGS='-D warnings' cargo doc --no-deps",
    "cargo +nightly fmt --all -- --check",
  ]);
  expect(missing).toEqual(["mac: it runs on macOS (no check)", "publish: it publishes with cargo publish (no check)"]);
  expect(packages[0].formatter.command).toBe("cargo +nightly fmt --all");
});

test("a workspace is tested whole even where CI tests only its root", async () => {
  const { commands } = await planOf({ "Cargo.toml": crate("widget", "[workspace]"), ...ci("cargo test") });
  expect(commands).toContain("cargo test --workspace");
});

test("a workflow that does not parse is said to be left out, and the usual checks remain", async () => {
  const plan = await planOf({
    "Cargo.toml": "[",
    ".github/workflows/a.yml": "on: [push",
    ".github/workflows/b.yml": "",
    ...ci('echo "'),
  });
  expect(plan.commands).toEqual(["cargo build", "cargo test"]);
  expect(plan.missing).toEqual([
    expect.stringMatching(/^.github\/workflows\/a.yml: it cannot be read: (?!.*no check)/),
  ]);
});

test.each([
  ["a pull request to the default branch", { pull_request: { branches: ["ma*"] } }, true],
  ["the push of any branch", { push: { "branches-ignore": ["wip/**"] } }, true],
  ["a pull request to another branch", { pull_request: { branches: ["next"] } }, false],
  ["a pull request's closing", { pull_request: { types: ["closed"] } }, false],
  ["a push to the default branch alone", { push: { branches: ["main"] } }, false],
  ["a tag", { push: { tags: ["v*"] } }, false],
  ["a schedule, or the base's own code", { schedule: [{ cron: "0 0 * * *" }], pull_request_target: null }, false],
])("a workflow that starts on %s is run beside the pull request's: %p", async (_, on, taken) => {
  const { commands } = await planOf({
    ...workflow({ a: ["./first"] }),
    ...workflow({ b: ["./second"] }, { on }, "other"),
  });
  expect(commands).toEqual(taken ? ["./first", "./second"] : ["./first"]);
});

test("where no workflow starts on a pull request, the default branch's are run, and that is said", async () => {
  const plan = await planOf(workflow({ a: ["./check"] }, { on: { push: { branches: ["main"] } } }));
  expect([plan.commands, plan.notes]).toEqual([["./check"], [expect.stringContaining("default branch")]]);
});

test("rows that differ in a tool's version count once, and rows that check something else do not", async () => {
  const matrix = { node: [4, 999], ts: ["5.0", "5.8"], shard: [1, 2], include: [{ node: 4, docs: true }] };
  const steps = [
    { uses: "actions/setup-node@v4", with: { "node-version": "${{ matrix.node }}" } },
    "npm install typescript@${{ matrix.ts }}",
    { run: "npm install mocha@2", if: "matrix.node == 4" },
    "./test --shard ${{ matrix.shard }} --on node${{ matrix.node }}",
  ];
  const plan = await planOf(workflow({ test: { strategy: { matrix }, steps }, again: ["./lint"], copy: ["./lint"] }));
  expect(plan.commands).toEqual(["./test --shard 1 --on node999", "./test --shard 2 --on node999", "./lint"]);
  expect(plan.jobs[0].tools).toContain("nodejs=999");
});

test("a job that publishes or has an environment is skipped, and otherwise only the step that needs a secret", async () => {
  const plan = await planOf(
    workflow({
      test: {
        env: { KEY: "${{ secrets.KEY }}" },
        steps: [
          "./unit-tests",
          { run: "./live-tests", env: { TOKEN: "${{ secrets.LIVE }}" } },
          { run: "./paid-tests", if: "env.KEY != ''" },
          './sign "$KEY"',
          { run: "./lint", env: { GITHUB_TOKEN: "${{ github.token }}" } },
          { run: "npm publish", if: "github.ref == 'refs/heads/main'" },
          { run: "npx codecov", env: { TOKEN: "${{ secrets.COVERAGE }}" } },
          { uses: "codecov/codecov-action@v5", with: { token: "${{ secrets.COVERAGE }}" } },
        ],
      },
      staging: { environment: "staging", steps: ["./ship"] },
      release: ["./slow-tests", "npm publish"],
    }),
  );
  expect(plan.commands).toEqual(["./unit-tests", "./lint"]);
  expect(plan.missing).toEqual([
    "./live-tests: it needs a secret",
    "./paid-tests: it needs a secret",
    './sign "$KEY": it needs a secret',
    "npx codecov: it needs a secret (no check)",
    "staging: it has an environment (no check)",
    "release: it publishes with npm publish",
  ]);
});

test("what needs root, Docker, an unknown action or an unknown service is recorded, and apt-get names tools", async () => {
  const steps = [
    "sudo apt-get update && sudo apt-get install -y valgrind",
    "sudo make install",
    "docker build .",
    { id: "scan", uses: "acme/scanner@v1" },
    "./judge ${{ steps.scan.outputs.result }}",
    "./test",
  ];
  const plan = await planOf(workflow({ test: { services: { db: { image: "mongo:7" } }, steps } }));
  expect([plan.commands, plan.jobs[0].tools]).toEqual([["./test"], ["apt:valgrind"]]);
  expect(plan.missing.sort()).toEqual([
    "./judge ${{ unknown.output }}: it depends on a step that is not run",
    "acme/scanner: heartbeat does not run this action",
    "docker build .: it needs Docker",
    "mongo:7: heartbeat cannot start this service",
    "sudo make install: it needs root",
  ]);
});

test("a server that a step starts with Docker is a service if it can be, and otherwise its tests are left out", async () => {
  const plan = await planOf(
    workflow({
      sql: ["docker run -d --name db -p 6543:5432 -e POSTGRES_PASSWORD=a=b postgres:16", "./sql-tests"],
      queue: ["npm ci", "docker compose up -d", "./queue-tests"],
    }),
  );
  expect(plan.jobs).toMatchObject([
    { services: [{ kind: "postgres", ports: [6543], env: { POSTGRES_PASSWORD: "a=b" } }] },
  ]);
  expect(plan.missing).toEqual([
    "docker compose up -d: it needs Docker",
    "./queue-tests: it needs what Docker would have started",
  ]);
});

test("a job that only sums up the others is no check", async () => {
  const done = { needs: ["test"], if: "always()", steps: ["jq -e 'all(.result)' <<< '${{ toJSON(needs) }}'"] };
  expect(await planOf(workflow({ test: ["./test"], done }))).toMatchObject({ commands: ["./test"], missing: [] });
});

test("without a sandbox the defaults are run in place of the workflows, and that is said", async () => {
  const shop = { ...workshop({ kind: "none" }), trustsWorkflows: false };
  const plan = await planOf({ ...packageJson({ test: "jest" }), ...ci("./anything") }, {}, shop);
  expect([plan.commands, plan.notes]).toEqual([["npm test"], [expect.stringContaining("SANDBOX=none")]]);
});

test("the owner's keys replace their own part of CI, and what they replace is not missing", async () => {
  const steps = ["npm ci", "npm run lint", "./generate", { uses: "acme/scanner@v1" }, "npm test"];
  const files = { ...packageJson({ lint: "eslint .", test: "jest" }), ...workflow({ test: steps }) };
  const all = async (overrides) =>
    (await planOf(files, overrides)).jobs.flatMap((job) =>
      job.steps.map(({ command }) => command).filter((command) => !command.startsWith("prepare")),
    );
  expect(await all({ setup: ["./s"] })).toEqual(["./s", "npm run lint", "./generate", "npm test"]);
  expect(await all({ test: "./t" })).toEqual(["npm ci", "npm run lint", "./generate", "./t"]);
  expect(await all({ checks: ["./c"] })).toEqual(["npm ci", "./generate", "./c", "npm test"]);
  expect((await planOf(files, { checks: [] })).leftOut.filter(({ counts }) => counts)).toEqual([]);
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
  const plan = await planOf(packageJson(scripts));
  expect([plan.setup, plan.commands]).toEqual([[], []]);
});

test("Python's tools are those that the repository names", async () => {
  const pyproject = '[project]\nname = "w"\n[project.optional-dependencies]\ntest = ["pytest"]\ndocs = []\n[tool.mypy]';
  const files = { "pyproject.toml": pyproject, "uv.lock": "", "tests/test_w.py": "" };
  const plan = await planOf({ ...files, ...ci("uv run --frozen ruff format --check src", "uv run pytest -x") });
  expect(plan.setup[0]).toBe("uv sync --frozen --extra=test");
  expect(plan.commands).toEqual(["uv run --frozen ruff format --check src", "uv run pytest -x"]);
  expect((await planOf(files)).commands).toEqual([".venv/bin/python -m mypy .", ".venv/bin/python -m pytest"]);
  expect(plan.packages[0].formatter.command).toBe(".venv/bin/ruff format src");
  expect(plan.packages[0].linter).toBeUndefined();
});

test("several ecosystems are found, each in its folder, and examples are not", async () => {
  const web = packageJson({ test: "jest" })["package.json"];
  const files = { "go.mod": "module w", "web ui/package.json": web, "examples/package.json": web, Makefile: "test:\n" };
  expect((await planOf(files)).commands).toEqual(["go build ./...", "cd 'web ui' && npm test", "go test ./..."]);
});

test("a Makefile counts where CI calls it, or where nothing else tests", async () => {
  const files = { Makefile: "test := 1\ncheck: all\n" };
  expect(checksOf(await planOf(files))).toMatchObject([{ command: "make check", role: "test" }]);
  expect((await planOf({ ...files, "go.mod": "module w", ...ci("make -j4 check") })).commands).toContain(
    "make -j4 check",
  );
});

test.each([
  ["$(CC) $(CFLAGS) $< -o test/$@\n\t./test/$@", [".c"]],
  ["$(CC) -c $^\n\t$(CC) all.o -o build/x\n\tbuild/x", [".c"]],
  ["cc test/all.c && ./a.out", [".c"]],
  ["cc test/all.c -o suite\n\tchmod +x suite", []],
  ["$(CC) -o $@ $^", []],
])("C tests count as run only if what they are compiled into is run: %j", async (lines, names) => {
  const Makefile = `test: test/all.c parse.h\n\t${lines}\n`;
  const [check] = checksOf(await planOf({ Makefile, "test/all.c": "", "parse.h": "" }));
  expect(check.suites.names).toEqual(names);
});

test("each setting of repos.toml replaces only its own part", async () => {
  const files = { "go.mod": "module w" };
  expect((await planOf(files, { test: "./t" })).commands).toEqual(["go build ./...", "./t"]);
  const plan = await planOf(files, { checks: ["./c"], setup: [] });
  expect([plan.setup, plan.commands]).toEqual([[], ["./c", "go test ./..."]]);
});

test("rows count once even where their script names one of the versions", async () => {
  const steps = [
    { uses: "actions/setup-node@v4", with: { "node-version": "${{ matrix.node }}" } },
    "./test --on ${{ matrix.node }} --skip-below 10",
  ];
  const plan = await planOf(workflow({ test: { strategy: { matrix: { node: [1, 10, 999] } }, steps } }));
  expect(plan.commands).toEqual(["./test --on 999 --skip-below 10"]);
});

test.each([
  ["nvm install --default 999", ["nodejs=999"]],
  ["rustup update beta && rustup default beta", ["rust=beta"]],
  [{ uses: "pnpm/setup@v1", with: { version: 11, runtime: "node@999" } }, ["pnpm=11", "nodejs=999"]],
])("%j names the job's tools, and is no check", async (step, tools) => {
  const plan = await planOf(workflow({ test: [step, "./test"] }));
  expect(plan).toMatchObject({ commands: ["./test"], missing: [], jobs: [{ tools: expect.arrayContaining(tools) }] });
});

test("the scripts that pnpm runs by a pattern are followed", async () => {
  const scripts = { all: "pnpm run /^all:/", "all:unit": "mocha", other: "eslint" };
  const { ciCalls } = await planOf({ ...packageJson(scripts), ...workflow({ test: ["pnpm all"] }) });
  expect(ciCalls.map(({ line }) => line.split(" ")[0])).toEqual(["pnpm", "pnpm", "mocha"]);
});

test("a linter has the version that its action names", async () => {
  const steps = [
    { uses: "golangci/golangci-lint-action@v4", with: { version: "v1.60" } },
    { uses: "astral-sh/ruff-action@v3", with: { version: "0.4.2" } },
  ];
  expect((await planOf(workflow({ lint: steps }))).jobs[0].tools).toEqual(["golangci-lint=v1.60", "ruff=0.4.2"]);
  const unnamed = async (uses) => (await planOf(workflow({ lint: [{ uses }] }))).jobs[0].tools;
  expect(await unnamed("golangci/golangci-lint-action@v6")).toEqual(["golangci-lint=1"]);
  expect(await unnamed("golangci/golangci-lint-action@v8")).toEqual(["golangci-lint"]);
});

test("a worker's install is as lenient as CI's", async () => {
  const setupWith = async (install) => {
    const files = { "package.json": '{"dependencies": {"a": "1"}}', ...workflow({ test: [install, "npm test"] }) };
    return (await planOf(files)).agentsCopy.setup;
  };
  expect(await setupWith("npm install --legacy-peer-deps")).toEqual([
    ["npm install --prefer-offline --legacy-peer-deps"],
  ]);
  expect(await setupWith("npm install --force typescript@4")).toEqual([["npm install --prefer-offline"]]);
});

test("a step is named by a line that a shell can run", async () => {
  const step = { run: "./check", env: { "cache-key": "a", LEVEL: "2" } };
  expect((await planOf(workflow({ test: [step] }))).commands).toEqual(["LEVEL=2 ./check"]);
});

test("a step with many variables is still named by what it runs", async () => {
  const plan = await planOf(workflow({ unit: ["./test"] }, { env: { WHEELS: "many ".repeat(30) } }));
  expect(plan.commands.map(briefCommand)).toEqual(["./test (unit)"]);
});

test("a second server on the port of the first is not started beside it", async () => {
  const steps = [{ uses: "ankane/setup-mysql@v1" }, "./test", { uses: "ankane/setup-mariadb@v1" }, "./test"];
  expect((await planOf(workflow({ test: steps }))).jobs).toMatchObject([{ services: [{ kind: "mysql" }] }]);
});

test("a job whose matrix an earlier job computes is run once", async () => {
  const list = {
    outputs: { all: "${{ steps.a.outputs.all }}" },
    steps: [{ id: "a", run: "echo all=[1] >>$GITHUB_OUTPUT" }],
  };
  const strategy = { matrix: { node: "${{ fromJSON(needs.list.outputs.all) }}" } };
  const unit = { name: "Node ${{ matrix.node }}", needs: "list", strategy, steps: ["./test"] };
  expect((await planOf(workflow({ list, unit }))).jobs.map(({ name }) => name)).toEqual(["Node …"]);
});

test("files in another language that tests only read are no suite", async () => {
  const files = { ...packageJson({}), "test/find.js": "", "test/tree/a.c": "", "test/tree/a.h": "" };
  expect((await planOf(files)).suites.map(({ id }) => id)).toEqual(["node:."]);
});

test("rows that set up different things are each run, and a job that stands in for another starts on its paths too", async () => {
  const steps = ['echo "DB=${{ matrix.db }}" >>"$GITHUB_ENV"', "./test"];
  expect(
    (await planOf(workflow({ test: { strategy: { matrix: { db: ["sqlite", "pg"] } }, steps } }))).jobs,
  ).toHaveLength(2);
  const filtered = (dir) =>
    workflow({ types: ["./typecheck", "docker build ."] }, { on: { pull_request: { paths: [`${dir}/**`] } } }, dir);
  expect(await planOf({ ...filtered("a"), ...filtered("b") })).toMatchObject({
    jobs: [{ paths: ["**"] }],
    leftOut: [{ paths: ["**"] }],
  });
});

test("a check is not mistaken for an install or an upload", async () => {
  const steps = [
    "cargo llvm-cov --codecov",
    "yarn ci",
    { uses: "someone/jest-coverage-report-action@v2" },
    { uses: "Swatinem/rust-cache@v2" },
  ];
  const retried = { uses: "nick-fields/retry@v3", with: { command: "${{ github.workspace }}/e2e" } };
  const plan = await planOf({ ...packageJson({ ci: "jest" }), ...workflow({ test: [...steps, retried] }) });
  expect(plan.commands).toEqual(["cargo llvm-cov --codecov", "yarn ci", "${{ env.GITHUB_WORKSPACE }}/e2e"]);
  expect(plan.missing).toEqual(["someone/jest-coverage-report-action: heartbeat does not run this action"]);
});

test("a job that is switched by what cannot be known here is run, or is said to be missing", async () => {
  const filter = {
    outputs: { docs: "${{ steps.f.outputs.only_changed }}" },
    steps: [{ id: "f", uses: "tj-actions/changed-files@v4" }],
  };
  const theirs = [
    { uses: "actions/checkout@v4", with: { ref: "${{ github.event.pull_request.head.sha }}" } },
    "./fork-tests",
  ];
  const plan = await planOf({
    ...packageJson({ build: "tsc", e2e: "npm run build && jest e2e" }),
    ...workflow({
      filter,
      test: { needs: "filter", if: "needs.filter.outputs.docs != 'true'", steps: ["npm run build", "./test"] },
      slow: { if: "vars.SLOW == 'true'", steps: ["./slow-tests"] },
      live: { environment: "live", steps: ["npm run e2e"] },
    }),
    ...workflow({ theirs }, { on: "pull_request_target" }, "forks"),
  });
  expect(plan.commands).toEqual(["npm run build", "./test", "./fork-tests"]);
  expect(plan.missing).toEqual(["slow: it needs a variable that is set on GitHub", "live: it has an environment"]);
});

test("a job that only the push of a pull request's branch starts is run", async () => {
  const once = "github.event_name == 'push' || github.event.pull_request.head.repo.full_name != github.repository";
  const plan = await planOf(
    workflow({ lint: ["./lint"], test: { if: once, steps: ["./test"] } }, { on: ["push", "pull_request"] }),
  );
  expect(plan.commands).toEqual(["./lint", "./test"]);
});

test("checks that look like chores are checks, and chores that cannot run here are not missed", async () => {
  const chores = [
    "docker --version",
    "sudo rm -rf /usr/share/dotnet",
    "gh pr comment 1",
    "cat >a <<END\ngit push\nEND",
  ];
  const plan = await planOf(workflow({ test: [...chores, "prove -v", "pipx run ruff check"] }));
  expect(plan.commands).toEqual(["prove -v", "pipx run ruff check"]);
  expect(plan.leftOut.filter(({ counts }) => counts)).toEqual([]);
});

test("the owner's test stands where CI's did, with its variables", async () => {
  const { jobs } = await planOf(workflow({ test: [{ run: "./test", env: { DB: "x" } }, "./stop-server"] }), {
    test: "./t",
  });
  expect(jobs[0].steps).toMatchObject([{ command: "./t", env: { DB: ["x"] } }, { command: "./stop-server" }]);
});

test("the defaults are not run beside a CI that ends with an upload", async () => {
  const steps = ["npm run test", { uses: "actions/upload-artifact@v4", with: { path: "coverage" } }];
  const files = { ...packageJson({ test: "jest" }), "add.test.js": "", ...workflow({ test: steps }) };
  expect((await planOf(files)).commands).toEqual(["npm run test"]);
});

test("a job that may test another commit than the change vouches for no tests", async () => {
  const both = (ref) => [{ uses: "actions/checkout@v4" }, { uses: "actions/checkout@v4", with: { ref } }, "npm test"];
  const files = { ...packageJson({ test: "node test.js" }), "test.js": "" };
  const plan = await planOf({ ...files, ...workflow({ base: both("main"), tag: both("v1") }) });
  expect(plan.jobs.map(({ name }) => name)).toEqual(["base", "defaults"]);
  expect(plan.missing).toEqual(["tag: it also checks out another branch or a tag"]);
});

test("the scripts of a test framework in another language are no suite", async () => {
  const plan = await planOf({ "parse.c": "", "tests/parse_test.c": "", "tests/unity/report.rb": "" });
  expect(plan.suites.map(({ id }) => id)).toEqual([".c"]);
});

test("an action that wants GitHub's token is said to, and an upload that waits for it is not missed", async () => {
  const action = "inputs: { token: { default: '${{ github.token }}' } }\nruns: { using: node20, main: index.js }";
  const upload = { uses: "actions/upload-artifact@v4", with: { path: "${{ steps.own.outputs.path }}" } };
  const plan = await planOf({ "action.yml": action, ...workflow({ test: [{ id: "own", uses: "./" }, upload] }) });
  expect(plan.missing).toEqual(["./action.yml: it needs a GitHub token"]);
});

test("a job is left out if nothing here uploads the artifact that it downloads", async () => {
  const artifact = (verb, name) => ({ uses: `actions/${verb}-artifact@v4`, with: { name } });
  const plan = await planOf(
    workflow({
      build: [{ uses: "acme/pack@v1" }, "./build", artifact("upload", "site")],
      site: { needs: "build", steps: [artifact("download", "site"), "./site-tests"] },
      wheel: { needs: "build", steps: [artifact("download", "wheel"), "./wheel-tests"] },
    }),
  );
  expect(plan.commands).toEqual(["./build", "./site-tests"]);
  expect(plan.missing).toContain("wheel: it needs an artifact from a step that is not run");
});
