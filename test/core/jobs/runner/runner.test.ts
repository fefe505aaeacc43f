import { expect, test as plainTest } from "bun:test";
import { randomBytes } from "node:crypto";
import { globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { openJournal } from "../../../../scripts/base/state/journal.ts";
import { unspent } from "../../../../scripts/core/agents/agent.ts";
import { shape } from "../../../../scripts/core/agents/results.ts";
import { checkBase } from "../../../../scripts/core/cycle/base.ts";
import { cloneToRead } from "../../../../scripts/core/jobs/job.ts";
import { closeRunners, reposThatPlace, runnerFor } from "../../../../scripts/core/jobs/place.ts";
import { runJob } from "../../../../scripts/core/jobs/run-job.ts";
import { remedyFromRunner } from "../../../../scripts/core/jobs/runner/remedy.ts";
import { activeAlerts } from "../../../../scripts/core/schedule/alerts.ts";
import { forgetUnusedAgents, noteAgentHealth } from "../../../../scripts/core/sessions/agent-health.ts";
import { KeptSession } from "../../../../scripts/core/sessions/kept-session.ts";
import { openSession } from "../../../../scripts/core/sessions/session.ts";
import { soulFor } from "../../../../scripts/core/sessions/souls.ts";
import { isOnThisMachine } from "../../../../scripts/features/qa/site-jobs.ts";
import { pageWith } from "../../../features/qa/sample.ts";
import { run } from "../../../support/cli.ts";
import { farEnd } from "../../../support/engines.ts";
import { CLAUDE, MADE_UP_TOKEN, startModel } from "../../../support/model.ts";
import { testWith } from "../../../support/needs.ts";
import { ownerGit } from "../../../support/repository.ts";
import { onRunner, openRunnerStory, shellAgent } from "../../../support/runner.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";
import { openShop } from "../../../support/shop.ts";
import { openStory, topic } from "../../../support/story.ts";
import { changeTo, preparedOn, projectOf } from "../../proof/bench.ts";

const test = testWith("bwrap");
const kept = (home, pattern) =>
  globSync(`.cache/heartbeat/runner/*/${pattern}`, { cwd: home }).map((path) => join(home, path));

plainTest("a repository's own runner comes first, and no session takes one that is kept local elsewhere", async () => {
  const toml = '[repos.big]\nrunner = "ssh big"\n[repos.secret]\nrunner = "local"';
  await using story = openStory("local", { env: { RUNNER_CMD: "ssh usual" }, toml });
  const harness = await story.harness();
  const places = [["app"], ["Big"], ["secret"], ["app", "big"], ["app", "secret"], []].map((repos) =>
    runnerFor(harness, repos),
  );
  expect(places).toEqual(["ssh usual", "ssh big", null, "ssh usual", null, "ssh usual"]);
  const needing = (name) => ({ is: "base", project: { name: "app", siblings: [{ name }] } });
  const withSibling = ["big", "secret"].map((name) => runnerFor(harness, reposThatPlace(harness, needing(name))));
  expect(withSibling).toEqual(["ssh usual", null]);
  const sites = ["http://localhost:3000", "http://127.0.0.1", "http://[::1]:80", "https://example.org"];
  expect(sites.map(isOnThisMachine)).toEqual([true, true, true, false]);
});

plainTest("a runner's remedy sends the owner there for programs and its login, and never for another setting", () => {
  const said = [
    "Install it. To run with no isolation at all, write SANDBOX=none in config.env. See docs/security.md.",
    "Check this machine's network and mirrors.",
    "Check that STATE_DIR is writable.",
    "Raise PROOF_TIMEOUT in config.env.",
    "Install it, or give its path as CLAUDE_BIN in config.env.",
  ];
  expect([...said.map((each) => remedyFromRunner(each)), remedyFromRunner("Put it in config.env.", true)]).toEqual([
    "On the runner: Install it.",
    "On the runner: Check its network and mirrors.",
    "On the runner: Check that heartbeat's cache is writable.",
    said[3],
    `${said[4]} Programs and folders are looked for on the runner, but settings are read on the machine that ticks.`,
    "On the runner: Put it in config.env.",
  ]);
});

test("while one repository's own runner is down, the others are swept and built, and it is not built here", async () => {
  const toml = '[repos.big]\nrunner = "false"';
  await using story = openStory("local", { repos: { app: {}, big: {} }, toml });
  story.offer(topic("app", "Apples"));
  const outcomes = await story.cycle();
  expect(outcomes.find(({ act }) => act === "sweep").lines.join()).toContain("big is skipped: The runner `false`");
  expect(story.status()).toMatchObject({ tasks: [{ stage: "reviewed" }], alerts: [], notices: [{ code: "runner" }] });
  expect(globSync(".heartbeat/builds/*", { cwd: story.org.workspace })).toHaveLength(1);
});

test("a runner whose agent does not start holds up only its own repositories, with one alert that names it", async () => {
  const toml = `[repos.big]\nrunner = ${JSON.stringify(farEnd().command)}`;
  const env = { AGENT: "command", AGENT_CMD: "no-such-agent" };
  await using story = openStory("local", { repos: { app: {}, big: {} }, toml, env });
  const harness = await story.harness();
  const [soul, journal] = [soulFor(harness, "worker"), openJournal(harness, "test", "", { "*": KeptSession })];
  const ask = async (name, on = harness) => {
    const { revision } = projectOf({ a: "" });
    const session = openSession(on, journal, ["*", name], { soul, result: shape(z.unknown()) });
    return session.run({ prompt: "Go.", copy: cloneToRead("c", name, revision) });
  };
  for (const _ of [1, 2]) await expect(ask("big")).rejects.toThrow(/^The runner .* says: AGENT_CMD exited with 127/);
  const here = {
    ...harness,
    runner: async ({ is }) => (is === "session" ? { outcome: unspent({ ended: "result", result: 1 }), ms: 0 } : null),
  };
  expect((await ask("app", here)).ok).toBe(true);
  await forgetUnusedAgents(harness);
  await closeRunners(harness);
  expect(story.status().alerts).toMatchObject([{ code: "agent-incompatible" }]);
  expect(story.events().filter(({ type }) => type === "session")).toHaveLength(2);
});

plainTest(
  "a refused API key is one alert that blames no runner, and a refused login is each runner's own",
  async () => {
    await using story = openStory("local", { toml: '[repos.app]\nrunner = "one"', env: { RUNNER_CMD: "two" } });
    const harness = await story.harness();
    const refused = unspent({ ended: "unavailable", why: "login", cause: "401" });
    async function alertsWith(subscription) {
      const account = { agent: "claude", credential: "", model: "", subscription };
      for (const runner of ["one", "two"]) await noteAgentHealth(harness, account, runner, refused);
      return activeAlerts(harness).map(({ message }) => message);
    }
    expect(await alertsWith(false)).toEqual(["401."]);
    expect((await alertsWith(true)).filter((message) => message.startsWith("The runner"))).toHaveLength(2);
  },
);

test("a runner is sent only what it lacks, follows the tags, mends a damaged mirror and keeps to its bound", async () => {
  const [far, wire] = [farEnd(), join(scratch(), "wire")];
  const harness = await onRunner({ RUNNER_CMD: `tee "${wire}" | ${far.command}`, MAX_CACHE_SIZE: "500K" });
  const project = projectOf({ big: randomBytes(1e6) });
  const { gitDir } = project.revision;
  async function describe(revision) {
    const copy = { name: "c", clones: [{ name: "widget", revision }], inside: "widget" };
    const job = { is: "command", copy, command: "git describe --abbrev=0", timeoutMs: 60_000 };
    const { output } = await runJob(harness, job).finally(() => closeRunners(harness));
    return [output.trim(), statSync(wire).size > 1e6 ? "all" : statSync(wire).size < 1e4 && "little"];
  }
  ownerGit(gitDir, "tag", "-am", "First", "v1");
  expect(await describe(project.revision)).toEqual(["v1", "all"]);
  const next = changeTo(project, { small: "a" });
  ownerGit(gitDir, "tag", "-am", "Second", "v2");
  expect(await describe(next)).toEqual(["v2", "little"]);
  ownerGit(gitDir, "tag", "-d", "v2");
  expect(await describe(next)).toEqual(["v1", "little"]);

  for (const pack of kept(far.home, "mirrors/*/objects/pack/*.pack")) {
    const bytes = readFileSync(pack).fill(0, 12);
    rmSync(pack);
    writeFileSync(pack, bytes);
  }
  await expect(describe(next)).rejects.toMatchObject({ until: expect.any(Number) });
  expect(await describe(next)).toEqual(["v1", "all"]);

  // As if an hour had passed since it last measured its cache.
  rmSync(kept(far.home, "pruned")[0]);
  await runJob(harness, { is: "ready", agent: null });
  expect(kept(far.home, "mirrors/*")).toEqual([]);
});

test("without an org, a runner gets none of the owner's own branches of a repository that another needs", async () => {
  const harness = await onRunner();
  const core = projectOf({ a: "1" });
  ownerGit(core.revision.gitDir, "branch", "unpushed", changeTo(core, { a: "2" }).sha);
  await checkBase(harness, projectOf({ b: "" }, {}, [{ name: "core", revision: core.revision }]));
  await closeRunners(harness);
  const held = kept(harness.home, "mirrors/*").map((mirror) => ownerGit(mirror, "rev-list", "--all", "--count").trim());
  expect(held).toEqual(["1", "1"]);
});

test("a change is compared with the base as it goes on its own machine, not on the one that checked it first", async () => {
  const machineWith = (linter) =>
    onRunner({}, { home: writeFiles(scratch(), { ".local/bin/linter": `#!/bin/sh\n${linter}` }) });
  const [lenient, strict] = [await machineWith("true"), await machineWith("false")];
  const { project, base } = await preparedOn(
    lenient,
    { a: "1" },
    { overrides: { checks: ["linter"], test: "test -s a" } },
  );
  const revision = changeTo(project, { a: "2" });
  const proof = await runJob(strict, { is: "proof", base, revision, kind: "feature", tests: [] });
  expect(proof).toMatchObject({ outcome: "partial", checks: [{ base: "failed", head: "failed" }, {}] });
  expect((await checkBase(lenient, project)).checkedAt).toBe(base.checkedAt);
});

test("a subscription runs on the runner's own token and costs nothing, and doctor checks the far end", async () => {
  const far = farEnd();
  using model = startModel(({ schema }) => ({ result: schema.properties.topics ? { topics: [] } : { ready: true } }));
  const env = { AGENT: "claude", CLAUDE_BIN: CLAUDE, ANTHROPIC_BASE_URL: model.url };
  await using story = openRunnerStory(far.command, { env });
  const doctor = async (...more) =>
    (await story.cli("doctor", "--json", ...more, "--only", "runner", "agent", "toolchains"))
      .json()
      .findings.filter(({ status }) => status !== "note");
  expect(await doctor()).toMatchObject([
    { check: "runner", status: "ok", text: expect.stringContaining(process.arch) },
    { check: "agent", status: "failure", remedy: expect.stringContaining("On the runner") },
    { check: "toolchains", status: "ok" },
  ]);

  writeFiles(far.home, { ".config/heartbeat/config.env": `CLAUDE_CODE_OAUTH_TOKEN=${MADE_UP_TOKEN}` });
  await story.tickThere({ asked: "cycle" });
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${MADE_UP_TOKEN}`]);
  expect(story.status().today).toEqual({ sessions: 1, usd: 0 });
  expect((await doctor("--spend")).map(({ status }) => status)).toEqual(Array(5).fill("ok"));

  story.configure({ RUNNER_CMD: "false" });
  expect(await doctor()).toMatchObject([{ status: "failure", text: expect.stringContaining("could not be started") }]);
  expect(story.status()).toMatchObject({ alerts: [], notices: [] });
});

testWith("bwrap", "chromium")(
  "QA builds a site and looks at it on a repository's own runner, and the pictures come back",
  async () => {
    const far = farEnd();
    const repos = { app: { "page.html": pageWith("<h1>Bread</h1>") } };
    const toml = `[repos.app]\nchecks = ["mkdir dist && cp page.html dist/index.html"]\nrunner = ${JSON.stringify(far.command)}`;
    await using story = openStory("local", { env: { AGENT: "none" }, repos, toml });
    const report = (await story.cli("qa", "app", "--json")).json();
    expect([report.site, report.phases[2].status]).toEqual(["the files in dist/", "passed"]);
    expect(report.screenshots.map(({ file }) => readFileSync(join(report.folder, file)).readUInt32BE(16))).toEqual([
      1280, 390,
    ]);
    expect([kept(far.home, "builds/*").length, globSync(".heartbeat/builds", { cwd: story.org.workspace })]).toEqual([
      1,
      [],
    ]);
  },
);

testWith("bwrap", "curl")(
  "a revision, a release and a tenant run on the runner, and the deploy runs here",
  async () => {
    const far = farEnd();
    const env = { ...shellAgent(["Apples"], "echo red >>colours.txt"), RUNNER_CMD: far.command, EVERY_SWEEP: "" };
    await using shop = openShop("local", { env, authority: "review" });
    const tenant =
      '---\nevery: 1d\nsetup: no\nmay: [propose-tasks]\ncommands: ["echo crumbs | tee left"]\n---\nLook.\n';
    writeFiles(shop.org.home, { "prompts/tenants/scout.md": tenant });
    await shop.tick();
    shop.org.comment(shop.pull("Apples"), "Make them red.");
    await shop.act("reconcile");
    shop.grant("ship");
    for (let ticks = 0; ticks < 4 && shop.deploys().length === 0; ticks++) await shop.next();

    expect([shop.row("Apples"), await shop.page("qa/colours.txt")]).toEqual(["assembled release", "red\nred\n"]);
    expect(shop.events().find(({ type }) => type === "tenant").text).toBe("It found crumbs.");
    expect([
      kept(far.home, "builds/*/bases").length,
      globSync(".heartbeat/builds/*/bases", { cwd: shop.org.workspace }),
    ]).toEqual([1, []]);
  },
);

plainTest("a runner that is given something other than jobs says so", async () => {
  const ran = await run(["sh", "-c", `echo hello | ${farEnd().command}`]);
  expect(ran).toMatchObject({ exit: 2, stderr: expect.stringContaining("is no job") });
});
