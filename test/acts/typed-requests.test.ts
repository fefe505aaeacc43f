import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openPullStory } from "../support/pull-story.ts";
import { writeFiles } from "../support/scratch.ts";

test("each line of TASKS.md that starts with a repository gets a task, or a note that says how to write it", async () => {
  await using story = openPullStory("local", { repos: { app: {}, "My Site": {} }, env: { EVERY_PR_REVIEW: "off" } });
  const lines = ["[app](https://example.org/app): Apples", "app#12: Pears", "My Site: Plums", "My taxes"];
  writeFiles(story.org.home, { "TASKS.md": lines.map((line) => `- [ ] ${line}\n`).join("") });
  await story.next();
  expect(story.tasks()).toMatchObject([{ repo: "app", title: "Apples" }]);
  expect(readFileSync(join(story.org.home, "TASKS.md"), "utf8").match(/^ .*/gm)).toEqual([
    expect.stringMatching(/^ {2}- heartbeat \w{8}: /),
    "  - heartbeat: not taken. Write it as `app: what to do`.",
    "  - heartbeat: not taken. Write it as `` `My Site`: what to do ``.",
  ]);
});
