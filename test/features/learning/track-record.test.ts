import { expect, test } from "bun:test";
import { logEvent } from "../../../scripts/base/state/events.ts";
import { insightBank } from "../../../scripts/features/learning/insights/bank.ts";
import { readStats } from "../../../scripts/features/learning/stats/stats.ts";
import { tick } from "../../../scripts/tick.ts";
import { DAY, ending, HOUR, MINUTE, openStory, topic } from "../../support/story.ts";
import { putTask } from "../../support/task.ts";
import { closed, insightOf, many, merged, taskOf } from "./samples.ts";

const BUG = "let port = config.port.parse().unwrap();\n";
const FIXED = "let port = config.port.parse().unwrap_or(80);\n";

test("a revert is known by its lines or by its message, and a mere edit is none", async () => {
  const files = { "a.txt": "right\n", "b.txt": "", "c.txt": "", "d.txt": "" };
  const worker = ({ title, write }) => {
    write({ [`${title.toLowerCase()}.txt`]: title === "A" ? "right\n" : `first of ${title}\nsecond of ${title}\n` });
    return { status: "done", title, summary: "Done." };
  };
  await using story = openStory("local", { repos: { app: files }, env: { SLATE: "4,0,0" }, script: { worker } });
  const { org } = story;
  const reverted = () => story.tasks().flatMap((task) => (task.reverted ? [task.title] : []));
  // A's fix is this commit backwards.
  org.commit("app", { "a.txt": "wrong\n" });
  story.offer(...["A", "B", "C", "D"].map((title) => topic("app", title)));
  await story.tick();
  story.offer();
  for (const [title, how] of [
    ["A", "squash"],
    ["B", "squash"],
    ["C", "merge"],
    ["D", "rebase"],
  ])
    org.merge(story.pull(title), how, { deleteBranch: true });
  await story.tick(20 * MINUTE);
  await story.act("archive-shipped");
  expect(reverted()).toEqual([]);

  org.commit("app", { "b.txt": "" }, "undo", "Empty it");
  org.git("app", "merge", "--no-ff", "undo", "-m", "That broke the nightly build");
  org.commit("app", { "c.txt": "first of C\nsomething else\n" }, "main", 'Revert "C"\n\nIn part.');
  org.commit("app", { "d.txt": "first of D\nsecond of D, reworded\n" }, "main", "Reword D");
  const [{ lines }] = await story.tick(20 * MINUTE);

  expect(reverted()).toEqual(["B", "C"]);
  expect(lines).toEqual([expect.stringMatching(/^app#2 "B": reverted by \w{7}$/), expect.any(String)]);
  story.script.mentor = () => ({ grades: [] });
  await story.act("grade-events");
  expect(story.sessionsOf("mentor")[0].prompt).toContain("That broke the nightly build");

  org.git("app", "revert", "--no-edit", "-m1", "HEAD~2");
  await story.tick(20 * MINUTE);
  expect(reverted()).toEqual(["C"]);

  story.offer(topic("app", "C"));
  await story.cycle(40 * DAY);
  expect(story.sessionsOf("orchestrator").at(-1).prompt).toContain("merged and then reverted:\n\n- C (docs, small)");
  expect(story.tasks()).toHaveLength(4);
});

test("a merged fix is a lead where the same lines stand, and a private fix is none for a public repository", async () => {
  const worker = ({ title, write, repo }) => {
    write(repo === "app" ? { "main.rs": FIXED } : { "key.rs": "// mended\n" });
    return { status: "done", title, summary: `About ${title}.` };
  };
  const LEAK = 'let key = std::fs::read("/etc/key").unwrap();\n';
  const repos = {
    app: { "main.rs": BUG },
    twin: { "src/serve.rs": `fn main() {\n    ${BUG}}\n`, "key.rs": LEAK },
    other: { "lib.rs": "" },
  };
  await using story = openStory("github", { repos, script: { worker } });
  story.org.addRepo("vault", { "key.rs": LEAK }, { private: true });
  story.offer(topic("app", "Survive a bad port"), topic("vault", "Hide the key"));
  await story.tick();
  story.offer();
  for (const pull of story.pulls()) story.org.merge(pull, "squash");
  const briefOn = (repo) =>
    story
      .sessionsOf("orchestrator")
      .findLast(({ prompt }) => prompt.includes(`### ${repo}`))
      .prompt.split(/^##+ /m)
      .find((part) => part.startsWith(repo));

  await story.cycle(HOUR);
  expect(briefOn("twin")).toContain(
    "This was merged in app. The lines that it replaced are here too, in `src/serve.rs`.",
  );
  expect(briefOn("twin")).toContain("About Survive a bad port.");
  expect(briefOn("twin")).not.toContain("Hide the key");
  expect(briefOn("other")).not.toContain("Leads");

  story.script.mentor = () => ({ grades: [{ outcome: 1, good: true, lesson: "None", keep: false, common: true }] });
  await story.act("grade-events");
  await story.cycle(8 * DAY);
  expect(briefOn("other")).toContain("This was merged in app. The fault is a common one.");
  expect(briefOn("other")).not.toContain("Hide the key");
});

test("what the owner keeps closing fades, the budget holds new topics, and neither touches a request", async () => {
  await using story = openStory("local", { env: { SLATE: "4,0,0", MAX_OPEN_PRS_PER_REPO: "9" } });
  const [{ id: repoId }] = await (await story.harness()).forge.repos();
  // One decision a day, which makes a budget of three.
  const past = many(40, (at) =>
    taskOf(`p${at}`, { repoId, ...(at % 2 ? merged(at) : { ...closed(at), kind: "refactor" }) }, 50),
  );
  for (const task of past) await putTask(story.store(), task, "Adopted");
  const kinds = { Tidy: "refactor", One: "bug", Two: "bug", Three: "bug", Four: "bug" };
  story.offer(...Object.entries(kinds).map(([title, kind]) => topic("app", title, "small", { kind })));

  await tick(await story.harness({ random: () => 0.25 }));

  expect(story.pulls()).toHaveLength(3);
  expect(story.task("Tidy")).toBeUndefined();
  expect(story.events().find(({ text }) => text.startsWith('"Tidy"')).text).toMatch(
    /less likely to be merged.*refactor 0 of 20/,
  );
  expect(story.sessions[0].prompt).toContain("bug 20 of 20, refactor 0 of 20");
  const shown = await story.cli("task", "show", story.task(story.pulls()[0].title).id);
  expect(shown.stdout).toMatch(/Why it was picked\n.*on the sweep's list\. Its chance of a merge is about 9\d%/);
  expect(story.status().waitsFor).toBe("the review budget (3 open, at your recent pace) is reached");
  expect((await story.mails())[0].text).toContain("MERGE THESE (ABOUT 3 MINUTES)");

  await story.cli("task", "add", "app", "Reshuffle", "--kind", "refactor", "--size", "small");
  await story.cycle(MINUTE);
  expect(
    story
      .pulls()
      .map(({ title }) => title)
      .slice(3),
  ).toEqual(["Reshuffle"]);
  expect(story.sessionsOf("orchestrator")).toHaveLength(1);
  story.configure({ REVIEW_BUDGET: "off" });
  expect(story.status().waitsFor).toBeNull();
});

test("stats and the weekly mail tell what happened, and what it cost", async () => {
  const paid = (result) => ({ ...result, outcome: { usd: 0.5 } });
  const script = {
    worker: ({ title, count, usual }) => {
      if (title === "Slow" && count === 1) return ending({ ended: "timeout", cause: "it ran out of time", usd: 2 });
      return paid(title === "Pointless" ? { status: "declined", summary: "It is so on purpose." } : usual());
    },
    reviewer: ({ tier, title, read, usual }) =>
      tier === "strong" && title !== "Slow" && read(`${title.toLowerCase()}.txt`).includes("take 1")
        ? {
            verdict: "revise",
            summary: "Nearly.",
            findings: [{ body: `The changelog has no entry for \`${title}\`. Add one.` }],
          }
        : usual(),
    mentor: () => ({ grades: [] }),
  };
  await using story = openStory("local", { script, env: { EVERY_RETROSPECTIVE: "" } });
  story.offer(
    topic("app", "Apples"),
    topic("app", "Pears"),
    topic("app", "Slow", "medium", { kind: "test" }),
    topic("app", "Pointless", "medium"),
  );
  await story.tick();
  story.offer();
  await story.tick(HOUR);
  story.org.merge(story.pull("Apples"));
  story.org.close(story.pull("Pears"));
  await story.tick(HOUR);
  await story.act("grade-events");
  await insightBank.edit(story.store(), ({ insights }) =>
    insights.push(insightOf("Add <b>entries</b> to the changelog", { id: "abc" })),
  );

  const graded = story.sessionsOf("mentor")[0].prompt;
  expect(graded.match(/(?<=### Outcome \d+: ).*/g).sort()).toEqual([
    "closed",
    "declined",
    "merged",
    "revised",
    "revised",
    "timed-out",
  ]);
  expect(graded).toContain("The changelog has no entry for `Pears`");
  const stats = readStats(story.store(), (await story.harness()).settings);
  expect(stats).toMatchObject({
    offered: 3,
    open: 1,
    merged: 1,
    closed: 1,
    revised: 2,
    timedOut: 1,
    declined: 1,
    mergeRate: 0.5,
    usdPerMerged: 5,
  });
  expect(stats.byKind).toMatchObject([
    { name: "docs", offered: 2, usdPerMerged: 2.5 },
    { name: "test", timedOut: 1, mergeRate: null },
  ]);
  expect(stats.findings).toMatchObject([{ pulls: 2, repos: ["app"] }]);
  expect(stats.weeks).toEqual([
    { start: "2026-02-02", offered: 3, merged: 1, closed: 1, mergeRate: 0.5, sessions: story.sessions.length, usd: 5 },
  ]);
  expect((await story.cli("stats", "--json")).json()).toMatchObject({ offered: 3, merged: 1, closed: 1 });
  expect((await story.cli("stats")).stdout).toMatch(/docs +2 +1 +1 +50% +2 +0 +1 +0 .* \$2\.50/);

  await story.tick(7 * DAY - 2 * HOUR);
  await story.tick(7 * DAY);
  const weekly = (await story.mails()).filter(({ subject }) => subject.includes("the week in review"));
  expect(weekly.map(({ subject }) => subject)).toEqual(["heartbeat: the week in review, 1 merged and 1 closed"]);
  for (const words of ["This week: 1 of 2 merged (50%)", "The changelog has no entry", "heartbeat insight confirm abc"])
    expect(weekly[0].text).toContain(words);
  expect(weekly[0].html).not.toContain("<b>");
});

test("what was spent on news that made no mail is told in the next", async () => {
  await using story = openStory("local", { repos: {} });
  await story.act("reconcile");
  const log = (type, more) => logEvent(story.store(), { type, text: type, ...more });
  for (const news of ["approve", "approve", "note"]) {
    log("session");
    log("session-end", { data: { usd: 0.5 } });
    log(news, { news: true });
    await story.act("digest");
  }
  expect((await story.mails()).map(({ text }) => text)).toEqual([
    expect.stringContaining("3 sessions and $1.50 since"),
  ]);
});
