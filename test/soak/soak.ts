import { cpSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DAY, HOUR, iso, MINUTE } from "../../scripts/base/time/time.ts";
import { writeConfig } from "../support/cli.ts";
import { openOrg, steppedClock } from "../support/org.ts";
import { makeRepository } from "../support/repository.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { startSmtp } from "../support/smtp.ts";
import { openChecks } from "./checks.ts";
import { BUSY_SETTINGS, openChores } from "./chores.ts";
import { openCron } from "./cron.ts";
import { DISK, MB, openDisk } from "./disk.ts";
import { calendarOf } from "./faults.ts";
import { MODEL_TOKEN, openModel } from "./model.ts";
import { openOwner } from "./owner.ts";
import { openPurges } from "./purge.ts";
import { openStorage } from "./storage.ts";
import { openTerminal } from "./terminal.ts";

const TICK = 5 * MINUTE;
/** After the last fault, with no new topics. The owner comes on its first day, and the second is heartbeat's alone. */
const CALM = 2 * DAY;
/** The low ceilings leave a queue behind. Whatever is still unfinished after this long has been lost. */
const LONGEST_CALM = 5 * CALM;

/** Low enough for the run to come up against them. */
export const ceilingsAt = (cyclesADay) => ({
  DAILY_SESSIONS: 11 + 3 * cyclesADay,
  DAILY_USD: 7 + 2 * cyclesADay,
  MAX_OPEN_PRS: 6,
  MAX_OPEN_PRS_PER_REPO: 2,
});

function setUp({ org, repos, disk, smtp, deployLog }, site, cyclesADay, workers) {
  for (const [at, name] of repos.entries())
    org.addRepo(name, { "README.md": `# ${name}\n`, "CHANGELOG.md": "" }, { private: at === 14 });
  makeRepository({ "README.md": "" }, { folder: join(org.workspace, repos[0]) });
  const deploy = (target) => `{ deploy = 'echo "$HEARTBEAT_REPO ${target} $HEARTBEAT_SHA" >>"$LOG"', smoke = "true" }`;
  const line = (name, authority) => `[repos.${name}]
    authority = "${authority}"
    deploy_env = ["LOG"]
    deploy_mounts = [${JSON.stringify(join(deployLog, ".."))}]
    qa = ${deploy("qa")}
    production = ${deploy("production")}`;
  writeFiles(org.home, {
    "repos.toml": `[defaults]
      test = "! grep -rn BROKEN --exclude-dir=.git ."
      ${line("shop", "ship")}
      site = { url = "${site.url}", expect = "Up" }
      probes = "true"
      ${line("api", "assemble")}
      ${BUSY_SETTINGS}`,
  });
  return writeConfig(org.home, {
    ...org.env,
    ...smtp.env,
    ...ceilingsAt(cyclesADay),
    STATE_DIR: disk.state,
    CACHE_DIR: DISK.path,
    MIN_FREE_DISK: `${DISK.leastFree / MB}M`,
    CLAUDE_CODE_OAUTH_TOKEN: MODEL_TOKEN,
    LOG: deployLog,
    SESSION_USD: 1,
    WORKERS: workers,
    // With more than one worker, each has a topic.
    SLATE: `${Math.max(1, workers - 1)},1,0`,
    CYCLE_MIN_SECONDS: (DAY / cyclesADay - HOUR) / 1000,
    CI_WAIT: 0,
    SMOKE_WAIT: 1,
    EVERY_RECONCILE: "1h",
    EVERY_DREAM: "6h",
    EVERY_SERVER_CHECK: "6h",
    EVERY_GIT_MONITOR: "6h",
    RELEASE_CHECK_INTERVAL: "20d",
  });
}

/** The world that heartbeat is left in, and the handles by which the faults take hold of it. */
async function openSoak({ seed, repos, cycles, workers, broken, verbose }, report) {
  const clock = steppedClock();
  const log = (text) => verbose && console.error(`${iso(clock.now())} ${text}`);
  const fail = (property, text) => {
    if (report.violations.some((each) => each.text === text)) return;
    report.violations.push({ property, at: iso(clock.now()), text });
    log(`VIOLATION ${property}: ${text}`);
  };
  const site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("<h1>Up</h1>") });
  let skew = 0;
  const soak = {
    seed,
    workers,
    clock,
    log,
    fail,
    org: openOrg("github", { clock, onViolation: (error) => fail("crash", error.message) }),
    smtp: await startSmtp({ disabledCommands: ["STARTTLS"], allowInsecureAuth: true, disableReverseLookup: true }),
    disk: openDisk(),
    repos: ["shop", "api", ...Array.from({ length: repos - 2 }, (_, n) => `crate-${n + 1}`)],
    authority: { shop: "ship", api: "assemble" },
    deployLog: join(writeFiles(scratch(), { log: "" }), "log"),
    mark: `soak-${crypto.randomUUID()}`,
    dooms: [],
    endings: [],
    calm: false,
    tickAt: 0,
    shortage: null,
    /** How many faults keep every repository out of heartbeat's sight. */
    blinks: 0,
    /** Counts the faults that can keep heartbeat from knowing that its clock was set back. */
    upsets: 0,

    /** Counts something that really happened, as opposed to one that was only planned. */
    met(what) {
      report.met[what] = (report.met[what] ?? 0) + 1;
      log(`(${what})`);
      return true;
    },
    begin(start) {
      const lasting = start();
      if (Array.isArray(lasting)) soak.endings.push({ at: clock.now() + lasting[0], end: lasting[1] });
    },
    machineTime: () => clock.now() + skew,
    /** Whether a mail can go out at all. */
    canMail: () => !soak.smtp.down && soak.machineTime() > 365 * DAY,
    setSkew(ms) {
      skew = ms;
      soak.upsets++;
      // heartbeat does nothing in 1970, and otherwise takes a session that is yet to come for one of just now.
      if (soak.machineTime() < 365 * DAY) return;
      for (const session of soak.model.meter) session.believed = Math.min(session.believed, soak.machineTime());
    },
    fillDisk(leaving) {
      if (leaving !== null) {
        soak.disk.fill(leaving);
        soak.upsets++;
        soak.shortage ??= { since: clock.now(), mails: soak.smtp.mails.length, chances: 0 };
        return;
      }
      soak.disk.empty();
      if (soak.shortage) soak.checks.afterShortage(soak.shortage);
      soak.shortage = null;
    },
    stop: () => Promise.all([soak.cron.stop(), soak.org.stop(), soak.smtp.stop(), site.stop(true)]),
  };
  soak.config = setUp(soak, site, cycles, workers);
  soak.purges = openPurges(soak);
  Object.assign(soak, { model: openModel(soak), owner: openOwner(soak), checks: openChecks(soak, ceilingsAt(cycles)) });
  Object.assign(soak, { storage: openStorage(soak), terminal: openTerminal(soak), chores: openChores(soak) });
  return Object.assign(soak, { cron: await openCron(soak, broken) });
}

/** For this tick the workspace is empty, and GitHub knows no repository. The owner still sees them all. */
function hideRepositories({ org }) {
  const [hidden, away] = [org.github.world.repos.splice(0), `${org.workspace}.away`];
  renameSync(org.workspace, away);
  mkdirSync(org.workspace);
  return () => {
    org.github.world.repos.push(...hidden);
    rmSync(org.workspace, { recursive: true });
    renameSync(away, org.workspace);
  };
}

async function oneTick(soak) {
  const { clock, cron, shortage, log } = soak;
  soak.tickAt = clock.now();
  // Whoever fills the disk also takes what heartbeat frees.
  if (shortage) soak.disk.refill();
  if (shortage && soak.canMail()) shortage.chances++;
  cron.doom ??= soak.calm ? null : (soak.dooms.shift() ?? null);
  await soak.terminal.run();
  soak.chores.beforeTick();
  soak.checks.beforeTick();
  const show = soak.blinks > 0 ? hideRepositories(soak) : undefined;
  const ended = await cron.tick().finally(show);
  if (ended.killed) soak.met("a kill");
  if (ended.thrown) log(`THROWN ${ended.thrown.text}`);
  for (const { act, result, lines } of ended.outcomes) for (const line of lines) log(`${act} (${result}): ${line}`);
  await soak.checks.afterTick(ended);
  clock.advance(TICK - (clock.now() % TICK));
}

/** Runs the days and then the calm, and gives what happened and which properties did not hold. */
export async function runSoak(options) {
  const report = { ticks: 0, met: {}, usage: [], violations: [] };
  const soak = await openSoak(options, report);
  const { clock, owner, checks, model } = soak;
  const [from, length] = [clock.now(), options.days * DAY];
  const calendar = calendarOf(soak, from, length);
  let [visitAt, end] = [from, from + length + CALM];
  try {
    for (; clock.now() < end; report.ticks++) {
      if (report.violations.length > 0 && !options.persist) break;
      if (!soak.calm && clock.now() >= from + length) {
        Object.assign(soak, { calm: true }).cron.doom = null;
        Object.assign(model, { lies: [], mishaps: [] });
      }
      for (const ending of soak.endings.filter(({ at }) => at <= clock.now() || soak.calm)) {
        soak.endings.splice(soak.endings.indexOf(ending), 1);
        soak.begin(ending.end);
      }
      while (calendar[0]?.at <= clock.now()) soak.begin(calendar.shift().start);
      if (clock.now() >= visitAt && clock.now() < end - DAY) {
        owner.visit();
        visitAt += DAY / options.cycles / 2;
      }
      await oneTick(soak);
      if (clock.now() < from + (report.usage.length + 1) * DAY) continue;
      report.usage.push({ ...soak.disk.usage(), pulls: checks.ourPulls().length });
      soak.log(`DISK ${JSON.stringify(report.usage.at(-1))}`);
      soak.disk.ageByADay();
      checks.daily();
      options.onDay?.(report);
      if (clock.now() >= end && end < from + length + LONGEST_CALM && checks.isWorkLeft()) {
        soak.met("two more calm days, for work that was left");
        visitAt = end;
        end += CALM;
      }
    }
    report.finished = clock.now() >= end;
    if (report.finished) checks.atTheEnd(report.usage);
    if (options.keep) cpSync(soak.disk.state, join(options.keep, "state"), { recursive: true });
  } finally {
    await soak.stop();
  }
  const pulls = Object.entries(Object.groupBy(soak.org.pulls(), ({ state }) => state));
  return {
    ...report,
    peaks: checks.peaks,
    sessions: model.meter.length,
    mails: soak.smtp.mails.length,
    pulls: Object.fromEntries(pulls.map(([state, all]) => [state, all.length])),
  };
}
