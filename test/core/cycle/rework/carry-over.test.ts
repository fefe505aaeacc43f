import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { rebase } from "../../../../scripts/base/git/rebase.ts";
import { listFiles } from "../../../../scripts/base/git/revision.ts";
import { openScratch } from "../../../../scripts/base/git/scratch.ts";
import { isLockfile } from "../../../../scripts/core/ecosystems/index.ts";
import { relock } from "../../../../scripts/core/sources/fixers/relock.ts";
import { testWith } from "../../../support/needs.ts";
import { commitFiles, makeRepository, ownerGit } from "../../../support/repository.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";
import { crate, harnessOf, textAt, workshop } from "../../proof/bench.ts";

/** Two commits on one start, the second rebased on the first. `lock` runs before each commit. */
async function rebased(start, owners, ours, lock = () => {}) {
  const source = makeRepository(null);
  const commit = (files) => {
    lock(writeFiles(source, files));
    return commitFiles(source, {});
  };
  const fork = commit(start);
  const main = { gitDir: source, sha: commit(owners) };
  ownerGit(source, "checkout", "-q", "--detach", fork);
  const before = { gitDir: join(scratch(), "change.git"), sha: commit(ours) };
  await openScratch(before.gitDir, main);
  await openScratch(before.gitDir, { gitDir: source, sha: before.sha });
  const { revision, conflicts, lockfiles } = await rebase(before, main.sha, isLockfile);
  const project = { key: "widget", name: "widget", revision: main, overrides: { protect: [] }, siblings: [] };
  const recipe = { ecosystems: ["rust", "node"], lockfiles, copy: { tools: [], services: [] } };
  const base = { project, recipe, products: [] };
  const again = (shop = workshop()) => relock(harnessOf(shop), base, revision, lockfiles, before);
  return { revision, conflicts, lockfiles, again };
}

const tool = (line) => (cwd) => execFileSync("sh", ["-c", line], { cwd, stdio: "pipe" });
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

testWith("cargo")("a conflict in Cargo.lock is settled by cargo, with both sides' dependencies", async () => {
  const member = (name) => ({ [`crates/${name}/Cargo.toml`]: crate(name), [`crates/${name}/src/lib.rs`]: "" });
  const start = { "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n', ...member("core") };
  const lock = tool("cargo generate-lockfile --offline");
  const { conflicts, lockfiles, again } = await rebased(start, member("figs"), member("pears"), lock);
  expect([conflicts, lockfiles]).toEqual([[], ["Cargo.lock"]]);
  expect(textAt(await again(), "Cargo.lock").match(/(?<=^name = ).*/gm)).toEqual(['"core"', '"figs"', '"pears"']);
});

testWith("npm")(
  "a conflict in a nested package-lock.json is settled by npm, and nothing else is taken along",
  async () => {
    const member = (name) => ({ [`my web/packages/${name}/package.json`]: json({ name, version: "1.0.0" }) });
    const start = { "my web/package.json": json({ name: "web", workspaces: ["packages/*"] }), ...member("core") };
    const lock = tool("cd 'my web' && npm install --package-lock-only --offline --no-audit");
    const { revision, again } = await rebased(start, member("figs"), member("pears"), lock);
    const relocked = await again();
    expect(Object.keys(JSON.parse(textAt(relocked, "my web/package-lock.json")).packages)).toEqual(
      expect.arrayContaining(["packages/figs", "packages/pears"]),
    );
    expect(await listFiles(relocked)).toEqual(await listFiles(revision));
  },
);

test("the owner's mirror never gets into a lockfile", async () => {
  const side = (name) => ({ "package-lock.json": `${name}\n`, [`${name}/package.json`]: "{}" });
  const { again } = await rebased(side("core"), side("figs"), side("pears"));
  const withNpm = (address) => {
    const shop = workshop();
    const npm = `npm() { case $1 in config) echo http://mirror.test/npm;; *) echo ${address}/a.tgz >>package-lock.json;; esac; }`;
    const run = ({ argv, ...rest }) =>
      shop.sandbox.run({ ...rest, argv: argv.map((word, at) => (at === 2 ? `${npm}\n${word}` : word)) });
    return again({ ...shop, sandbox: { ...shop.sandbox, run } });
  };
  expect(textAt(await withNpm("http://mirror.test/npm"), "package-lock.json")).toBe(
    "figs\nhttps://registry.npmjs.org/a.tgz",
  );
  expect(await withNpm("http://scoped-mirror.test")).toBeNull();
});

test("a change that was made in the lockfile itself is not generated away", async () => {
  const { lockfiles, again } = await rebased({ "Cargo.lock": "1\n" }, { "Cargo.lock": "2\n" }, { "Cargo.lock": "3\n" });
  const shop = workshop();
  expect([lockfiles, await again(shop), shop.commands]).toEqual([["Cargo.lock"], null, []]);
});

test("a lockfile or a changelog that one side deleted is a real conflict", async () => {
  const both = (text) => ({ "CHANGELOG.md": text, "yarn.lock": text });
  expect(await rebased(both("1\n"), both(null), both("2\n"))).toMatchObject({
    conflicts: ["CHANGELOG.md", "yarn.lock"],
    lockfiles: [],
  });
});
