import { expect, test } from "bun:test";
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unblockTask } from "../../../scripts/core/sources/requests/owner-tasks.ts";
import { scratch } from "../../support/scratch.ts";
import { openShop } from "../../support/shop.ts";

test("a release that the owner closed is not offered again by a state folder from before it", async () => {
  await using shop = openShop("local", { authority: "assemble" });
  await shop.reviewed("Apples");
  const [{ stateDir }, backup] = [shop.org, scratch()];
  cpSync(stateDir, backup, { recursive: true });
  await shop.next();
  shop.org.close(shop.releasePulls()[0]);

  rmSync(stateDir, { recursive: true });
  cpSync(backup, stateDir, { recursive: true });
  await shop.next();
  expect(shop.releasePulls()).toHaveLength(1);
  expect(shop.task("Apples").blocked.reason).toStartWith("You closed release");

  await unblockTask(shop.store(), shop.task("Apples"));
  await shop.say("qa-release");
  expect(shop.releasePulls()).toMatchObject([
    { state: "closed", branch: "heartbeat/release.2026-02-03.1" },
    { state: "open", branch: "heartbeat/release.2026-02-03.2" },
  ]);
});

test("a candidate outlasts a tick at which its repository is missing", async () => {
  await using shop = openShop("local", { authority: "assemble" });
  await shop.reviewed("Apples");
  await shop.next();
  const [folder, away, deploys] = [shop.org.gitDir("app"), join(scratch(), "app"), shop.deploys()];
  renameSync(folder, away);
  await shop.say("reconcile");
  await shop.say("qa-release");
  renameSync(away, folder);
  await shop.say("qa-release");

  expect([shop.row("Apples"), shop.deploys()]).toEqual(["assembled release", deploys]);
  expect(shop.releasePulls()).toMatchObject([{ state: "open" }]);
});
