import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { turns } from "../../../scripts/base/state/turns.ts";
import { HOUR } from "../../../scripts/base/time/time.ts";
import { channelAddress } from "../../../scripts/core/jobs/conda-forge.ts";
import { addTool, installedTools, MAX_TOOLS_BYTES } from "../../../scripts/core/jobs/tool-cache.ts";
import { namesForApt } from "../../../scripts/core/jobs/tool-table.ts";
import { condaRange, nearRanges, rangeOf } from "../../../scripts/core/jobs/tool-versions.ts";
import { machineHas, provideTools, toolsFor } from "../../../scripts/core/jobs/tools.ts";
import { SANDBOX, testWith } from "../../support/needs.ts";
import { sandboxOf } from "../../support/sandbox.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const NOW = Date.UTC(2026, 0, 15);

test.each([
  ["nodejs", "24", ">=24.0.0,<25.0.0"],
  ["nodejs", "v20.x", ">=20.0.0,<21.0.0"],
  ["nodejs", "^18.18 || >=22.12", ">=18.18.0,<19.0.0|>=22.12.0"],
  ["nodejs", "lts/*", ">=24.0.0,<25.0.0"],
  ["nodejs", "lts/-1", ">=22.0.0,<23.0.0"],
  ["nodejs", "lts/Iron", ">=20.0.0,<21.0.0"],
  ["nodejs", "latest", ">=24.0.0"],
  ["python", "3.10", ">=3.10.0,<3.11.0"],
  ["python", ">=3.9, !=3.9.1, <4", ">=3.9.0,<4.0.0"],
  ["python", "~=3.11", ">=3.11.0,<4.0.0"],
  ["python", "==3.12.*", ">=3.12.0,<3.13.0"],
  ["go", "stable", ">=1.24.0"],
  ["rust", "stable", ">=1.84.0"],
  ["ruby", "ruby-3.3.1", "==3.3.1"],
  ["openjdk", "1.8", ">=8.0.0,<9.0.0"],
  ["pnpm", "10.4.1+sha512.c753", "==10.4.1"],
])("%s=%s is asked for as %s", (name, written, asked) => {
  expect(condaRange(rangeOf(name, written, NOW))).toBe(asked);
});

test("another patch stands in, and another minor only where that is no line of its own", () => {
  expect(nearRanges("nodejs", "20.11.1")).toEqual(["20.11.x", "20.x"]);
  expect(nearRanges("python", "3.12.1")).toEqual(["3.12.x"]);
  expect([nearRanges("python", "3.12"), nearRanges("nodejs", ">=22.12")]).toEqual([[], []]);
});

test("programs and Debian's packages lead to their tools", () => {
  const programs = ["ctest", "bundle", "mvn", "redis-cli", "psql", "just", "rm", "constructor"];
  expect(programs.map(toolsFor)).toEqual(["cmake", "ruby", "maven", "redis-server", "postgresql", "just", null, null]);
  expect(["ninja-build", "libpq-dev", "libasound2", "python3-yaml", "valgrind"].map(namesForApt)).toEqual([
    ["ninja"],
    ["libpq-devel", "libpq", "pq"],
    [],
    [],
    ["valgrind"],
  ]);
});

/** A machine that has these programs and no others. */
function machine(programs) {
  const bin = writeFiles(scratch(), programs);
  const sandbox = sandboxOf(SANDBOX, { path: bin });
  const which = (program) => (program in programs ? join(bin, program) : null);
  const context = { sandbox: { ...sandbox, which }, inTurn: turns(), cacheDir: scratch(), now: NOW, said: [] };
  return Object.assign(context, { clock: { now: () => context.now }, progress: (text) => context.said.push(text) });
}
const NODE = { node: "#!/bin/sh\necho v20.20.2" };

describe("the machine's own tool", () => {
  test("is used where its version fits, or is of the same line", async () => {
    const context = machine({ ...NODE, rustc: "#!/bin/sh\necho rustc 1.93.0-nightly" });
    const asked = ["nodejs=20.x", "node=>=18", "nodejs", "apt:node", "rust=nightly", "nodejs=20.11.1"];
    expect(await provideTools(context, asked)).toEqual({ mounts: [], path: [], env: {}, missing: [] });
    const has = await Promise.all(["nodejs=20", "nodejs=22", "just", "a/b"].map((tool) => machineHas(context, tool)));
    expect(has).toEqual([true, false, false, false]);
  });

  test("is named where the right version cannot be had, with how to get micromamba", async () => {
    const reason = expect.stringMatching(/micromamba.* is not installed.*micro\.mamba\.pm/);
    expect((await provideTools(machine(NODE), ["nodejs=24", "just"])).missing).toEqual([
      { tool: "nodejs=24", reason, instead: "nodejs 20.20.2" },
      { tool: "just", reason },
    ]);
  });

  test("of another minor version stands in for a linter, and is said to", async () => {
    const context = machine({ "golangci-lint": "#!/bin/sh\necho golangci-lint has version 2.12.2" });
    const { missing } = await provideTools(context, ["golangci-lint=v2.6.2"]);
    expect(missing).toMatchObject([{ instead: "golangci-lint 2.12.2" }]);
  });

  test("does not pass for two versions", async () => {
    expect((await provideTools(machine(NODE), ["nodejs=20", "nodejs=22"])).missing).toEqual([
      { tool: "nodejs=22", reason: "a job has one version of each tool", instead: "nodejs 20.20.2" },
    ]);
  });
});

const BROKEN = { micromamba: '#!/bin/sh\n[ "$1" = config ] && echo {} && exit\necho no network; exit 1' };

test("no name reaches an installer as a channel, a URL, a file or an option", async () => {
  const context = machine(BROKEN);
  const names = [
    "bioconda::x",
    "https://a.example/x",
    "--help",
    "x.conda",
    "../x",
    "x[channel=y]",
    "pnpm=npm:x",
    "$(x)",
  ];
  const { missing } = await provideTools(context, names);
  expect(missing.map(({ reason }) => reason)).toEqual(names.map(() => "it is not a tool's name and version"));
  expect(context.said).toEqual([]);
});

test("a failure is remembered for some hours", async () => {
  const context = machine(BROKEN);
  const tries = [];
  for (const hours of [0, 1, 7]) {
    context.now = NOW + hours * HOUR;
    const { missing } = await provideTools(context, ["just"]);
    expect(missing).toEqual([{ tool: "just", reason: "micromamba failed: no network" }]);
    tries.push(context.said.length);
  }
  expect(tries).toEqual([1, 1, 2]);
});

test("past its bound the cache drops the longest idle tool, and never one in use", async () => {
  const cacheDir = scratch();
  async function add(name, hours) {
    const about = { name, madeFor: "", attempt: name };
    const tool = await addTool(cacheDir, NOW + hours * HOUR, about, async () => ({ version: "1" }));
    const record = tool.files && join(dirname(tool.files), "tool.json");
    if (record)
      writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record)), bytes: 0.4 * MAX_TOOLS_BYTES }));
    return tool;
  }
  const [first] = [await add("a", 0), await add("b", 1), await add("c", 2)];
  expect(await add("d", 3)).toEqual({ reason: expect.stringContaining("fill their cache") });
  await add("e", 24);
  expect(
    installedTools(cacheDir)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["b", "c", "e"]);
  expect(existsSync(first.files)).toBe(false);
});

testWith("micromamba")("the channel's address is that of micromamba's settings, without its login", async () => {
  const addressFor = async (settings) =>
    (await channelAddress(Bun.which("micromamba"), { HOME: writeFiles(scratch(), { ".mambarc": settings }) })).href;
  expect(await addressFor("channels: [defaults]")).toBe("https://conda.anaconda.org/conda-forge");
  expect(await addressFor("channel_alias: https://a.example/conda/")).toBe("https://a.example/conda/conda-forge");
  expect(await addressFor("channels: [https://b.example/t/abc/conda-forge]")).toBe("https://b.example/conda-forge");
  expect(await addressFor("mirrored_channels: {conda-forge: ['https://u:p@c.example/cf']}")).toBe(
    "https://c.example/cf",
  );
});

testWith("bwrap")("an installation writes only its own folder", async () => {
  const solution = { actions: { LINK: [{ name: "just", version: "1.2", url: "u", sha256: "s", size: 1 }] } };
  const context = machine({
    micromamba: `#!/bin/sh
      case "$*" in config*) echo {};; *--dry-run*) echo '${JSON.stringify(solution)}';;
      *) mkdir -p "$CONDA_PKGS_DIRS/../../../index"; touch "$CONDA_PKGS_DIRS/../../../index/planted" mine;; esac`,
  });
  const { mounts, missing } = await provideTools(context, ["just"]);
  expect(missing).toEqual([]);
  expect([join(mounts[0], "mine"), join(context.cacheDir, "tools/index/planted")].map(existsSync)).toEqual([
    true,
    false,
  ]);
});

testWith("bwrap", "cc")(
  "conda-forge's Go has cgo as the official one does: on, unless it builds for another machine",
  async () => {
    const solution = { actions: { LINK: [{ name: "go", version: "1.24.1", url: "u", sha256: "s", size: 1 }] } };
    const context = machine({
      micromamba: `#!/bin/sh
      case "$*" in config*) echo {};; *--dry-run*) echo '${JSON.stringify(solution)}';;
      *) mkdir -p env/bin env/conda-meta; echo '{"name":"go","files":["bin/go"]}' >env/conda-meta/go.json
      printf '#!/bin/sh\\necho "$* $CGO_ENABLED"' >env/bin/go; chmod +x env/bin/go;; esac`,
    });
    // One that an earlier version installed lacks the lines that decide this.
    await addTool(context.cacheDir, NOW, { name: "go", madeFor: "", attempt: "" }, async () => ({ version: "1.24.1" }));
    const { path } = await provideTools(context, ["go"]);
    const build = (env) =>
      Bun.spawnSync([join(path[0], "go"), "build"], { env: { PATH: process.env.PATH, ...env } }).stdout;
    const envs = [
      {},
      { GOARCH: "386" },
      { GOOS: "windows" },
      { GOARCH: "386", CGO_ENABLED: "1" },
      { CGO_ENABLED: "0" },
    ];
    expect(envs.map(build).join("")).toBe("build 1\nbuild 0\nbuild 0\nbuild 1\nbuild 0\n");
  },
);
