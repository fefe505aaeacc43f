import { expect } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byHand } from "../../../scripts/core/schedule/lane.ts";
import { pause, resume } from "../../../scripts/core/schedule/pause.ts";
import * as qaRelease from "../../../scripts/features/release/acts/qa-release.ts";
import { clearing } from "../../../scripts/features/release/decisions.ts";
import { serve } from "../../core/views/dashboard/served.ts";
import { testWith } from "../../support/needs.ts";
import { openShop } from "../../support/shop.ts";
import { HOUR, MINUTE } from "../../support/story.ts";

const test = testWith("curl");
const down = () => new Response("", { status: 503 });
const alerts = (shop) => shop.status().alerts.map(({ code }) => code);

test("a smoke allows for a restart, and one that stays red alerts, rolls back and holds the line until it is cleared", async () => {
  await using shop = openShop("local", { env: { SMOKE_WAIT: "7" } });
  let restarting = 3;
  shop.answer = (path) => (path === "/production/version" && restarting-- > 0 ? down() : null);
  await shop.reviewed("Tea");
  await shop.act("qa-release");
  await shop.act("production-deploy");
  expect(shop.row("Tea")).toBe("shipped main");

  await shop.reviewed("Cake");
  await shop.act("qa-release");
  shop.answer = async (path) =>
    path === "/production/version" && (await shop.page("production/cake.txt")) ? down() : null;
  const failed = await shop.act("production-deploy");
  expect(failed.result).toBe("failed");
  expect(failed.lines.join("\n")).toMatch(
    /production.smoke exits with 1.*503.*rolled back, and the smoke passes again/s,
  );
  expect([await shop.page("production/tea.txt"), await shop.page("production/cake.txt")]).toEqual(["Tea\n", null]);
  const order = shop.events().map(({ type }) => type);
  expect(order.slice(order.indexOf("alert"))).toEqual(["alert", "mail", "release-failed"]);

  await shop.reviewed("Buns");
  await shop.next(3 * HOUR);
  expect([shop.row("Cake"), shop.row("Buns"), shop.deploys().at(-1)]).toEqual([
    "assembled main",
    "reviewed null",
    "app rollback",
  ]);
  expect(shop.release()).toMatchObject({ state: "failed", command: "heartbeat production-deploy --clear app" });
  expect(shop.release().steps.at(-1).state).toBe("failed");
  // The failure counts once, beside the pull request that it holds up.
  await using dashboard = serve(shop);
  expect((await shop.cli("status")).stdout).toMatch(/Needs you: ticks are missing, 1 alert, 1 to (merge|check)/);
  expect(await dashboard.read("/")).toContain("2 things need you");
  expect((await shop.mails()).map(({ subject }) => subject)).toEqual([
    expect.stringMatching(/alert: app's release .* failed in production/),
    expect.stringMatching(/1 failed in production, .*1 shipped/),
  ]);

  shop.answer = null;
  await (await clearing(await shop.harness(), "App")).make();
  await shop.next();
  await shop.next();
  expect([shop.row("Cake"), shop.row("Buns"), alerts(shop)]).toEqual(["shipped main", "shipped main", []]);
  expect(shop.org.git("app", "log", "--merges", "--format=%s", "main")).toBe(
    "Merge pull request #3: Buns\nMerge pull request #2: Cake\nMerge pull request #1: Tea",
  );
});

test("a change that is reverted after it failed in production is known as reverted, and not announced as new", async () => {
  await using shop = openShop("local");
  await shop.reviewed("Tea");
  for (const act of ["qa-release", "production-deploy"]) await shop.act(act);
  await shop.reviewed("Cake");
  await shop.act("qa-release");
  shop.answer = async (path) =>
    path === "/production/version" && (await shop.page("production/cake.txt")) ? down() : null;
  await shop.act("production-deploy");
  expect((await shop.mails()).at(-1).text).toMatch(/production.rollback runs at once/);

  shop.org.commit("app", { "cake.txt": null }, "main", 'Revert "Cake"');
  // It reads past the revert, while Cake has not shipped.
  await shop.act("reconcile");
  await (await clearing(await shop.harness(), "app")).make();
  for (const act of ["qa-release", "production-deploy", "reconcile"]) await shop.act(act);
  expect(shop.task("Cake")).toMatchObject({ stage: "shipped", reverted: { commit: shop.org.head("app") } });
  expect(shop.org.notes("app").join("\n")).toContain("#2 Cake (reverted)");
});

test("a member that conflicts or fails on QA goes to rework, one that changes a deploy script to the owner, and the rest go on", async () => {
  await using shop = openShop("local", { env: { SMOKE_WAIT: "0", EVERY_REWORK: "off", MARK: "hunter2-hunter2" } });
  shop.grant(
    "ship",
    `[repos.app]\ndeploy_env = ["SITES", "SITES_URL", "MARK"]\nqa = { deploy = "./deploy qa", smoke = "echo $MARK; ./smoke qa" }`,
  );
  shop.answer = async (path) => (path === "/qa/version" && (await shop.page("qa/mould.txt")) ? down() : null);
  await shop.reviewed("Tea", { "menu.txt": "tea\n" });
  await shop.reviewed("Coffee", { "menu.txt": "coffee\n" });
  await shop.reviewed("Mould");
  await shop.reviewed("Keys", { deploy: "#!/bin/sh\nenv\n" });

  await shop.act("qa-release");
  expect(shop.release()).toMatchObject({
    members: [{ title: "Tea" }],
    leftOut: [
      { title: "Coffee", reason: "it conflicts in menu.txt" },
      { title: "Mould", reason: "with it, qa.smoke exits with 1" },
    ],
  });
  expect(shop.task("Mould").feedback).toMatchObject([
    { from: "release", text: expect.stringMatching(/secret removed.*503/s) },
  ]);
  expect(shop.task("Coffee")).toMatchObject({ merged: null, blocked: { kind: "rework" } });
  expect(await shop.page("qa/version")).toBe(`${shop.release().sha}\n`);

  await shop.act("production-deploy");
  await shop.act("digest");
  expect(["Tea", "Keys"].map(shop.row)).toEqual(["shipped main", "reviewed null"]);
  expect((await shop.mails())[0].text).toMatch(
    /BEFORE YOU MERGE.*Keys.*app#4 waits for your own merge, since it changes deploy/s,
  );
  const before = shop.deploys();
  await shop.next(HOUR);
  expect(shop.deploys()).toEqual(before);
});

test("a red default branch, no tests, a wrong setting or a gate's no stop the release with one alert, and blame no member", async () => {
  await using shop = openShop("local", { repos: { app: { "old.txt": "BROKEN\n" } } });
  await shop.reviewed("Tea");
  expect(await shop.next()).toMatch(/on main alone, `.*` fails\n.*old.txt/);
  expect(await shop.next(HOUR)).toBe("");
  expect(shop.release()).toMatchObject({ state: "stopped", steps: { 0: { state: "failed" } } });
  shop.org.commit("app", { "old.txt": "mended\n" });

  shop.grant("ship", '[repos.app]\ndeploy_env = ["NO_SUCH_KEY"]');
  expect(await shop.next(HOUR)).toContain("deploy_env names NO_SUCH_KEY, which config.env does not set");
  shop.grant("ship", '[repos.app]\ndeploy_mounts = ["nowhere"]');
  expect(await shop.say("qa-release")).toContain("nowhere, which is missing");
  writeFileSync(join(shop.org.home, "repos.toml"), '[defaults]\nauthority = "ship"\n');
  expect(await shop.say("qa-release")).toContain("no test vouches for all of it");
  expect(shop.deploys()).toEqual([]);

  shop.grant("ship");
  const harness = await shop.harness();
  const judge = async ({ head: { sha } }) => ({
    is: "held",
    cause: `${await shop.page("qa/version")}` === `${sha}\n` ? "it is ugly" : "",
    remedy: "Paint it.",
  });
  expect(await qaRelease.run(harness, (await qaRelease.find(harness)).work, [{ name: "looks", judge }])).toMatchObject({
    failed: true,
  });
  expect(await shop.next(12 * HOUR)).toBe("");
  expect(shop.status().alerts).toMatchObject([{ message: "app's release is held up: it is ugly" }]);
  expect(shop.task("Tea")).toMatchObject({ stage: "reviewed", merged: null, blocked: null });

  shop.org.close(shop.pull("Tea"));
  await shop.next(HOUR);
  expect([alerts(shop), shop.status().releases, shop.org.branches("app")]).toEqual([[], [], ["main"]]);
});

test("a pause stops each merge and deploy, and a frozen commit that fails its second test is not merged", async () => {
  await using shop = openShop("local");
  await shop.reviewed("Tea");
  const base = shop.org.head("app");
  const pausedAt = async (moment, act) => {
    const harness = await shop.harness({
      asked: "act",
      progress: (text) => text.includes(moment) && pause(shop.store(), null),
    });
    expect((await byHand(harness, [act], () => {}))[0].lines.join()).toContain("paused");
    await shop.next();
    await resume(shop.store());
  };
  await pausedAt("grep", "qa-release");
  expect([shop.deploys(), shop.org.branches("app")]).toEqual([[], ["heartbeat/tea", "main"]]);
  await shop.act("qa-release");
  await pausedAt("grep", "production-deploy");
  expect([shop.deploys(), shop.org.head("app")]).toEqual([["app qa"], base]);

  shop.grant("ship", '[repos.app]\ntest = "test ! -e tea.txt"');
  expect(await shop.say("production-deploy")).toMatch(
    /when it was tested again, `test ! -e tea.txt` fails.*Look for a flaky test/s,
  );
  expect([shop.deploys(), shop.org.head("app"), shop.row("Tea")]).toEqual([["app qa"], base, "reviewed null"]);
});

test("where branch protection refuses the fast-forward a pull request waits, and only the tree that passed QA is deployed", async () => {
  await using shop = openShop("github");
  shop.org.protect("app");
  await shop.reviewed("Tea");
  await shop.next();
  expect(await shop.next()).toContain("the fast-forward was refused (protected branch hook declined)");
  expect(await shop.next(20 * MINUTE)).toBe("");

  shop.org.commit("app", { "owners.txt": "mine\n" });
  shop.org.merge(shop.releasePulls()[0]);
  expect(await shop.next(20 * MINUTE)).toContain("main is not the tree that passed QA");
  expect([shop.row("Tea"), shop.deploys()]).toEqual(["assembled main", ["app qa", "app qa"]]);
  await shop.next();
  expect([shop.row("Tea"), await shop.page("production/version")]).toEqual([
    "shipped main",
    `${shop.org.head("app")}\n`,
  ]);
  expect(shop.releasePulls()).toHaveLength(1);
});

test("a member that the owner merges or comments on is out of the candidate, and closing its pull request is a no", async () => {
  await using shop = openShop("local", { authority: "assemble", env: { EVERY_REWORK: "off" } });
  for (const title of ["Tea", "Cake", "Buns"]) await shop.reviewed(title);
  await shop.next();
  shop.org.merge(shop.pull("Tea"));
  shop.org.comment(shop.pull("Cake"), "Wait, not yet.");
  await shop.next(HOUR);
  expect([shop.row("Tea"), shop.release().members]).toMatchObject(["shipped main", [{ title: "Buns" }]]);

  shop.org.close(shop.releasePulls()[1]);
  await shop.next(HOUR);
  await shop.next(HOUR);
  expect(shop.task("Buns")).toMatchObject({ stage: "reviewed", merged: null, blocked: { kind: "human" } });
  expect([shop.releasePulls().map(({ state }) => state), shop.deploys()]).toEqual([
    ["closed", "closed"],
    ["app qa", "app qa"],
  ]);

  await shop.reviewed("Jam");
  await shop.next(HOUR);
  rmSync(join(shop.org.stateDir, "releases.json"));
  await shop.next(HOUR);
  expect(shop.releasePulls().map(({ state }) => state)).toEqual(["closed", "closed", "closed", "open"]);
  shop.grant("review");
  await shop.next(HOUR);
  expect([shop.row("Jam"), shop.releasePulls().at(-1).state, shop.status().releases]).toEqual([
    "reviewed null",
    "closed",
    [],
  ]);
});

test("a library ships before what needs it, holds that while its own deploy has failed, and then has its pin moved", async () => {
  const repos = {
    app: { "package.json": '{ "private": true, "dependencies": { "core": "1.0.0" } }' },
    core: { "package.json": '{ "name": "core", "version": "1.0.0" }' },
  };
  await using shop = openShop("local", { repos, env: { EVERY_DISPATCH: "off" } });
  const publishWith = (deploy) =>
    shop.grant("ship", `setup = []\nchecks = []\n[repos.core]\nqa = {}\nproduction = { deploy = "${deploy}" }`);
  publishWith("exit 3");
  await shop.reviewed("Tea");
  await shop.reviewed("Sums", undefined, { repo: "core" });
  expect(await shop.next()).toMatch(/core: release .* passed its tests, and has nothing to deploy/);
  expect(await shop.next()).toMatch(/core: .*production.deploy exits with 3.*app: release \S+ waits for core/s);
  expect([await shop.next(HOUR), shop.row("Tea")]).toEqual([expect.not.stringContaining("app"), "assembled release"]);

  publishWith("./deploy registry");
  await (await clearing(await shop.harness(), "core")).make();
  await shop.act("qa-release");
  await shop.act("production-deploy");
  expect(shop.deploys()).toEqual(["app qa", "core registry", "app production"]);
  expect(shop.tasks().filter(({ source }) => source === "pin")).toMatchObject([
    { repo: "app", stage: "ready", paths: ["package.json"], why: expect.stringContaining(shop.org.head("core")) },
  ]);
});
