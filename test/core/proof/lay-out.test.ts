import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openWorkingCopy, workingCopyAt } from "../../../scripts/core/proof/lay-out.ts";
import { testWith } from "../../support/needs.ts";
import { shell } from "../../support/sandbox.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { openStory, topic } from "../../support/story.ts";
import { crate, prepared } from "./bench.ts";

const COMMIT_ALL = "echo mine >new && git add -A && git commit -qm mine && git show --format= --name-only";

async function opened(files, overrides) {
  const ready = await prepared(files, { overrides });
  const copy = await openWorkingCopy(ready.shop, ready.base, ready.project.revision, join(scratch(), "task"));
  return { ...ready, copy, run: async (script) => (await shell(ready.shop.sandbox, script, copy)).output };
}

test("an agent's commit holds nothing that set-up or the checks made", async () => {
  const setup = ["echo rewritten >tracked; touch 'made [1]*'; git config core.hooksPath hooks"];
  const files = { tracked: "kept", "hooks/pre-commit": "#!/bin/sh\nexit 1\n" };
  const { run } = await opened(files, { setup, test: "touch report.xml" });
  expect(await run(`touch report.xml; ${COMMIT_ALL}`)).toBe("new\n");
});

testWith("cargo")("an untracked Cargo.lock and the build stay out of a commit", async () => {
  const { run } = await opened({ "Cargo.toml": crate("widget"), "src/main.rs": "fn main() {}" });
  expect(await run(`cargo build -q && target/debug/widget && ${COMMIT_ALL}`)).toBe("new\n");
});

test("writing to a working copy's cache leaves the warm one alone", async () => {
  const { run, warm } = await opened({ a: "" }, { test: "echo base >../../cache/file" });
  expect(await run("cat ../../cache/file; echo agent >../../cache/file")).toBe("base\n");
  expect(readFileSync(join(warm, "file"), "utf8")).toBe("base\n");
});

test("a folder that is adopted is described the same, and keeps its changes", async () => {
  const { shop, base, copy, run } = await opened({ a: "" }, { test: "true" });
  await run("echo half >a");
  expect(await workingCopyAt(shop, base, copy.folder)).toEqual(copy);
  expect(await run("cat a")).toBe("half\n");
});

test("only a session in whose copy set-up failed is told so", async () => {
  const shared = scratch();
  const setup = `! cat "${shared}/outage"`;
  await using story = openStory("local", {
    toml: `setup = [${JSON.stringify(setup)}]`,
    env: { SANDBOX_MOUNTS: shared },
  });
  story.offer(topic("app", "Apples"));
  await story.act("sweep");
  writeFiles(shared, { outage: "The registry is down." });
  story.script.worker = ({ usual, count }) => {
    rmSync(join(shared, "outage"), { force: true });
    return { ...usual(), ...(count === 1 && { status: "nonsense" }) };
  };
  await story.act("dispatch");
  // The second attempt adopts the same copy.
  await story.act("dispatch");
  await story.act("pr-review");
  const told = story.sessions.filter(({ prompt }) => /Set-up failed in this copy.*The registry is down/s.test(prompt));
  expect([told.map(({ role }) => role), story.sessionsOf("reviewer").length]).toEqual([["worker", "worker"], 2]);
});
