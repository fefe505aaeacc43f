import { expect, test } from "bun:test";
import { checkBase } from "../../../scripts/core/cycle/base.ts";
import { runJob } from "../../../scripts/core/jobs/run-job.ts";
import { openWorkingCopy, workingCopyAt } from "../../../scripts/core/proof/lay-out.ts";
import { remoteReader } from "../../../scripts/core/proof/remote-workflows.ts";
import { runIn } from "../../../scripts/core/proof/run-command.ts";
import { detectSiblings } from "../../../scripts/core/proof/siblings.ts";
import { testWith } from "../../support/needs.ts";
import { commitFiles, makeRepository, ownerGit } from "../../support/repository.ts";
import { onRunner } from "../../support/runner.ts";
import { scratch } from "../../support/scratch.ts";
import { crate, headOf, PLACES, packageJson, prepared, projectOf, statuses } from "./bench.ts";

const NAMES = ["core", "core-utils", "site", "widget"];

test.each([
  [
    {
      "Cargo.toml": crate(
        "w",
        'repository = "https://github.com/acme/site"\n[dependencies]\ncore = { path = "../core" }',
      ),
    },
    ["core"],
  ],
  [{ "a/Cargo.toml": '[dependencies]\nc = { path = "../core" }\ns = { path = "../../site/x" }' }, ["site"]],
  [
    { "Cargo.toml": 'u = { git = "ssh://git@github.com/Acme/core-utils.git" }\n# c = { path = "../core" }' },
    ["core-utils"],
  ],
  [
    packageJson({}, { homepage: "github.com/acme/site", dependencies: { a: "acme/core#v1", b: "github:other/site" } }),
    ["core"],
  ],
  [packageJson({}, { devDependencies: { a: "file:../site", b: "github:acme/core" } }), ["core", "site"]],
  [{ "requirements.txt": "-e ../site\ncore @ git+https://github.com/acme/core.git@v1" }, ["core", "site"]],
  [
    { "go.mod": "module github.com/acme/widget\nrequire github.com/acme/core/v2 v2.0.0\nreplace x => ../site" },
    ["core", "site"],
  ],
])("path and git dependencies on the org's repositories are found (%#)", async (files, expected) => {
  expect(await detectSiblings(headOf(makeRepository(files)), "acme", NAMES)).toEqual(expected);
});

test("a repository of the org whose workflow CI calls is found, since it may be private", async () => {
  const calls = ["uses: acme/core", "# uses: acme/site", "uses: other/core-utils"];
  const yaml = calls.map((call) => `    ${call}/.github/workflows/test.yml@v1\n`).join("");
  const revision = headOf(makeRepository({ ".github/workflows/ci.yml": yaml }));
  expect(await detectSiblings(revision, "acme", NAMES)).toEqual(["core"]);
});

test("a repository's own workflow at its default branch is read from the base, as a runner has no branch", async () => {
  const project = projectOf({ "shared.yml": "as in the base" });
  const { gitDir } = project.revision;
  ownerGit(gitDir, "checkout", "-q", "--detach");
  ownerGit(gitDir, "branch", "-D", "main");
  const read = remoteReader({ sandbox: { kind: "none" } }, project);
  expect(await read(`${project.org ?? "acme"}/${project.name}`, "main", "shared.yml")).toBe("as in the base");
});

function core() {
  const folder = makeRepository({ "Cargo.toml": crate("acme-core"), "src/lib.rs": "pub const OLD: u8 = 1;" });
  ownerGit(folder, "tag", "v1");
  commitFiles(folder, { "src/lib.rs": "pub const NEW: u8 = 2;" });
  return [{ name: "core", org: "acme", revision: headOf(folder) }];
}

testWith("bwrap", "cargo")(
  "a crate builds against a sibling by path, and at a tag by git, with no network",
  async () => {
    const dependencies = `[dependencies]
new = { package = "acme-core", path = "../core" }
old = { package = "acme-core", git = "ssh://git@github.com/acme/core.git", tag = "v1" }`;
    const files = {
      "Cargo.toml": crate("widget", dependencies),
      "src/lib.rs": "pub const N: u8 = old::OLD + new::NEW;",
    };
    const { base } = await prepared(files, { siblings: core() });
    expect(statuses(base)).toEqual({ "cargo build": "passed", "cargo test": "passed" });
  },
);

for (const [where, prepared] of PLACES)
  testWith("bwrap")(`siblings are read-only, and only their own addresses are redirected (${where})`, async () => {
    const checks = [
      "! touch ../core/x && ! touch ../../siblings/core.git/x",
      "git ls-remote --exit-code git@github.com:acme/core v1 && git ls-remote --exit-code https://github.com/acme/core.git v1",
      "git ls-remote --get-url https://github.com/acme/core-utils | grep -x https://github.com/acme/core-utils",
    ];
    const { base } = await prepared({ a: "" }, { siblings: core(), overrides: { checks } });
    expect(base.results.map(({ detail }) => detail)).toEqual(["", "", ""]);
  });

testWith("bwrap")("a working copy can still read a sibling that has moved on, and is served its branches", async () => {
  const [sibling] = core();
  const { gitDir } = sibling.revision;
  ownerGit(gitDir, "branch", "next", ownerGit(gitDir, "commit-tree", "-p", "HEAD", "-m", "Next", "HEAD^{tree}"));
  const { shop, base } = await prepared({ a: "" }, { siblings: [sibling], overrides: { test: "true" } });
  const folder = scratch();
  await openWorkingCopy(shop, base, base.project.revision, folder);
  commitFiles(gitDir, { later: "" });

  const project = { ...base.project, siblings: [{ ...sibling, revision: headOf(gitDir) }] };
  const copy = await workingCopyAt(shop, { ...base, project }, folder);
  const script = "git -C ../core rev-list --count HEAD; git -C ../../siblings/core.git rev-list --count next";
  expect((await runIn(shop, copy, script)).output).toBe("2\n3\n");
});

for (const [org, url] of [
  ["acme", "https://github.com/acme/core.git"],
  [undefined, "../core"],
])
  testWith("bwrap")(
    `a submodule that is a sibling is checked out from ${url}, and a change beside it is read`,
    async () => {
      const siblings = core().map((each) => ({ ...each, org }));
      const folder = makeRepository({ ".gitmodules": `[submodule "c"]\npath = c\nurl = ${url}\n` });
      ownerGit(folder, "update-index", "--add", "--cacheinfo", `160000,${siblings[0].revision.sha},c`);
      ownerGit(folder, "commit", "-qm", "Add core");
      const project = {
        ...projectOf({ a: "" }, { test: "grep NEW c/src/lib.rs" }, siblings),
        org,
        revision: headOf(folder),
      };
      const harness = await onRunner({ RUNNER_CMD: "" });
      const base = await checkBase(harness, project);
      expect(base.results).toMatchObject([{ status: "passed" }, { status: "passed" }]);
      const copy = { name: "work", base, revision: project.revision };
      await runJob(harness, { is: "command", copy, command: "touch new", timeoutMs: 60_000 });
      expect(await runJob(harness, { is: "change", copy })).toEqual({ bundle: expect.any(String) });
    },
  );
