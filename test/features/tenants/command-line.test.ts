import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commandNames } from "../../../scripts/core/cli/commands.ts";
import { builtInActs } from "../../../scripts/core/schedule/acts.ts";
import { heartbeat, ROOT } from "../../support/cli.ts";
import { testWith } from "../../support/needs.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { openStory } from "../../support/story.ts";

/** It knows nothing of the repository: what it finds, it reads in its prompt. */
const AGENT = `import { readFileSync, writeFileSync } from "node:fs";
const prompt = readFileSync(0, "utf8");
function tenant() {
  const [, runs, failed] = /It ran (\\d+) times.* failed (\\d+)/.exec(prompt) ?? [];
  const name = /^(?:not ok \\d+ -|✖) ([a-z ]+[a-z])/m.exec(prompt)?.[1];
  const flake = { key: name, title: "Steady the test: " + name, why: "It failed " + failed + " of " + runs + " runs.", size: "small", kind: "test", paths: ["deal.test.mjs"] };
  const todos = [...prompt.matchAll(/^(\\S+):\\d+:.*FIXME: (.*)/gm)].map(([, path, title]) => ({ key: title, title, why: "See " + path }));
  return { summary: "Looked on the " + process.env.HEARTBEAT_TIER + " tier.", findings: name && failed !== runs ? [flake] : todos };
}
function worker() {
  writeFileSync("deal.test.mjs", readFileSync("deal.test.mjs", "utf8").replace("deal([1, 2])", "deal([1, 2]).sort()"));
  return { status: "done", title: "Compare a hand in any order", summary: "The deal is random.", tests: [] };
}
const roles = { tenant, worker, orchestrator: () => ({ topics: [] }), reviewer: () => ({ verdict: "merge", summary: "Holds.", findings: [] }) };
writeFileSync(process.env.HEARTBEAT_RESULT, JSON.stringify(roles[process.env.HEARTBEAT_ROLE]()));
`;

function withAgent(repos) {
  const folder = writeFiles(scratch(), { "agent.mjs": AGENT });
  const env = {
    AGENT: "command",
    AGENT_CMD: `node "${folder}/agent.mjs"`,
    SANDBOX_MOUNTS: folder,
    PATH: process.env.PATH,
  };
  return openStory("local", { repos, env });
}

/** Every third run in one checkout deals in another order. Real chance would at times turn main red for the sweep too. */
const CARDS = {
  ".gitignore": "runs\n",
  "deal.mjs": `import { appendFileSync, statSync } from "node:fs";
appendFileSync("runs", ".");
export const deal = (cards) => (statSync("runs").size % 3 ? cards : cards.toReversed());
`,
  "deal.test.mjs": `import assert from "node:assert";
import test from "node:test";
import { deal } from "./deal.mjs";
test("no card is lost", () => assert.equal(deal([3, 4]).length, 2));
test("a hand holds the same cards", () => assert.deepEqual(deal([1, 2]), [1, 2]));
`,
};

testWith("node")("flaky-tests finds a test that fails now and then, and the next cycle mends it", async () => {
  await using story = withAgent({ cards: CARDS });
  story.setToml('[repos.cards]\ntest = "node deal.test.mjs"');
  const status = async () => (await story.cli("status", "--json")).json();

  expect((await story.cli("flaky-tests", "--dry-run")).stdout).toContain('run eval "$HEARTBEAT_TEST", 10 times');
  expect((await story.cli("flaky-tests")).stdout).toContain('proposed "Steady the test: a hand holds the same cards"');
  const [task] = (await status()).tasks;
  expect(task.stage).toBe("proposed");
  expect((await story.cli("task", "show", task.id)).stdout).toMatch(/from: flaky-tests[\s\S]*failed 3 of 10 runs/);

  await story.cli("tick", "--now");
  expect(story.pulls()).toMatchObject([{ title: "Compare a hand in any order" }]);
  expect((await status()).tasks).toMatchObject([{ id: task.id, stage: "reviewed" }]);
});

testWith("node")("the tenant in docs/tenants.md runs from a tick, by its name and from a soul", async () => {
  const code = { "a.js": "// FIXME: Leap years are lost\n" };
  await using story = withAgent({ app: code, playground: code });
  const [, example] = /```text\n([\s\S]*?)```/.exec(readFileSync(join(ROOT, "docs/tenants.md"), "utf8"));
  const write = (files) => writeFiles(join(story.org.home, "prompts"), files);
  story.configure({ EVERY_SWEEP: "off" });
  write({ "tenants/stale-todos.md": example });

  expect((await story.cli("tick")).stdout).toMatch(/stale-todos: app: Looked on the cheap tier.\n +opened "Leap years/);
  expect(story.org.issues()).toMatchObject([{ repo: "app", title: "Leap years are lost", labels: ["stale-todos"] }]);
  expect((await story.cli("tick", "--dry-run")).stdout).toContain("stale-todos: it is not due");
  expect((await story.cli("stale-todos")).stdout).toBe("stale-todos: app: nothing has changed\n");

  write({ "souls/janitor.md": "---\nrole: janitor\nacts: [stale-todos]\n---\nYou tidy up.\n" });
  story.org.commit("app", { "b.js": "// FIXME: Names with accents crash\n" });
  const { stdout } = await story.cli("janitor");
  expect(stdout).toContain('"Leap years are lost" is not filed, since it is known (open issue #1)');
  expect(stdout).toContain('opened "Names with accents crash"');
  const sessions = story.events().filter(({ type }) => type === "session");
  expect(sessions.map(({ act, soul }) => `${act} ${soul}`)).toEqual(["stale-todos stale-todos", "stale-todos janitor"]);

  write({ "tenants/stale-todos.md": example.replace("every:", "evry:") });
  expect(await story.cli("stale-todos")).toMatchObject({
    exit: 2,
    stderr: expect.stringMatching(
      /^heartbeat: .+\/stale-todos.md:2: there is no key evry. Did you mean every\?\n {2}Correct that line.*\n$/,
    ),
  });
});

test("no tenant can take the name of a command", async () => {
  const offered = [...(await heartbeat(["--help"])).stdout.matchAll(/^ {2}heartbeat ([a-z-]+)/gm)].map((m) => m[1]);
  expect([...commandNames(), ...builtInActs().map(({ name }) => name)]).toEqual(expect.arrayContaining(offered));
});
