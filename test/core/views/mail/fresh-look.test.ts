import { expect, test } from "bun:test";
import { logEvent } from "../../../../scripts/base/state/events.ts";
import { sharedFilesText } from "../../../../scripts/core/views/mail/shared-files.ts";
import { openShop } from "../../../support/shop.ts";

test("the mail offers only what the forge has just shown to be open, and names who else changes its files", async () => {
  await using shop = openShop("github", { authority: "review" });
  const { org } = shop;
  async function mail() {
    logEvent(shop.store(), { type: "note", text: "News", news: true });
    shop.clock.advance(1000);
    await shop.act("digest");
    return (await shop.mails()).findLast(({ subject }) => !subject.includes("alert:"));
  }
  for (const title of ["Apples", "Pears", "Plums"]) await shop.reviewed(title);
  org.commit("app", { "plums.txt": "mine\n" }, "mine");
  org.addPull("app", { branch: "mine", title: "Mine", by: "stranger" });
  org.commit("app", { "plums.txt": "lost\n" }, "lost");
  org.loseDiff(org.addPull("app", { branch: "lost", title: "Lost", by: "stranger" }), 422);
  org.merge(shop.pull("Apples"));
  org.close(shop.pull("Pears"));

  const fresh = await mail();
  expect(fresh.subject).toBe("heartbeat: 1 to check");
  expect(fresh.text).not.toMatch(/Apples|Pears|Mine/);
  expect(fresh.text).toContain("Shares files with app#4 (`plums.txt`).");
  expect(fresh.text.replace(/\s+/g, " ")).toContain("It was not compared with 1 open pull request,");

  org.fault(/^GET /, { status: 500, times: 99 });
  const blind = await mail();
  expect(blind.subject).toBe("heartbeat: 1 could not be read");
  expect(blind.text).toMatch(/NOT KNOWN.*Plums.*may have been merged/s);
});

test("a changelog is no shared file, and pull requests that could not be read are said to be so", () => {
  const taskOf = (number, paths, repoId = "1") => ({ repoId, repo: "app", stage: "reviewed", paths, pull: { number } });
  const tasks = [
    taskOf(1, ["a", "CHANGELOG.md"]),
    taskOf(2, ["a"]),
    taskOf(3, ["CHANGELOG.md"]),
    taskOf(4, ["a"], "2"),
  ];
  expect(sharedFilesText(tasks[0], tasks, [])).toBe("Shares files with app#2 (`a`).");
  expect(sharedFilesText(tasks[2], tasks, [])).toBe("");
  const unread = [2, 8, 9].map((number) => ({ number, paths: [], unread: true }));
  expect(sharedFilesText(tasks[0], tasks, unread)).toBe(
    "Shares files with app#2 (`a`). It was not compared with 2 open pull requests, whose files were not read.",
  );
  expect(sharedFilesText(tasks[2], tasks, undefined)).toContain("could not be read");
});
