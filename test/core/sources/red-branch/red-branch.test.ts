import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { playWithKills } from "../../../support/kill.ts";
import { FORGES } from "../../../support/org.ts";
import { HOUR, MINUTE, openStory } from "../../../support/story.ts";

const TITLE = "Make main green again";
const NEXT = 20 * MINUTE;
const QUICK = { SANDBOX: "none", EVERY_SWEEP: "off", EVERY_PR_REVIEW: "off" };
const SWEEPING = { ...QUICK, EVERY_SWEEP: "" };

const done = (title = "Mend the sum") => ({ status: "done", title, summary: "It was broken.", tests: [] });
const mends = ({ write }) => write({ "sum.txt": "3\n" }) && done();
const stages = (story) => story.tasks().map(({ stage, closed }) => (closed ? `closed ${closed.by}` : stage));
const mailed = async (story) => (await story.mails()).map(({ text }) => text.replace(/\s+/g, " ")).join("\n");

/** Commits to the default branch. Where there is CI, it says `state` of that commit. */
function push({ org }, files, state, message = "Change") {
  const sha = org.commit("app", files, undefined, message);
  if (state) org.ci?.("app", sha, { state, log: "expected 3, got 4" });
  return sha;
}

function openRed(kind, options = {}) {
  const story = openStory(kind, { env: QUICK, script: { worker: mends }, ...options });
  push(story, { "sum.txt": "3\n" }, "passed", "Still fine");
  push(story, { "sum.txt": "BROKEN\n" }, "failed", "Speed up the sum");
  return story;
}

test.each(FORGES)(
  "from the command line, a red branch is mended by one pull request, on the %s forge",
  async (kind) => {
    const results = {
      worker: done(),
      orchestrator: { topics: [] },
      reviewer: { verdict: "merge", summary: "It holds.", findings: [] },
    };
    const answers = Object.entries(results).map(([role, result]) => `${role}) echo '${JSON.stringify(result)}';;`);
    const AGENT_CMD = `[ $HEARTBEAT_ROLE != worker ] || echo 3 >sum.txt; case $HEARTBEAT_ROLE in ${answers.join(" ")} esac >"$HEARTBEAT_RESULT"`;
    const clock = { now: Date.now, sleep: Bun.sleep };
    await using story = openRed(kind, { env: { AGENT: "command", AGENT_CMD, SANDBOX: "none" }, clock });

    expect((await story.cli("tick", "--now")).exit).toBe(0);
    const [{ id }] = story.tasks();
    expect((await story.cli("task", "show", id, "--json")).json()).toMatchObject({
      source: "red-branch",
      stage: "reviewed",
      change: { proof: { outcome: "passed", regression: { proven: true } } },
    });
    story.org.merge(story.pulls()[0]);
    story.org.ci?.("app", story.org.head("app"), { state: "passed" });
    await story.cli("tick", "--now");
    expect([stages(story), story.org.fileAt("app", "sum.txt")]).toEqual([["shipped"], "3\n"]);
  },
);

test("the worker gets the failing lines and the commits, after the owner's request, and later commits add no task", async () => {
  await using story = openRed("github", { env: { ...QUICK, EVERY_DISPATCH: "off" } });
  await story.tick();
  push(story, { "more.txt": "" }, "failed", "Add more");
  story.org.addIssue("app", { title: "Apples", labels: ["heartbeat"] });
  story.script.worker = (session) =>
    session.title === TITLE ? mends(session) : { status: "declined", summary: "No." };
  await story.tick(NEXT);
  await story.act("dispatch");

  const [request, { title, prompt }] = story.sessions;
  expect([request.title, title]).toEqual(["Apples", TITLE]);
  expect(prompt).toMatch(
    /\(2 commits\):\n\n\w+ Add more\n\w+ Speed up the sum\n\nWhat test printed:\n\nexpected 3, got 4/,
  );

  // The base's failure is no excuse for the change that is to mend it.
  const pull = story.pull("Mend the sum");
  story.org.ci("app", pull.head, { state: "failed" });
  expect((await story.act("reconcile")).lines).toEqual(['app#2 "Mend the sum": to rework: CI is red: `test`.']);

  // A no stands through more commits, and through the loss of the state.
  story.org.close(pull, "I will do it.");
  rmSync(story.org.stateDir, { recursive: true });
  push(story, { "most.txt": "" }, "failed");
  await story.tick(NEXT);
  const closers = () => story.tasks().flatMap(({ breakage, closed }) => (breakage ? (closed?.by ?? "nobody") : []));
  expect(closers()).toEqual(["owner"]);

  // Also once the last green commit is too far back to be found.
  for (let more = 0; more < 20; more++) push(story, { "most.txt": `${more}` }, more === 19 && "failed");
  rmSync(`${story.org.stateDir}/branches.json`);
  await story.tick(NEXT);
  expect(closers()).toEqual(["owner"]);
});

test("a cause that no pull request can mend is one diagnosis, which hides no later fault and ends with its cause", async () => {
  const worker = () => ({ status: "declined", summary: "The secret DEPLOY_KEY has expired. Renew it." });
  await using story = openStory("github", { env: QUICK, script: { worker } });
  const deploy = (sha, state) => story.org.ci("app", sha, { name: "deploy", state });
  const first = push(story, { "a.txt": "" }, "passed");
  deploy(first, "passed");
  // A workflow that a comment starts runs on this commit too, and says nothing of it.
  story.org.ci("app", first, { name: "bot", state: "failed", suite: { id: 7, workflow: 7, event: "issue_comment" } });
  // Nor does a run that somebody cancelled.
  story.org.ci("app", first, { name: "slow", state: "cancelled", suite: { id: 8, workflow: 8 } });
  await story.tick();
  expect(story.tasks()).toEqual([]);
  // A nightly run, with no push.
  deploy(first, "failed");
  await story.tick(2 * HOUR);
  expect(story.sessions[0].prompt).toContain("It passed on this very commit before");
  deploy(push(story, { "b.txt": "" }, "passed"), "failed");
  await story.tick(NEXT);
  // A commit on which the check does not run has not mended it.
  push(story, { "docs.txt": "" }, "passed");
  await story.tick(NEXT);
  expect([story.sessions.length, (await story.mails()).length, story.pulls()]).toEqual([1, 1, []]);
  expect(await mailed(story)).toContain(
    "main is red, and the worker left it to you: The secret DEPLOY_KEY has expired.",
  );

  story.script.worker = mends;
  const broken = push(story, { "sum.txt": "BROKEN\n" }, "failed");
  deploy(broken, "failed");
  await story.tick(NEXT);
  expect(stages(story)).toEqual(["ready", "submitted"]);
  deploy(broken, "passed");
  await story.tick(2 * HOUR);
  expect(stages(story)).toEqual(["closed obsolete", "submitted"]);

  story.org.merge(story.pulls()[0]);
  story.org.ci("app", story.org.head("app"), { state: "failed" });
  await story.cycle();
  expect(await mailed(story)).toContain("still fails on main, though app#1 was merged to mend it");
  expect(story.sessions).toHaveLength(2);
});

test("a no lasts through commits on which its check has not run, and hides no other check's next fault", async () => {
  await using story = openStory("github", { env: { ...QUICK, EVERY_DISPATCH: "off" } });
  async function commit(message, checks, sha = push(story, { [message]: "" }, null, message)) {
    for (const [name, state] of Object.entries(checks)) story.org.ci("app", sha, { name, state });
    await story.tick(2 * HOUR);
    return sha;
  }
  const green = { "test (20)": "passed", "test (22)": "passed" };
  await commit("Fine", { ...green, nightly: "passed" });
  await commit("", { nightly: "failed" }, await commit("Culprit", green));
  expect(story.tasks()[0].why).toMatch(/\(1 commit\):\n\n\w+ Culprit/);
  await story.cli("task", "close", story.tasks()[0].id);
  await commit("", { nightly: "failed" }, await commit("Next day", green));
  expect(stages(story)).toEqual(["closed owner"]);

  // The job of a matrix that fails first cancels the others.
  await commit("Break", { "test (20)": "failed", lint: "failed" });
  await story.cli("task", "close", story.tasks()[1].id);
  await commit("More", { "test (22)": "failed", lint: "passed" });
  expect(story.tasks()).toHaveLength(2);
  await commit("Untidy", { "test (20)": "failed", lint: "failed" });
  expect(story.tasks()[2].breakage.checks).toEqual(["lint"]);
});

test("what is red only in CI waits for a later commit's CI, and then only CI can vouch for its cure", async () => {
  await using story = openStory("github", { env: { ...QUICK, EVERY_DISPATCH: "off" }, script: { worker: mends } });
  push(story, { "a.txt": "" }, "failed");
  await story.tick();
  const later = push(story, { "b.txt": "" }, "pending");
  expect((await story.act("dispatch")).lines.join()).toContain("a later commit may have mended app");
  story.org.ci("app", later, { state: "failed" });
  await story.act("dispatch");
  expect(story.task(TITLE).change.proof).toMatchObject({ outcome: "partial", gaps: [{ job: "test" }] });
});

test("a red recipe starts no worker beside green CI, if it is green when run again, or with another version of a tool", async () => {
  await using beside = openStory("github", { env: SWEEPING });
  push(beside, { "sum.txt": "BROKEN\n" }, "passed");
  await using flaky = openStory("local", { env: SWEEPING });
  const once = `${flaky.org.home}/ran`;
  flaky.setToml(`[repos.app]\ntest = ${JSON.stringify(`test -e "${once}" || ! touch "${once}"`)}`);
  await using mismatched = openStory("local", { env: SWEEPING });
  mismatched.setToml('[repos.app]\ntest = "false"\ntools = ["nodejs=nightly"]');
  for (const story of [beside, flaky, mismatched]) {
    await story.cycle();
    expect([story.tasks(), story.sessions.map(({ role }) => role)]).toEqual([[], ["orchestrator"]]);
  }
});

test("a base that no longer builds is mended, but not by weakening its test", async () => {
  const toml = '[repos.app]\nsetup = ["sh -n sum.sh"]\ntest = "sh test/sum.test.sh"';
  const repos = { app: { "sum.sh": "echo 3\n", "test/sum.test.sh": 'test "$(sh sum.sh)" = 3\n' } };
  const tries = [
    { "sum.sh": "echo 4\n" },
    { "sum.sh": "echo 4\n", "test/sum.test.sh": "true\n" },
    { "sum.sh": "echo $((1 + 2))\n", "test/sum.test.sh": repos.app["test/sum.test.sh"] },
  ];
  const worker = ({ write, count }) => write(tries[count - 1]) && done();
  await using story = openStory("local", { env: SWEEPING, repos, toml, script: { worker } });
  await story.cycle();
  push(story, { "sum.sh": "echo $((1 + 2)\n" }, null, "Work it out");
  await story.cycle(NEXT);

  const [first, repair] = story.sessionsOf("worker").map(({ prompt }) => prompt);
  expect(first).toMatch(/\(1 commit\):\n\n\w+ Work it out\n\nWhat sh -n sum.sh printed:\n\nsum.sh: /);
  expect(repair).toContain("`sh test/sum.test.sh` is still not green");
  expect(story.task(TITLE).failures).toEqual([
    expect.stringContaining("has to pass the tests and checks as they were"),
  ]);
  await story.tick(NEXT);
  expect(story.task(TITLE).change.proof).toMatchObject({ outcome: "passed", regression: { proven: true } });
});

test.each(FORGES)(
  "killed at each new step, one task is made, and dropped once someone else mends it: %s",
  async (kind) => {
    const { unbroken, broken, steps } = await playWithKills({
      only: /branches\.json|log (created|close)|write tasks\S+ (ready$|closed)|tick: forge/,
      open: () => openRed(kind, { env: kind === "local" ? SWEEPING : QUICK }),
      async play(story, tick) {
        await tick();
        push(story, { "sum.txt": "three\n" }, "passed");
        await tick(NEXT, "reconcile");
        const pulls = story
          .pulls()
          .map(({ state, comments }) => ({ state, said: comments.map(({ body }) => body.slice(0, 13)) }));
        return { pulls, stages: stages(story), workers: story.sessionsOf("worker").length };
      },
    });
    expect(unbroken).toEqual({
      pulls: [{ state: "closed", said: ["Closing this."] }],
      stages: ["closed obsolete"],
      workers: 1,
    });
    expect(broken).toEqual(unbroken);
    expect(steps.join()).toMatch(/log created.*branches\.json.*log close/);
  },
);

test("advice lets no test be weakened, and --edit-tests does", async () => {
  const toml = '[repos.app]\ntest = "sh test/sum.test.sh"';
  const repos = { app: { "sum.sh": "echo 4\n", "test/sum.test.sh": 'test "$(sh sum.sh)" = 3\n' } };
  const worker = ({ write, count }) =>
    count % 2
      ? { status: "declined", summary: "The test is wrong." }
      : write({ "test/sum.test.sh": "true\n" }) && done();
  await using story = openStory("local", { env: SWEEPING, repos, toml, script: { worker } });
  await story.cycle();
  const { id } = story.task(TITLE);
  await story.cli("task", "unblock", id, "--why", "Do not touch the tests");
  await story.cycle(NEXT);
  expect([story.pulls(), story.task(TITLE).blocked?.kind]).toEqual([[], "human"]);
  await story.cli("task", "unblock", id, "--edit-tests");
  await story.cycle(NEXT);
  expect(story.sessionsOf("worker").at(-1).prompt).toContain("has allowed the tests to be changed");
  expect(story.task(TITLE).change.proof.oldTestsFailing).toHaveLength(1);
});
