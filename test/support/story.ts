import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import { readConfig } from "../../scripts/base/settings/config.ts";
import { loadSettings } from "../../scripts/base/settings/settings.ts";
import { lastEvents } from "../../scripts/base/state/events.ts";
import { openHarness } from "../../scripts/core/harness/open-harness.ts";
import { openStore } from "../../scripts/core/harness/open-store.ts";
import { byHand } from "../../scripts/core/schedule/lane.ts";
import { taskJson } from "../../scripts/core/task/json.ts";
import { archivedTasks, liveTasks } from "../../scripts/core/task/store.ts";
import { readStatus } from "../../scripts/core/views/status/status.ts";
import { tick } from "../../scripts/tick.ts";
import { heartbeat, writeConfig } from "./cli.ts";
import { SANDBOX } from "./needs.ts";
import { openOrg, steppedClock } from "./org.ts";
import { writeFiles } from "./scratch.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Every story's one check: it fails where any file says BROKEN. */
const CHECK = "! grep -rn BROKEN --exclude-dir=.git .";

/** An orchestrator's topic, whose one file is named after its title. */
export const topic = (repo, title, size = "small", more = {}) => ({
  repo,
  title,
  size,
  kind: "docs",
  why: `Because of ${title}.`,
  paths: [fileFor(title)],
  ...more,
});
export const fileFor = (title) => `${title.toLowerCase().replace(/\W+/g, "-").slice(0, 60)}.txt`;

/** How a session ends when it gives no result, such as `ending({ ended: "timeout", cause })`. It may also set `usd` or `quota`. */
export const ending = (outcome) => ({ outcome });

/** The watch's own stories switch it on. */
export const NO_WATCH = {
  EVERY_HEALTH: "off",
  EVERY_SERVER_CHECK: "off",
  EVERY_GIT_MONITOR: "off",
  EVERY_SITE_CHECK: "off",
};

const USUAL = {
  orchestrator: () => ({ topics: [] }),
  worker({ title, write, count }) {
    write({ [fileFor(title)]: `${title}, take ${count}\n` });
    return { status: "done", title, summary: `Does ${title}.`, tests: [] };
  },
  reviewer: () => ({ verdict: "merge", summary: "Tried it, and it holds.", findings: [] }),
  director: () => ({ case: "Do it properly." }),
  planner: () => ({ plan: "Take it slowly." }),
  "release-check": () => ({ due: false, summary: "Nothing for users." }),
};

/** The mentor's timed acts start sessions and send mail, which would upset a story's counts. */
const NO_MENTOR = { EVERY_GRADE_EVENTS: "off", EVERY_DREAM: "off", EVERY_RETROSPECTIVE: "off" };

let sandboxWorks = false;

/** Each tick starts bubblewrap to see that it works. Once is enough for all whose settings cannot change the answer. */
function checkingOnce(harness) {
  const { sandbox, settings } = harness;
  if (sandbox.kind !== "bwrap" || settings.PATH || settings.SANDBOX_MOUNTS.length > 0) return harness;
  async function check() {
    if (!sandboxWorks) await sandbox.check();
    sandboxWorks = true;
  }
  return { ...harness, sandbox: { ...sandbox, check } };
}

/**
 * An org, its config and a scripted agent, with ticks that run in this process on a clock of their own.
 *
 * `script` maps a role to a function of `{ role, tier, prompt, repo, title, dir, count, write, read, usual }`, where
 * `count` numbers the sessions of that role and title. It returns the result, or an `ending`. Roles that are left out
 * do the usual: no topics, a file named after the title, a `merge` verdict. `story.script` may be changed at any time.
 */
export function openStory(
  kind,
  { env = {}, repos = { app: {} }, script = {}, toml = "", clock = steppedClock() } = {},
) {
  const org = openOrg(kind, { clock });
  for (const [name, files] of Object.entries(repos)) org.addRepo(name, { "README.md": `# ${name}\n`, ...files });
  const keys = {
    ...org.env,
    ...NO_WATCH,
    ...NO_MENTOR,
    SANDBOX,
    CI_WAIT: "0",
    EVERY_RELEASE_CHECK: "off",
    SLATE: "2,2,0",
  };
  const sessions = [];

  const agent = {
    async check() {},
    async run(_sandbox, run) {
      const dir = join(run.folder, run.cwd);
      const { role, tier, prompt, task } = run;
      const session = { role, tier, prompt, repo: task?.repo, title: task?.title, run };
      sessions.push(session);
      const asked = {
        ...session,
        dir,
        count: sessions.filter((each) => each.role === role && each.title === session.title).length,
        write: (files) => writeFiles(dir, files),
        read: (path) => (existsSync(join(dir, path)) ? readFileSync(join(dir, path), "utf8") : null),
        usual: () => USUAL[role]?.(asked),
      };
      const result = await (story.script[role] ?? asked.usual)(asked);
      return { ended: "result", result, usd: null, quota: [], overage: false, refusedHosts: [], ...result?.outcome };
    },
  };

  const settings = () => loadSettings(readConfig(story.config));
  // A story looks at its state far more often than it changes config.env, which is all that a store depends on.
  const byConfig = {};
  function store() {
    const text = readFileSync(story.config, "utf8");
    byConfig[text] ??= settings();
    return openStore(byConfig[text], clock);
  }
  const harness = async (given = {}) =>
    checkingOnce(await openHarness(settings(), { clock, agents: { claude: agent, codex: agent }, ...given }));

  const story = {
    org,
    clock,
    script,
    sessions,
    harness,
    store,
    config: join(org.home, "config.env"),
    configure: (more) => writeConfig(org.home, Object.assign(keys, more)),
    /** More of repos.toml, after the `[defaults]` table's check. */
    setToml: (text) => writeFiles(org.home, { "repos.toml": `[defaults]\ntest = "${CHECK}"\n${text}\n` }),
    /** The orchestrator offers these from now on. */
    offer(...topics) {
      story.script.orchestrator = () => ({ topics });
    },

    /** A tick from cron, after this much time. */
    async tick(after = 0) {
      clock.advance(after);
      return tick(await harness());
    },
    /** `tick --now`. */
    async cycle(after = 0) {
      clock.advance(after);
      return tick(await harness({ asked: "cycle" }));
    },
    /** One act by hand. */
    act: async (name) => (await byHand(await harness({ asked: "act" }), [name], () => {}))[0],
    /** The real command line, which has the real clock and no scripted agent. */
    cli: (...args) => heartbeat([...args, "--config", story.config]),

    sessionsOf: (role) => sessions.filter((session) => session.role === role),
    status: () => readStatus(store(), settings()),
    tasks: () => [...archivedTasks(store()), ...liveTasks(store())].map(taskJson),
    task: (title) => story.tasks().findLast((task) => task.title === title),
    events: () => lastEvents(store(), 10_000),
    pulls: () => org.pulls(),
    pull: (title) => org.pulls().findLast((pull) => pull.title === title),
    mails() {
      const folder = join(org.stateDir, "mail");
      const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".eml")) : [];
      return Promise.all(names.sort().map((name) => PostalMime.parse(readFileSync(join(folder, name)))));
    },
    [Symbol.asyncDispose]: org.stop,
  };
  story.configure(env);
  story.setToml(toml);
  return story;
}
