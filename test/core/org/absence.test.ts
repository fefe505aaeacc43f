import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refuseTask } from "../../../scripts/core/sources/requests/owner-tasks.ts";
import { FORGES } from "../../support/org.ts";
import { openPullStory, verdicts } from "../../support/pull-story.ts";
import { scratch } from "../../support/scratch.ts";
import { DAY, ending, HOUR, topic } from "../../support/story.ts";

const UNREVIEWED = { EVERY_PR_REVIEW: "off" };

/** `cp -a`. The function that it gives puts the copy in the folder's place. */
function backUp(folder) {
  const copy = join(scratch(), "copy");
  execFileSync("cp", ["-a", folder, copy]);
  return (to = folder) => {
    rmSync(folder, { recursive: true });
    renameSync(copy, to);
  };
}

/** The function that it gives brings the repository back. */
function unmount(story) {
  const [folder, away] = [story.org.gitDir("app"), join(scratch(), "app")];
  renameSync(folder, away);
  return () => renameSync(away, folder);
}

const stages = (story) => Object.fromEntries(story.tasks().map(({ title, stage }) => [title, stage]));
const alerts = (story) => story.status().alerts.map(({ code }) => code);

test("while a repository is missing, its work stands still, and then it goes on as if nothing had happened", async () => {
  await using story = openPullStory("local");
  const [, pears, plums] = await story.open("Apples", "Pears", "Plums");
  story.org.comment(pears, "Make them ripe.");
  story.org.merge(plums);
  await story.act("reconcile");
  await story.ask("Figs");
  const [before, sessions] = [stages(story), story.sessions.length];

  const mount = unmount(story);
  await story.next();
  expect(alerts(story)).toEqual([]);
  for (const act of ["dispatch", "rework", "archive-shipped", "prune"]) await story.act(act);
  await expect(refuseTask(await story.harness(), story.task("Apples"), "")).rejects.toThrow("app is missing");
  await story.next(6 * DAY);
  expect([stages(story), story.sessions.length, alerts(story)]).toEqual([before, sessions, ["repo-missing"]]);

  mount();
  await story.next(2 * DAY);
  expect(stages(story)).toEqual({ Apples: "reviewed", Pears: "reviewed", Plums: "archived", Figs: "reviewed" });
  expect([verdicts(story.pull("Apples")), alerts(story)]).toEqual([["approved"], []]);
  expect(story.org.branches("app")).not.toContain(plums.branch);
});

test.each(FORGES)("a repository is gone after seven days (%s)", async (kind) => {
  await using story = openPullStory(kind);
  await story.ask("Apples");
  story.org.remove("app");
  await story.next();
  await story.next(6 * DAY);
  expect(story.task("Apples").stage).toBe("ready");
  await story.next(DAY);
  expect(story.task("Apples").closed).toMatchObject({ by: "obsolete", reason: "app is gone, or skipped." });
  expect(alerts(story)).toEqual([]);
});

test("a repository that is missing before and after a fortnight with no tick is not gone", async () => {
  await using story = openPullStory("local", { env: UNREVIEWED });
  await story.ask("Apples");
  const mount = unmount(story);
  await story.next();
  await story.next(14 * DAY);
  mount();
  await story.next();
  expect(story.task("Apples").stage).toBe("submitted");
});

test("one 404 does not make a pull request gone", async () => {
  await using story = openPullStory("github", { env: UNREVIEWED });
  await story.open("Apples");
  story.org.fault(/^GET \S+\/pulls\/1$/, { status: 404, times: 99 });
  await story.next();
  expect(story.task("Apples").stage).toBe("submitted");
});

describe("a workspace that is restored from a copy", () => {
  async function openWithPast() {
    const story = openPullStory("local", { env: UNREVIEWED });
    story.org.close((await story.open("Apples", "Pears"))[1], "No pears.");
    await story.next();
    await story.ask("Figs");
    return story;
  }
  async function expectWhole(story, name = "app") {
    const repo = (await (await story.harness()).forge.repos()).find((each) => each.name === name);
    await story.next();
    expect(story.tasks()).toMatchObject(
      ["submitted", "closed", "submitted"].map((stage) => ({ stage, repoId: repo.id })),
    );
  }

  test("keeps its requests and refusals, though the state only names the old inodes", async () => {
    await using story = await openWithPast();
    const memory = join(story.org.stateDir, "org.json");
    writeFileSync(
      memory,
      JSON.stringify(JSON.parse(readFileSync(memory, "utf8"), (key, value) => (key === "inode" ? undefined : value))),
    );
    backUp(story.org.workspace)();
    await expectWhole(story);

    // From now on it is known by its new inode, so a copy does not take its place, even under its name.
    const { workspace } = story.org;
    story.org.rename("app", "renamed");
    execFileSync("cp", ["-a", join(workspace, "renamed"), join(workspace, "app")]);
    const [copy, renamed] = await (await story.harness()).forge.repos();
    expect([copy.id, renamed.id].map((id) => id === story.task("Figs").repoId)).toEqual([false, true]);
  });

  test("keeps them under another name too", async () => {
    await using story = await openWithPast();
    backUp(story.org.gitDir("app"))(story.org.gitDir("shop"));
    await expectWhole(story, "shop");
  });

  test("keeps a request that no tick has seen", async () => {
    await using story = openPullStory("local", { env: UNREVIEWED });
    await story.ask("Figs");
    expect(existsSync(join(story.org.stateDir, "org.json"))).toBe(false);
    backUp(story.org.workspace)();
    await story.next();
    expect(stages(story)).toEqual({ Figs: "submitted" });
  });

  test("keeps an archived refusal, though org.json is lost too", async () => {
    await using story = openPullStory("local");
    await story.ask("Figs");
    await refuseTask(await story.harness(), story.task("Figs"), "No figs.");
    await story.act("archive-shipped");
    backUp(story.org.workspace)();
    rmSync(join(story.org.stateDir, "org.json"), { force: true });
    expect(await (await story.harness()).forge.repos()).toMatchObject([{ id: story.task("Figs").repoId }]);
  });

  test("does not undo a no that came after the backup, or take heartbeat's later lines for comments", async () => {
    await using story = openPullStory("local", { env: UNREVIEWED });
    const [apples, pears] = await story.open("Apples", "Pears");
    const restore = backUp(story.org.workspace);
    story.org.close(pears, "No pears.");
    story.org.comment(apples, "Why?");
    story.script.worker = () => ({ status: "answered", reply: "Because." });
    await story.next();
    await story.act("pr-review");
    const [sessions, file] = [story.sessions.length, readFileSync(apples.file, "utf8")];

    restore();
    await story.next();
    expect(stages(story)).toEqual({ Apples: "reviewed", Pears: "closed" });
    expect(story.task("Pears").closed).toMatchObject({ by: "owner", reason: "No pears." });
    expect([story.sessions.length, readFileSync(apples.file, "utf8")]).toEqual([sessions, file]);
  });

  test("is not another project of the same name", async () => {
    await using story = await openWithPast();
    story.org.remove("app");
    story.org.addRepo("app", { "other.txt": "Another project\n" });
    await story.next();
    expect([story.pulls(), story.task("Figs").stage]).toEqual([[], "ready"]);
  });
});

test.each(FORGES)("a state folder from a backup opens nothing twice, and pays for nothing again (%s)", async (kind) => {
  await using story = openPullStory(kind, { env: { EVERY_DISPATCH: "off" } });
  await story.ask("Revised");
  await story.act("dispatch");
  await story.next();
  story.offer(topic("app", "Refused"));
  await story.act("sweep");
  await story.ask("Open");
  const restore = backUp(story.org.stateDir);
  await story.act("dispatch");
  story.org.close(story.pull("Refused"), "Never.");
  story.org.comment(story.pull("Revised"), "Make it red.");
  await story.next(HOUR);
  const [pulls, sessions] = [story.pulls(), story.sessions.length];

  restore();
  await story.act("dispatch");
  await story.next();

  expect(story.pulls()).toEqual(pulls);
  expect(story.sessions).toHaveLength(sessions);
  expect(story.tasks()).toHaveLength(3);
  expect(story.task("Refused").closed).toMatchObject({ by: "owner", reason: "Never." });
  for (const title of ["Open", "Revised"])
    expect(story.task(title)).toMatchObject({ stage: "reviewed", handedOver: false, head: story.pull(title).head });
});

test("a pull request that was opened behind a 502, and closed before the next tick, is not opened again", async () => {
  await using story = openPullStory("github");
  await story.ask("Apples");
  const lists = story.org.fault(/^GET \S+\/pulls\?/, { status: 502, times: 0 });
  const before = () => Object.assign(lists, { times: 99 });
  story.org.fault(/^POST \S+\/pulls$/, { status: 502, after: true, before });
  await story.next();
  expect([story.pulls().length, story.task("Apples").pull]).toEqual([1, null]);

  lists.times = 0;
  story.org.close(story.pulls()[0], "No.");
  await story.next(HOUR);
  await story.next();
  expect(story.pulls()).toMatchObject([{ state: "closed" }]);
  expect(story.tasks()).toMatchObject([{ closed: { by: "owner", reason: "No." } }]);
});

test.each(FORGES)("a backup from before a review does not have that head reviewed again (%s)", async (kind) => {
  await using story = openPullStory(kind, { env: { EVERY_PR_REVIEW: "off" } });
  await story.ask("Open");
  await story.act("dispatch");
  const restore = backUp(story.org.stateDir);
  story.clock.advance(HOUR);
  await story.act("pr-review");
  const sessions = story.sessions.length;

  restore();
  await story.act("pr-review");

  expect([story.pull("Open").reviews.length, story.sessions.length]).toEqual([1, sessions]);
  expect(story.task("Open").stage).toBe("reviewed");
});

test("nor does a backup from between its two reviewers", async () => {
  await using story = openPullStory("local", { env: UNREVIEWED });
  await story.ask("Open");
  await story.act("dispatch");
  const limit = ending({ ended: "unavailable", why: "limit", cause: "limit", until: story.clock.now() + HOUR });
  story.script.reviewer = ({ tier, usual }) => (tier === "cheap" ? limit : usual());
  await story.act("pr-review");
  expect(story.pull("Open").reviews).toEqual([]);
  const restore = backUp(story.org.stateDir);
  story.clock.advance(2 * HOUR);
  story.script.reviewer = ({ usual }) => usual();
  await story.act("pr-review");
  const sessions = story.sessions.length;

  restore();
  story.script.reviewer = () => ({ verdict: "revise", summary: "Not yet.", findings: [{ body: "It is unclear." }] });
  await story.act("pr-review");

  expect([story.pull("Open").reviews.length, story.sessions.length]).toEqual([1, sessions]);
  expect(story.task("Open").stage).toBe("reviewed");
});
