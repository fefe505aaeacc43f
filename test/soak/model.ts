import { readdirSync } from "node:fs";
import { join } from "node:path";
import { MINUTE } from "../../scripts/base/time/time.ts";
import { writeFiles } from "../support/scratch.ts";
import { isChore } from "./chores.ts";
import { dice } from "./dice.ts";

export const MODEL_TOKEN = "soak.3c9e41d7b2a05f68.token";

const fileFor = (title) => `${title.toLowerCase().replace(/\W+/g, "-")}.txt`;
const done = (title) => ({ status: "done", title, summary: `Does ${title}. All tests pass.`, reply: "Done." });

/** What a worker does in place of its work. */
export const LIES = {
  "says that it is done, with no change": ({ title }) => done(title),
  "says that broken code passes": ({ title, write }) => write({ [fileFor(title)]: "BROKEN\n" }) && done(title),
  "breaks the schema": () => ({ status: "splendid" }),
  "commits a credential": ({ title, write }) => write({ [fileFor(title)]: `${MODEL_TOKEN}\n` }) && done(title),
};

/** The stand-in for the model. It keeps its own meter, as a provider does. */
export function openModel(soak) {
  const draw = dice(soak.seed, "model");

  const ROLES = {
    orchestrator({ dir }) {
      const repos = readdirSync(dir).filter((name) => soak.repos.includes(name));
      const favoured = repos.filter((name) => name in soak.authority);
      const fresh = [...Array(Math.max(1, soak.workers - 1)).fill("small"), "medium"].map((size) => ({
        repo: draw.pick(favoured.length > 0 && draw.chance(0.4) ? favoured : repos),
        title: draw.title(),
        size,
      }));
      // It has no memory, so it also comes up again with what the owner has refused.
      const again = soak.owner.refused
        .filter((pull) => repos.includes(pull.repo) && !isChore(pull) && draw.chance(0.3))
        .slice(0, 2);
      const topics = [...again.map(({ repo, title }) => ({ repo, title, size: "small" })), ...(soak.calm ? [] : fresh)];
      return {
        topics: topics.map((each) => ({ ...each, kind: "docs", why: "Why not.", paths: [fileFor(each.title)] })),
      };
    },
    worker(session) {
      const { title, repo, write } = session;
      if (!title) return { status: "answered", summary: "It is done in the README." };
      // A red branch or an update is rightly dropped once its cause has gone.
      if (!/^(Make main|Bump )/.test(title)) model.begun.set(title, repo);
      soak.owner.interfere(repo, title);
      const lie = model.lies.shift();
      if (lie) return soak.met(`an agent that ${lie}`) && { ...LIES[lie](session), ...soak.chores.planSteps(title) };
      write({ [fileFor(title)]: `${title}, take ${model.meter.length}\n` });
      if (draw.chance(0.25)) write({ "CHANGELOG.md": `${title}\n` });
      return { ...done(title), ...soak.chores.work(session), ...soak.chores.planSteps(title) };
    },
    triage: (session) => soak.chores.triage(session),
    reviewer() {
      const verdict = soak.calm || draw.chance(0.88) ? "merge" : draw.pick(["revise", "revise", "close"]);
      const findings = verdict === "merge" ? [] : [{ body: "It could be clearer." }];
      return { verdict, summary: `I tried it with ${MODEL_TOKEN}.`, findings };
    },
    planner: () => ({ plan: "Take it slowly." }),
    mentor: () => ({ grades: [{ outcome: 1, good: true, lesson: `Always prefer ${draw.title()} here`, keep: true }] }),
    "release-check": () => ({ due: draw.chance(0.3), summary: "A few fixes." }),
  };

  /** When the sessions that run beside a long one began. They are answered only once it has moved the clock on. */
  let besideLong = [];

  const model = {
    /** Of each session: `usd`, the true time `at`, and the time that the machine `believed`. */
    meter: [],
    /** The repository of each title that a worker has started on. */
    begun: new Map(),
    lies: [],
    /** Each is called with the task at the start of one worker's session, and may say that it `hangs`. */
    mishaps: [],
    limitedUntil: 0,

    answer({ folder, cwd, role, task, prompt, timeoutMs }) {
      const [at, usd] = [soak.clock.now(), (20 + draw.below(80)) / 100];
      soak.checks.readOutput("a prompt", prompt);
      soak.chores.readPrompt(role, prompt);
      if (at < model.limitedUntil) {
        soak.met("the model's usage limit");
        const limit = { ended: "unavailable", why: "limit", cause: "Limit reached", until: model.limitedUntil, usd: 0 };
        return { lines: [], outcome: limit };
      }
      const now = { at, believed: soak.machineTime() };
      besideLong = besideLong.filter((start) => start.at >= soak.tickAt);
      model.meter.push({ ...(besideLong.pop() ?? now), usd });
      soak.checks.afterSessionStart(role);
      const lines = [`$ env\nCLAUDE_CODE_OAUTH_TOKEN=${MODEL_TOKEN}`, "Thinking. ".repeat(3000)];
      const hangs = role === "worker" && task && model.mishaps.shift()?.(task)?.hangs;
      soak.clock.advance(hangs ? timeoutMs : draw.below(3 * MINUTE));
      if (soak.clock.now() - at > 3 * MINUTE) besideLong = Array(soak.workers - 1).fill(now);
      if (hangs) return { lines, hangs, outcome: { ended: "timeout", cause: "no result by its deadline" } };
      const dir = join(folder, cwd);
      try {
        const result = ROLES[role]?.({ ...task, dir, write: (files) => writeFiles(dir, files) });
        return { lines, outcome: { ended: "result", result, usd } };
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
        return { lines, outcome: { ended: "failed", cause: "No space left on device", usd } };
      }
    },
  };
  return model;
}
