import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { isWorthTelling } from "../../../scripts/core/cli/run-acts.ts";
import { ownerGit } from "../../support/repository.ts";
import { writeFiles } from "../../support/scratch.ts";
import { DAY, HOUR, MINUTE, NO_WATCH, openStory, topic } from "../../support/story.ts";

const WATCH = Object.fromEntries(Object.keys(NO_WATCH).map((key) => [key, ""]));
const ONLY_WATCH = { ...WATCH, EVERY_SWEEP: "off", EVERY_RECONCILE: "off" };
const TOKEN = "5f0c1e-made-up-token";

/** A site and a dead man's switch. `pages` may be changed at any time, and a number in it is an error. */
function startWeb() {
  const web = {
    pings: 0,
    pages: { "/": '<h1>Parser</h1><img src="logo.svg">', "/logo.svg": "<svg/>", [`/ping/${TOKEN}`]: "OK" },
    [Symbol.dispose]: () => server.stop(true),
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const path = new URL(url).pathname;
      const page = web.pages[path] ?? 404;
      if (path.includes(TOKEN)) web.pings++;
      if (page instanceof Function) return page();
      if (typeof page === "number") return new Response("", { status: page });
      return new Response(page, {
        headers: { "content-type": page.startsWith("<svg") ? "image/svg+xml" : "text/html" },
      });
    },
  });
  const url = `http://127.0.0.1:${server.port}`;
  return Object.assign(web, {
    url,
    PING_URL: `${url}/ping/${TOKEN}`,
    site: `site = { url = "${url}", expect = "Parser" }`,
  });
}

const subjects = async (story) => (await story.mails()).map(({ subject }) => subject.replace("heartbeat: ", ""));
const codes = (story) => story.status().alerts.map(({ code }) => code);

/** Cron's ticks, five minutes apart. Gives what they printed. */
async function ticks(story, count) {
  const outcomes = [];
  for (let tick = 0; tick < count; tick++) outcomes.push(...(await story.tick(5 * MINUTE)));
  return outcomes.filter(isWorthTelling);
}

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => `${name} ${statSync(join(folder, name)).ctimeMs}`);

test("a well machine is pinged for and never heard of, a blip passes, and an outage is two mails, even in a pause", async () => {
  using web = startWeb();
  const toml = `[repos.app]\n${web.site}\nprobes = "test ! -e down || { echo No route >&2; exit 255; }"`;
  await using story = openStory("local", { env: { ...ONLY_WATCH, PING_URL: web.PING_URL }, toml });

  expect(await ticks(story, 7)).toEqual([]);
  expect(web.pings).toBe(7);
  expect(readdirSync(story.org.stateDir).sort()).toEqual(["holds.json", "locks", "schedule.json", "sessions.json"]);

  // The first tick of these has both `health` and `site-check` look.
  await ticks(story, 5);
  const page = web.pages["/"];
  web.pages["/"] = 502;
  expect((await story.tick(5 * MINUTE)).map(({ act }) => act)).toEqual(
    expect.arrayContaining(["health", "site-check"]),
  );
  web.pages["/"] = page;
  await ticks(story, 3);
  expect(await subjects(story)).toEqual([]);

  await story.cli("pause");
  web.pages["/"] = 502;
  await ticks(story, 8);
  web.pages["/"] = page;
  await ticks(story, 2);
  writeFiles(story.org.home, { down: "" });
  await ticks(story, 8);
  writeFiles(story.org.home, { down: null });
  await ticks(story, 3);

  const down = `${web.url} is down: it answers with HTTP 502`;
  const server = expect.stringMatching(/^(alert|over): A server of app is down: `test/);
  expect(await subjects(story)).toEqual([`alert: ${down}`, `over: ${down}`, server, server]);
  expect((await story.mails())[2].text).toMatch(/exited with 255: No route[\s\S]*Check that server/);
  expect(web.pings).toBe(37);
  expect(story.events().find(({ type }) => type === "alert")).toMatchObject({ soul: "watchman", act: "health" });
});

test("by hand, each act says all that it sees, and its word starts and ends an alert", async () => {
  using web = startWeb();
  Object.assign(web.pages, {
    "/": () => Response.redirect("/new/"),
    "/new/": '<h1>Oops</h1><img src="/logo.svg"><img src="gone.png"><img src="/fallback.png">',
    "/fallback.png": "<html>",
    [`/ping/${TOKEN}`]: 404,
  });
  const toml = `[repos.app]\n${web.site}\nprobes = ["true", "sleep 99"]\n[repos.old]\nskip = true\nprobes = "false"`;
  const env = { PING_URL: web.PING_URL, PROBE_TIMEOUT: "2s", MIN_FREE_MEMORY: "9000T", LESSONS_FILE: "lessons.md" };
  await using story = openStory("local", { env: { ...WATCH, ...env }, toml });
  writeFiles(story.org.home, { "lessons.md": "A line\n".repeat(51) });

  expect((await story.cli("health", "--dry-run")).stdout).toContain("and call PING_URL");
  expect(web.pings).toBe(0);
  const { exit, stdout } = await story.cli("watchman");
  expect(exit).toBe(0);
  for (const line of [
    /✓ Disk: [\d.]+ \wB is free/,
    /✗ Memory is short/,
    /✓ Files in /,
    /✗ The lessons file has 51 lines/,
    /✗ PING_URL answers with HTTP 404/,
    /Commits in the last 24 hours: app 1\./,
    /Reaped 0 dead leases/,
    /✓ A server of app is up: `true`/,
    /✗ A server of app is down: `sleep 99` did not finish/,
    /✓ app is clean/,
    /✗ \S+ does not say "Parser"/,
    /✗ \S+ has 2 broken images: \S+new\/gone.png answers with HTTP 404; \S+fallback.png is a web page/,
  ])
    expect(stdout).toMatch(line);
  expect(codes(story)).toEqual(["memory-low", "ping-failing", "server-down", "site-text", "site-images"]);
  expect(await subjects(story)).toHaveLength(1);
  expect(JSON.stringify([stdout, story.status(), story.events(), await story.mails()])).not.toContain(TOKEN);

  story.setToml("");
  story.configure({ MIN_FREE_MEMORY: "0", PING_URL: "" });
  await story.cli("watchman");
  expect(codes(story)).toEqual([]);
  expect((await subjects(story))[1]).toStartWith("over: ");
  expect((await story.cli("site-check")).stdout).toBe("site-check: no repository has a site in repos.toml\n");
});

test("a low disk is an alert with no ping, and `health` reaps a dead lease", async () => {
  using web = startWeb();
  await using story = openStory("local", { env: { ...ONLY_WATCH, PING_URL: web.PING_URL, MIN_FREE_DISK: "9000T" } });
  const { name } = (await story.cli("agent", "register", "--role", "worker", "--json")).json();
  await story.cli("agent", "reserve", "--agent", name, "--repo", "app", "--scope", "src");
  story.clock.advance(Date.now() - story.clock.now() + 2 * HOUR);

  await ticks(story, 4);

  expect(await subjects(story)).toEqual([expect.stringContaining("alert: The disk is nearly full")]);
  expect(web.pings).toBe(1);
  expect(story.events().filter(({ act, type }) => act === "health" && type === "evicted")).toHaveLength(1);
});

test("the watch goes on during a long build, and stops the ping once that is stuck", async () => {
  using web = startWeb();
  const [building, built] = [Promise.withResolvers(), Promise.withResolvers()];
  async function worker({ usual }) {
    building.resolve();
    await built.promise;
    return usual();
  }
  await using story = openStory("local", { env: { EVERY_HEALTH: "", PING_URL: web.PING_URL }, script: { worker } });
  story.offer(topic("app", "Apples"));
  const long = story.tick();
  await building.promise;

  await ticks(story, 2);
  await story.tick(2 * HOUR);
  // A command of the lane's process has ended, which shows that it is alive.
  Bun.spawnSync(["true"]);
  await story.tick(2 * HOUR);
  await story.tick(2 * HOUR);
  expect([web.pings, codes(story)]).toEqual([6, []]);

  await story.tick(HOUR);
  await ticks(story, 2);
  expect([web.pings, codes(story)]).toEqual([6, ["work-stuck"]]);
  expect((await story.mails())[0].text).toContain(`process ${process.pid}`);

  built.resolve();
  await long;
  await ticks(story, 2);
  expect([web.pings, codes(story)]).toEqual([7, []]);
});

test("ticks that all die in the work lane stop the ping, and are an alert", async () => {
  using web = startWeb();
  await using story = openStory("local", { env: { EVERY_HEALTH: "", EVERY_SWEEP: "off", PING_URL: web.PING_URL } });
  await story.tick();
  writeFiles(story.org.stateDir, { "org.json": '{ "format": 99 }' });

  let died = 0;
  for (let tick = 0; tick < 11; tick++) await story.tick(5 * MINUTE).catch(() => died++);

  expect(died).toBe(9);
  expect(web.pings).toBe(5);
  expect(await subjects(story)).toEqual(["alert: Work is due, but no tick gets to the end of it"]);
});

test("work left in a clone is a note and no mail, and looking changes and runs nothing there", async () => {
  const repos = { app: { "a.txt": "one", "b.txt": "two", ".gitattributes": "* filter=my.own" }, busy: {}, left: {} };
  await using story = openStory("local", { env: ONLY_WATCH, repos, toml: "[repos.left]\nskip = true" });
  const clone = (name, ...path) => join(story.org.workspace, name, ...path);
  const ran = join(story.org.home, "ran");
  const script = `#!/bin/sh\ntouch "${ran}"; cat\n`;
  writeFiles(clone("app", ".git"), { "hooks/post-index-change": script, spy: script });
  appendFileSync(clone("app", ".git/config"), "[include]\npath = more\n");
  writeFiles(clone("app", ".git"), {
    more: '[filter "my.own"]\nclean = .git/spy\nrequired\n[core]\nfsmonitor = .git/spy\n',
  });
  const touch = (name, file, text, age) => {
    writeFiles(clone(name), { [file]: text });
    utimesSync(clone(name, file), new Date(), new Date(story.clock.now() - age));
  };
  touch("app", "a.txt", "uno", 4 * DAY);
  touch("app", "b.txt", "two", 0);
  touch("busy", "new.txt", "", HOUR);
  touch("left", "new.txt", "", 9 * DAY);
  const before = filesUnder(clone("app"));

  expect(await story.tick()).toContainEqual(expect.objectContaining({ act: "git-monitor", lines: [] }));
  const note = "app has uncommitted work in 1 file (a.txt), last touched on 2026-01-30.";
  expect((await story.cli("status")).stdout).toContain(`Worth a look\n  ${note}\n\n`);
  for (let turn = 0; turn < 4; turn++) await story.tick(HOUR);
  expect(story.events().map(({ type, text }) => [type, text])).toEqual([["note", note]]);
  expect([filesUnder(clone("app")), existsSync(ran), await subjects(story)]).toEqual([before, false, []]);

  ownerGit(clone("app"), "-c", "core.fsmonitor=", "commit", "-qam", "At last");
  expect(existsSync(ran)).toBe(true);
  for (let turn = 0; turn < 7; turn++) await story.tick(HOUR);
  expect(story.status().notices).toEqual([]);
});

test("pull requests that age are one mail, however many and however long", async () => {
  await using story = openStory("local", { env: { EVERY_GIT_MONITOR: "" } });
  story.offer(topic("app", "Apples"), topic("app", "Pears"));
  await story.tick();
  story.configure({ EVERY_SWEEP: "off" });

  for (const days of [13, 2, 30]) await story.tick(days * DAY);
  for (const pull of story.pulls()) story.org.merge(pull);
  for (let turn = 0; turn < 3; turn++) await story.tick(HOUR);

  const old = "2 pull requests have been open for over 14d: app#1, app#2";
  expect((await subjects(story)).filter((subject) => /^(alert|over)/.test(subject))).toEqual([
    `alert: ${old}`,
    `over: ${old}`,
  ]);
});
