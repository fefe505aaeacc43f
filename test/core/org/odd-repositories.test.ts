import { expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testWith } from "../../support/needs.ts";
import { FORGES } from "../../support/org.ts";
import { makeRepository, ownerGit } from "../../support/repository.ts";
import { writeFiles } from "../../support/scratch.ts";
import { HOUR, openStory, topic } from "../../support/story.ts";

const env = { EVERY_PR_REVIEW: "off", SLATE: "9,0,0" };
const README = { "README.md": "# Odd\n" };
const reposOf = (story) => story.pulls().map(({ repo }) => repo);
const linesOf = (outcomes, act) => outcomes.find((outcome) => outcome.act === act).lines.join("\n");

test("each odd repository is handled or skipped with its reason, and the others go on", async () => {
  const repos = {
    unchecked: {},
    red: {},
    large: { ".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n" },
    unbuildable: {},
    toolless: {},
    nested: { ".gitmodules": '[submodule "sub"]\npath = sub\nurl = ./sub\n' },
    damaged: {},
  };
  await using story = openStory("local", { env, repos });
  const { org } = story;
  writeFiles(org.home, {
    "repos.toml":
      '[repos.unbuildable]\nsetup = ["exit 7"]\n[repos.red]\ntest = "false"\n[repos.toolless]\ntest = "absent-runner"\n',
  });
  org.addRepo("empty", null);
  org.addRepo("trunk", README, { branch: "trunk" });
  for (const repo of ["nested", "trunk"]) {
    org.git(repo, "update-index", "--add", "--cacheinfo", `160000,${org.head("red")},sub`);
    org.git(repo, "commit", "-m", "Add a submodule");
  }
  const head = org.head("damaged");
  rmSync(join(org.gitDir("damaged"), ".git/objects", head.slice(0, 2), head.slice(2)));
  story.offer(...[...Object.keys(repos), "empty", "trunk"].map((repo) => topic(repo, "Apples")));

  const outcomes = await story.tick();

  const skipped = linesOf(outcomes, "sweep");
  for (const reason of [
    /empty is skipped: it is empty/,
    /large .*Git LFS/,
    /unbuildable .*exit 7/,
    /toolless is skipped: it cannot run `absent-runner`: its tool is not installed/,
    /damaged is skipped/,
    /nested .*submodule/,
  ])
    expect(skipped).toMatch(reason);
  org.remove("damaged");
  expect(reposOf(story).sort()).toEqual(["red", "trunk", "unchecked"]);
  const bodyOf = (repo) => story.pulls().find((pull) => pull.repo === repo).body;
  expect(bodyOf("unchecked")).toContain("**Not checked:**");
  expect(bodyOf("unchecked")).not.toMatch(/\bpass/);
  expect(bodyOf("red")).toMatch(/Not checked.*is red on the base too/s);
  expect(bodyOf("red")).not.toContain("fails | fails");
  expect(org.git("trunk", "diff", "--name-only", "trunk", "heartbeat/apples")).toBe("apples.txt");
  expect(org.git("trunk", "rev-parse", "heartbeat/apples^")).toBe(org.head("trunk"));

  story.offer();
  story.clock.advance(3 * HOUR);
  await story.tick();
  const standing = story.status().alerts.map(({ message }) => message.split(" ")[0]);
  expect(standing).toEqual(["large", "nested", "toolless", "unbuildable"]);
  expect(story.events().filter(({ type, data }) => type === "alert" && data.code === "repo-unusable")).toHaveLength(5);
});

test.each(FORGES)(
  "between sweep and build, a renamed repository is followed and a missing one waited for, on the %s forge",
  async (kind) => {
    await using story = openStory(kind, { env: { ...env, EVERY_DISPATCH: "off" }, repos: { gone: {}, old: {} } });
    story.offer(topic("gone", "Apples"), topic("old", "Pears"));
    await story.tick();

    story.org.remove("gone");
    story.org.rename("old", "new");
    expect(await story.act("dispatch")).toMatchObject({ result: "done" });

    expect(reposOf(story)).toEqual(["new"]);
    expect(story.task("Apples").stage).toBe("ready");
  },
);

test("a repository that GitHub will not list issues for is skipped alone", async () => {
  await using story = openStory("github", { env: { ...env, EVERY_RECONCILE: "off" }, repos: { app: {}, blocked: {} } });
  story.org.fault(/GET \/repos\/acme\/blocked\//, { status: 451, message: "Repository access blocked", times: 99 });
  story.offer(topic("app", "Apples"));

  expect(linesOf(await story.tick(), "sweep")).toMatch(/blocked is skipped: .*access blocked/);
  expect(reposOf(story)).toEqual(["app"]);
});

test("a shallow clone is worked on, and a build sees the same tags in the proof as on the base", async () => {
  await using story = openStory("local", { env, repos: {}, toml: 'checks = ["git describe --tags"]' });
  const origin = makeRepository(README);
  ownerGit(origin, "commit", "--allow-empty", "-m", "Second");
  ownerGit(origin, "tag", "-am", "First release", "v1.0.0");
  const clone = join(story.org.workspace, "shallow");
  ownerGit(origin, "clone", "-q", "--depth=1", "--no-local", origin, clone);
  story.offer(topic("shallow", "Apples"));

  await story.tick();

  expect(ownerGit(clone, "show", "heartbeat/apples:apples.txt")).toBe("Apples, take 1");
  expect(story.task("Apples").change.proof.checks[0]).toMatchObject({ base: "passed", head: "passed" });
});

test.each([
  ["a leftover lock", (mirror) => writeFileSync(join(mirror, "refs/heads/main.lock"), "")],
  ["a power cut", (mirror) => ["HEAD", "refs/heads/main"].map((file) => writeFileSync(join(mirror, file), ""))],
  ["lost objects", (mirror) => rmSync(join(mirror, "objects/pack"), { recursive: true })],
])("after %s in its mirror, work still starts from the forge's head", async (_, damage) => {
  await using story = openStory("local", { env: { ...env, EVERY_DISPATCH: "off" } });
  story.offer(topic("app", "Apples"));
  await story.tick();

  damage(join(story.org.workspace, ".heartbeat/mirrors", `${story.task("Apples").repoId}.git`));
  const head = story.org.commit("app", { "new.txt": "new\n" });
  await story.act("dispatch");

  expect(story.org.git("app", "rev-parse", "heartbeat/apples^")).toBe(head);
});

testWith("cargo")("crates that depend on private siblings, by path and by git, build through a cycle", async () => {
  const crate = (name, source, dependency = "") => ({
    "Cargo.toml": `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${dependency}\n`,
    "src/lib.rs": source,
  });
  await using story = openStory("github", { env, repos: {} });
  const { org } = story;
  const hidden = { private: true };
  org.addRepo("deep", crate("deep", "pub const N: u8 = 1;\n"), hidden);
  org.addRepo("near", crate("near", "pub use deep::N;\n", 'deep = { git = "https://github.com/acme/deep" }'), hidden);
  org.addRepo("app", crate("app", "pub use near::N;\n", 'near = { path = "../near" }'), hidden);
  org.addRepo("open", crate("open", "pub use near::N;\n", 'near = { path = "../near" }'));
  const only = 'skip = false\nsetup = ["cargo fetch"]\nchecks = []\nfixers = []\ntest = "cargo check --offline"';
  story.setToml(`skip = true\n[repos.app]\n${only}\n[repos.open]\n${only}`);
  let sibling = null;
  story.script.worker = ({ read, usual }) => {
    sibling = read("../near/src/lib.rs");
    return usual();
  };
  story.offer(topic("app", "Apples"), topic("open", "Pears"));

  await story.tick();

  expect(sibling).toBe("pub use deep::N;\n");
  expect(story.tasks()).toMatchObject([
    { repo: "app", change: { paths: ["apples.txt"], proof: { outcome: "passed" } } },
  ]);
  expect(story.status().alerts).toMatchObject([
    { remedy: expect.stringContaining("It is public and needs the private near") },
  ]);
});
