import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  globSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { basename, join } from "node:path";
import { checkOut } from "../../../scripts/base/git/check-out.ts";
import { readDiff } from "../../../scripts/base/git/diff.ts";
import { lend } from "../../../scripts/base/git/lend.ts";
import { repack, updateMirror } from "../../../scripts/base/git/mirror.ts";
import { listFiles } from "../../../scripts/base/git/revision.ts";
import { bundleOf, takeChange } from "../../../scripts/base/git/take-change.ts";
import { knownSecrets } from "../../../scripts/base/text/secrets.ts";
import { bundleChange } from "../../../scripts/core/jobs/bundle-change.ts";
import { fingerprint, refusal, samePatch, weakenedTests } from "../../../scripts/core/proof/guards.ts";
import { SANDBOX } from "../../support/needs.ts";
import { commitFiles, makeRepository, ownerGit } from "../../support/repository.ts";
import { sandboxOf } from "../../support/sandbox.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const headOf = (gitDir) => ({ gitDir, sha: ownerGit(gitDir, "rev-parse", "HEAD") });
function diffOf(before, after, meddle = () => {}) {
  const base = headOf(makeRepository(before));
  meddle(base.gitDir);
  return readDiff({ ...base, sha: commitFiles(base.gitDir, after) }, base.sha);
}
const file = (path, added = [], more = {}) => ({
  path,
  status: "changed",
  mode: "100644",
  added,
  removed: [],
  binary: false,
  ...more,
});

test("a diff gives each file its own lines, whatever they and the file's name look like", async () => {
  const relink = (folder) => rmSync(join(folder, "link")) ?? symlinkSync("target", join(folder, "link"));
  const files = await diffOf(
    { "a.txt": "1\nkeep\n2\n", gone: "old\n", link: "plain\n" },
    { "a.txt": "one\nkeep\ntwo", gone: null, 'new\n"name"': "diff --git a/x b/x\n@@ -1 +1 @@\n++ b\n", nul: "a\0b\n" },
    relink,
  );

  expect(files).toMatchObject([
    { path: "a.txt", added: ["one", "two"], removed: ["1", "2"] },
    { path: "gone", status: "deleted", removed: ["old"] },
    { path: "link", mode: "120000", added: ["target"], removed: ["plain"] },
    { path: 'new\n"name"', status: "added", added: ["diff --git a/x b/x", "@@ -1 +1 @@", "++ b"] },
    { path: "nul", binary: true },
  ]);
});

test("a change is known again after its lines have moved", async () => {
  const change = (above) => diffOf({ a: `${above}1\nkeep\n2\n` }, { a: `${above}one\nkeep\ntwo\n` });
  const [here, lower] = [await change(""), await change("more\nlines\n")];

  expect(samePatch(here, lower)).toBe(true);
  expect(fingerprint(lower)).toEqual(fingerprint(here));
});

test("a diff past the limit is not read", async () => {
  expect(await diffOf({}, { big: "x".repeat(17 * 2 ** 20) })).toBeNull();
});

test.each([
  ["a nested repository", [file("sub", [], { mode: "160000" })], "repository within"],
  ["conflict markers", [file("a", [`<<<<<<< ${"a".repeat(40)}`])], "conflict markers"],
  ["101 files", Array.from({ length: 101 }, (_, n) => file(`f${n}`)), "too large"],
  ["a token that heartbeat never held", [file("a", [`ghp_${"x".repeat(36)}`])], "credential"],
  ["CODEOWNERS", [file("docs/CODEOWNERS")], "protected"],
])("the guards refuse %s", (_, files, reason) => {
  expect(refusal(files, [], knownSecrets([]))).toContain(reason);
});

test("a long lockfile does not make a change too large", () => {
  expect(refusal([file("Cargo.lock", Array(9000).fill("x"))], [], knownSecrets([]))).toBeNull();
});

test("deleted, removed and skipped tests are named, and a renamed one is not", () => {
  const files = [
    file("tests/old.rs", [], { status: "deleted" }),
    file("src/lib.rs", ["#[ignore]"], { removed: ["#[test]"] }),
    file("test_a.py", ["def test_new():"], { removed: ["def test_old():"] }),
  ];
  expect(weakenedTests(files)).toEqual([
    "Deletes the test file `tests/old.rs`.",
    "Removes 1 test from `src/lib.rs`.",
    "Skips tests in `src/lib.rs`.",
  ]);
});

async function workedOn(work, source = makeRepository({ "a.txt": "a\n", ".gitignore": "target\n" })) {
  const base = headOf(source);
  const folder = scratch();
  await checkOut(base, join(folder, "src"));
  work(join(folder, "src"));
  const change = await bundleChange(sandboxOf(SANDBOX), { folder, cwd: "src" }, base);
  return {
    base,
    ...(await takeChange(change, base, join(scratch(), "change.git"))),
  };
}

test("whatever a worker did with commits and branches, its change is its working tree as one commit on the base", async () => {
  const { base, revision } = await workedOn((clone) => {
    commitFiles(clone, { "secret.txt": "Committed, and then deleted\n" });
    ownerGit(clone, "checkout", "-q", "--orphan", "other");
    writeFiles(clone, { "secret.txt": null, "b.txt": "b\n", "target/junk": "junk\n" });
  });

  expect(await listFiles(revision)).toEqual([".gitignore", "a.txt", "b.txt"]);
  expect(ownerGit(revision.gitDir, "rev-list", `${revision.sha}^@`)).toBe(base.sha);
});

/** Its files are stored byte for byte, whatever the attributes say. */
function storedAgainst(attributes, files) {
  const source = makeRepository(files);
  writeFiles(source, { ".gitattributes": attributes });
  ownerGit(source, "add", ".gitattributes");
  ownerGit(source, "commit", "-qm", "Attributes");
  return source;
}
const changed = async ({ base, revision }) =>
  (await readDiff(revision, base.sha)).map(({ path, added }) => [path, ...added]);
// git only reads a file again if its time is not the one in the index.
const touch = (clone, ...paths) => paths.map((path) => utimesSync(join(clone, path), 1, 1));

test("files that their attributes would normalise are no change, and an edit to one is that edit alone", async () => {
  const odd = { "gradlew.bat": "a\r\nb\r\n", "my [x]/mixed.bat": "a\r\nb\n", "id.c": "$Id: old $\n" };
  const source = storedAgainst("*.bat text eol=crlf\n*.c ident\n", { ...odd, "fine.bat": "a\n" });

  const untouched = await workedOn((clone) => {
    touch(clone, ...Object.keys(odd), "fine.bat");
    expect(ownerGit(clone, "status", "--short")).toBe("");
    expect(readFileSync(join(clone, "fine.bat"), "utf8")).toBe("a\r\n");
  }, source);
  expect(await changed(untouched)).toEqual([]);

  const edits = { "gradlew.bat": "a\r\nB\r\n", "new.bat": "n\r\n" };
  expect(await changed(await workedOn((clone) => writeFiles(clone, edits), source))).toEqual([
    ["gradlew.bat", "B\r"],
    ["new.bat", "n"],
  ]);
});

test("a change to the attributes takes no untouched file along, and a new mode is still a change", async () => {
  const source = storedAgainst("*.bat eol=crlf\n", { "a.bat": "a\n", "-b.txt": "b\r\n", run: "r\n" });
  const worked = await workedOn((clone) => {
    writeFiles(clone, { ".gitattributes": "*.txt text\n" });
    touch(clone, "a.bat", "-b.txt");
    chmodSync(join(clone, "run"), 0o755);
  }, source);
  expect(await changed(worked)).toEqual([[".gitattributes", "*.txt text"], ["run"]]);
});

test.each([
  ["has lost its .git", (clone) => rmSync(join(clone, ".git"), { recursive: true }), "could not read the working copy"],
  [
    "holds a name that some system takes for .git",
    (clone) => writeFiles(clone, { ".g\u200cit/config": "x\n" }),
    "git refuses",
  ],
])("a working copy that %s gives no change", async (_, work, cause) => {
  expect(await workedOn(work)).toMatchObject({ taken: false, cause: expect.stringContaining(cause) });
});

test("a clone holds one commit's history and its tags, and no other branch's objects", async () => {
  const gitDir = makeRepository({ a: "a\n" });
  ownerGit(gitDir, "tag", "v1");
  const base = headOf(gitDir);
  const later = commitFiles(gitDir, { a: "later\n" });
  ownerGit(gitDir, "tag", "-am", "Later", "v2");
  const clone = scratch();

  await checkOut(base, clone);

  expect(ownerGit(clone, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/work\nrefs/tags/v1");
  expect([ownerGit(clone, "fsck"), ownerGit(clone, "status", "--short")]).toEqual(["", ""]);
  expect(ownerGit(clone, "count-objects", "-v")).toMatch(/^count: 0\n.*\nin-pack: 0\n/);
  expect(() => ownerGit(clone, "cat-file", "-e", later)).toThrow();
});

test("clones share the mirror's own pack, and have nothing of another branch, a later commit or a purged one", async () => {
  const source = makeRepository({ a: "a\n" });
  ownerGit(source, "tag", "-am", "First", "v1");
  ownerGit(source, "checkout", "-qb", "private");
  commitFiles(source, { secret: "unpushed\n" });
  ownerGit(source, "checkout", "-q", "main");
  const mirror = join(scratch(), "mirror.git");
  const remote = async () => ({ url: source, config: {} });
  const fetched = () => updateMirror(mirror, { remote, branch: "main", stamp: "", trustStamp: false });
  const first = await fetched();
  const [pack] = globSync(`${mirror}/lent/*/objects/pack/*.pack`).map((path) => basename(path));
  async function expectOwnHistory(revision) {
    const clone = scratch();
    await checkOut(revision, clone);
    const names = (...args) =>
      ownerGit(clone, ...args)
        .split("\n")
        .sort();
    const reached = names("rev-list", "--objects", "--no-object-names", "--all");
    expect(names("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")).toEqual(reached);
    const shared = join(await lend(revision), "pack", pack);
    expect(statSync(shared).ino).toBe(statSync(join(mirror, "objects/pack", pack)).ino);
  }

  await expectOwnHistory(first);
  commitFiles(source, { "prod.env": "purged\n" });
  await expectOwnHistory(await fetched());
  ownerGit(source, "reset", "-q", "--hard", first.sha);
  commitFiles(source, { b: "b\n" });
  const last = await fetched();
  expect(await repack(mirror, true)).toBe(true);
  await expectOwnHistory(last);
  await expectOwnHistory(first);
});

test("what is lent stays a few packs, goes when it is unused, and is made again on demand", async () => {
  const gitDir = makeRepository({ a: "0" });
  const first = await lend(headOf(gitDir));
  const [old, clone] = [headOf(gitDir), scratch()];
  await checkOut(old, clone);
  for (let n = 1; n <= 24; n++) await lend({ gitDir, sha: commitFiles(gitDir, { a: `${n}` }) });
  utimesSync(join(first, ".."), 1, 1);
  const last = { gitDir, sha: commitFiles(gitDir, { a: "last" }) };

  expect(globSync(`${await lend(last)}/pack/*.pack`).length).toBeLessThan(5);
  expect(existsSync(first)).toBe(false);
  await lend(old);
  expect(ownerGit(clone, "show", "HEAD:a")).toBe("0");
  await checkOut(last, clone);
  expect([ownerGit(clone, "fsck"), ownerGit(clone, "rev-list", "--count", "HEAD")]).toEqual(["", "26"]);
});

test("a change's repository borrows the history and can move with it, and its clone outlives it", async () => {
  const cache = scratch();
  const source = makeRepository({ a: "a\n" }, { folder: join(cache, "before/mirror") });
  const { base, revision } = await workedOn((clone) => writeFiles(clone, { a: "new\n" }), source);
  const taken = await takeChange({ bundle: await bundleOf(revision) }, base, join(cache, "before/change.git"));
  renameSync(join(cache, "before"), join(cache, "after"));
  const [gitDir, clone] = [join(cache, "after/change.git"), scratch()];

  await checkOut({ ...taken.revision, gitDir }, clone);
  rmSync(gitDir, { recursive: true });

  expect(ownerGit(clone, "show", "HEAD:a", "HEAD^:a")).toBe("new\na");
  expect(ownerGit(clone, "count-objects", "-v")).toContain(`alternate: ${cache}/after/mirror/.git/lent/`);
});

test("a mirror follows every branch and tag of a folder, packed or not, and gets back a pack that it has lost", async () => {
  const source = makeRepository({ a: "a\n" });
  const mirror = join(scratch(), "mirror.git");
  const remote = async () => ({ url: source, config: {} });
  const tips = (folder) => ownerGit(folder, "for-each-ref", "refs/heads", "refs/tags");
  const packs = () => globSync(`${mirror}/objects/pack/*`);
  async function expectLevel() {
    const head = await updateMirror(mirror, { remote, branch: "main", stamp: "", trustStamp: false });
    expect([head.sha, tips(mirror)]).toEqual([ownerGit(source, "rev-parse", "main"), tips(source)]);
  }
  await expectLevel();
  ownerGit(source, "tag", "-am", "First", "v1");
  ownerGit(source, "branch", "side/one");
  ownerGit(source, "pack-refs", "--all");
  await expectLevel();
  const earlier = packs();
  ownerGit(source, "checkout", "-q", "side/one");
  commitFiles(source, { b: "b\n" });
  await expectLevel();
  for (const path of packs().filter((each) => !earlier.includes(each))) rmSync(path);
  await expectLevel();
  ownerGit(source, "tag", "-d", "v1");
  await expectLevel();
});
