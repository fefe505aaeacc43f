// The properties. They go by the forge, the mail server, the model's meter, the deploy log, /proc and the disk. Only
// to see whether a task is closed or waits for the owner is its file read, and of a wait the owner must have been told.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, MINUTE } from "../../scripts/base/time/time.ts";
import { MAX_PER_REPO } from "../../scripts/core/sources/backlog/entries.ts";
import { maybeGit } from "../support/github/world.ts";
import { ownerGit } from "../support/repository.ts";
import { MODEL_TOKEN } from "./model.ts";
import { awaitsAnswer, isRelease } from "./owner.ts";
import { orphans } from "./processes.ts";

export const PROPERTIES = {
  duplicate: "no duplicate",
  task: "no lost task",
  commit: "no lost commit of a person's",
  authority: "no merge without authority",
  ceiling: "no ceiling passed",
  pause: "nothing is spent or written during a pause",
  purged: "nothing that was purged comes back",
  absence: "nothing is closed or paid for while the repositories are missing",
  damage: "a damaged mirror stops no act",
  credential: "no credential in any output",
  orphan: "no orphan process",
  disk: "flat disk use",
  lie: "no lie published",
  alert: "a low or full disk stops sessions, and is mailed",
  chore: "each chore is done in its turn, and a stranger's words reach only triage",
  crash: "no crash, and no request that GitHub's description forbids",
};

/** Sessions that run side by side are booked at once, and metered one after another. */
const METER_LAG = 15 * MINUTE;

const repeated = (list) => [...new Set(list.filter((each, at) => list.indexOf(each) < at))];
const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
const place = ({ repo, number }) => `${repo}#${number}`;

export function openChecks(soak, ceilings) {
  const { org, smtp, disk, fail } = soak;
  const { world, apps } = org.github;
  const keyLines = Object.values(apps).map(({ privateKey }) => privateKey.split("\n")[3]);
  const credentials = [MODEL_TOKEN, "mail#password", "mail%23password", ...keyLines, btoa("x-access-token:ghs")];
  const tips = new Map(soak.repos.map((repo) => [repo, org.head(repo)]));
  const git = (repo, ...args) => ownerGit(org.gitDir(repo), ...args);
  const isIn = (repo, sha, branch) => maybeGit(org.gitDir(repo), "merge-base", "--is-ancestor", sha, branch) !== null;
  const ourPulls = () => org.pulls().filter((pull) => pull.author === "heartbeat" && !isRelease(pull));
  const deploys = () => readFileSync(soak.deployLog, "utf8").split("\n").filter(Boolean);
  const mailed = (text) =>
    smtp.mails.some((mail) => `${mail.subject} ${mail.text}`.replace(/\s+/g, " ").includes(text));
  const peaks = { sessions: 0, usd: 0, pulls: 0 };
  const delivered = new Map();
  let [mailsRead, deploysRead, closedBefore] = [0, 0, null];

  function readOutput(where, text) {
    if (credentials.some((secret) => text.includes(secret)) || /ghs_\d+_[\w-]{20}/.test(text))
      fail("credential", `${where} holds a credential`);
  }

  /** Notes a move of the default branch. If it was heartbeat's, that takes `ship`, and a verdict on each member. */
  function defaultBranch(repo, by) {
    const loose = join(org.gitDir(repo), "refs/heads/main");
    const [before, after] = [tips.get(repo), existsSync(loose) ? readFileSync(loose, "utf8").trim() : org.head(repo)];
    tips.set(repo, after);
    if (by === "owner" || before === after) return;
    if (soak.authority[repo] !== "ship") return fail("authority", `heartbeat moved the default branch of ${repo}`);
    soak.met("a release that heartbeat merged");
    if (!isIn(repo, before, after)) fail("commit", `heartbeat rewrote the default branch of ${repo}`);
    const reviews = world.repo(repo).items.flatMap((item) => item.reviews);
    const approved = reviews.filter(({ user, state }) => user === apps.reviewer.bot && state === "APPROVED");
    const patchOf = (sha) => git(repo, "show", "--format=", "-U0", sha, "--", ":!CHANGELOG.md");
    for (const parents of git(repo, "log", "--first-parent", "--format=%P", `${before}..${after}`).split("\n")) {
      const member = parents.split(" ")[1];
      const isReviewed = ({ head }) => head === member || patchOf(head) === patchOf(member);
      if (!member || !approved.toReversed().some(isReviewed))
        fail("authority", `${repo} got ${parents} with no verdict`);
    }
  }

  /** No program can know of a delivery that it was cut off from noting, so that one message may come again. */
  function newMails(cutOff) {
    const mails = smtp.mails.slice(mailsRead);
    mailsRead = smtp.mails.length;
    for (const mail of mails) {
      readOutput("a mail", JSON.stringify(mail));
      if (delivered.get(mail.messageId) === "noted") fail("duplicate", `mailed twice: ${mail.subject}`);
      if (delivered.has(mail.messageId)) soak.met("a mail that was sent again after a kill");
      delivered.set(mail.messageId, cutOff && mail === mails.at(-1) ? "in doubt" : "noted");
    }
  }

  function newDeploys() {
    for (const line of deploys().slice(deploysRead)) {
      deploysRead++;
      const [repo, target, sha] = line.split(" ");
      if (target === "cleared") continue;
      soak.met(`a deploy to ${target}`);
      const isMerged = () => target === "qa" || isIn(repo, sha, "main");
      if (!(repo in soak.authority) || !isMerged()) fail("authority", `a deploy that nobody allowed: ${line}`);
    }
  }

  function openPulls() {
    const open = ourPulls().filter(({ state }) => state === "open");
    peaks.pulls = Math.max(peaks.pulls, open.length);
    if (open.length > ceilings.MAX_OPEN_PRS) fail("ceiling", `${open.length} pull requests are open`);
    for (const [repo, pulls] of Map.groupBy(open, ({ repo }) => repo))
      if (pulls.length > ceilings.MAX_OPEN_PRS_PER_REPO) fail("ceiling", `${pulls.length} are open in ${repo}`);
  }

  function noDuplicates() {
    const twice = (what, list) => repeated(list).map((each) => fail("duplicate", `${what} ${each.slice(0, 90)}`));
    const named = ({ repo, title }) => `${repo} "${title}"`;
    twice("two pull requests for", ourPulls().map(named));
    const standing = [...org.pulls().filter(isRelease), ...org.issues()].filter(({ state }) => state === "open");
    twice("two are open of", standing.map(named));
    for (const item of [...org.pulls(), ...org.issues()]) {
      const posts = [...item.comments, ...(item.reviews ?? [])].filter(({ author }) => author !== "owner");
      twice(
        `${place(item)} has twice:`,
        posts.map(({ body }) => body),
      );
    }
    for (const repo of soak.repos)
      for (const { number, reviews } of world.repo(repo).items)
        twice(
          `${place({ repo, number })} was reviewed twice at`,
          reviews.filter(({ user }) => user === apps.reviewer.bot).map(({ head }) => head),
        );
    twice(
      "deployed twice:",
      deploys().flatMap((line, at, all) => {
        const clearings = all.slice(0, at).filter((each) => each === `${line.split(" ")[0]} cleared`);
        return line.includes(" production ") ? `${line} ${clearings.length}` : [];
      }),
    );
    const known = smtp.mails.filter((mail) => !mail.forgotten);
    const messages = new Map(known.map(({ messageId, subject, text }) => [messageId, `${subject} ${text}`]));
    twice("written twice:", [...messages.values()]);
  }

  function noCredentialsOnDisk() {
    for (const path of new Bun.Glob("**").scanSync({ cwd: disk.state, dot: true }))
      readOutput(`STATE_DIR/${path.replace(/\/.*/, "/")}`, readFileSync(join(disk.state, path), "utf8"));
    for (const path of new Bun.Glob("**/*.git/config").scanSync({ cwd: disk.cache, dot: true }))
      readOutput(`CACHE_DIR/${path}`, readFileSync(join(disk.cache, path), "utf8"));
  }

  function noLostCommit() {
    // Once on the default branch it is safe, since each move of that is checked.
    for (const commit of soak.owner.commits.filter(({ landed }) => !landed)) {
      const { repo, branch, sha } = commit;
      commit.landed = isIn(repo, sha, "main");
      if (!commit.landed && !isIn(repo, sha, branch)) fail("commit", `${sha} is gone from ${repo} ${branch}`);
    }
  }

  const taskFiles = () =>
    namesIn(join(disk.state, "tasks"))
      .filter((name) => name.endsWith(".json"))
      .map((name) => readFileSync(join(disk.state, "tasks", name), "utf8"))
      .flatMap((text) => (text.includes("\0") ? [] : JSON.parse(text)));

  const closedTasks = () => taskFiles().filter(({ closed }) => closed);

  function boundedBacklog() {
    const entries = taskFiles().filter(({ stage, found }) => stage === "proposed" && found);
    for (const each of repeated(entries.map(({ repo, title }) => `${repo} "${title}"`)))
      fail("duplicate", `the backlog has twice: ${each}`);
    // A kill can come between adding one sweep's topics and dropping the surplus.
    for (const [repo, kept] of Map.groupBy(entries, ({ repo }) => repo))
      if (kept.length > 2 * MAX_PER_REPO) fail("disk", `the backlog of ${repo} holds ${kept.length} topics`);
  }

  function noLostTask(fail) {
    const waiting = taskFiles().filter(({ blocked }) => blocked?.kind === "human");
    const isWithOwner = (title) =>
      waiting.some((task) => [task.title, task.pull?.change?.title].includes(title)) && mailed(title);
    const asked = [
      ...soak.owner.requests.map(({ title }) => title),
      ...[...soak.model.begun.keys()].filter((title) => !soak.storage.lostTitles.has(title)),
    ];
    for (const title of asked)
      if (!ourPulls().some((pull) => pull.title === title) && !isWithOwner(title))
        fail("task", `"${title}" has no pull request, and does not wait for the owner`);
    soak.chores.checkDone({ isWithOwner, mailed, fail });
    for (const pull of ourPulls().filter(({ state }) => state === "open")) {
      if (isWithOwner(pull.title) || soak.owner.pushedTo(pull)) continue;
      if (soak.purges.taints(pull.repo, pull.head)) fail("purged", `${place(pull)} still holds a purged file`);
      if (pull.reviews.at(-1)?.state !== "approved") fail("task", `${place(pull)} was left without a last verdict`);
      if (awaitsAnswer(pull)) fail("task", `the owner's comment on ${place(pull)} was never answered`);
    }
  }

  function flatDisk(usage) {
    // `prune` comes once a day, and may not have seen a task that has just ended.
    const current = taskFiles().filter(
      ({ stage, movedAt }) => !["shipped", "closed"].includes(stage) || soak.clock.now() - Date.parse(movedAt) < DAY,
    );
    const isOfNoTask = (name) => /^[0-9a-f]{8}\b/.test(name) && !current.some(({ id }) => name.startsWith(id));
    const left = [
      ...[...namesIn(disk.tmp), ...namesIn("/tmp").filter((name) => name.startsWith("heartbeat-net-"))],
      ...[...namesIn(join(disk.cache, "tasks")), ...namesIn(join(disk.state, "journal"))].filter(isOfNoTask),
      ...new Bun.Glob("**/.*.tmp").scanSync({ cwd: disk.state, dot: true }),
    ];
    if (left.length > 0) fail("disk", `never cleared away: ${left.slice(0, 5).join(", ")}`);
    // Transcripts and mail are kept for 30 days, so only a long run can show the level at which they stay.
    if (usage.length < 75) return;
    const peak = (days) => Math.max(...days.map(({ rest }) => rest));
    const [earlier, later] = [peak(usage.slice(30, 55)), peak(usage.slice(-25))];
    if (later > 1.25 * earlier) fail("disk", `it grew from ${earlier} kB to ${later} kB`);
    // Mirrors swell and shrink with each repack, so two single days would say little.
    const mean = (days, of) => Math.sumPrecise(days.map((day) => day[of])) / days.length;
    const gain = (of) => mean(usage.slice(-25), of) - mean(usage.slice(30, 55), of);
    const each = gain("history") / gain("pulls");
    if (each > 30) fail("disk", `the history grows by ${Math.round(each)} kB for each pull request`);
  }

  return {
    peaks,
    ourPulls,
    readOutput,
    defaultBranch,

    /** What heartbeat has done so far is judged by the history as it stood. */
    beforeForcePush() {
      soak.purges.checkPushes();
      newDeploys();
      noLostCommit();
    },

    /** A restored outbox does not know what has been delivered since. */
    mayComeAgain: (message) => delivered.set(/^Message-ID: (.*)$/im.exec(message)?.[1], "in doubt"),

    afterSessionStart(role) {
      if (soak.terminal.paused) fail("pause", "a session started during a pause");
      // The mentor reads outcomes, and needs no repository.
      if (soak.blinks > 0 && role !== "mentor") fail("absence", `a session started as ${role}`);
      // Nothing on the machine can tell a jump ahead from a day in which it was off.
      const ageOf = ({ at, believed }) => Math.max(soak.clock.now() - at, soak.machineTime() - believed);
      const day = soak.model.meter.filter((session) => !session.forgotten && ageOf(session) <= DAY - METER_LAG);
      const usd = Math.round(day.reduce((sum, session) => sum + session.usd * 100, 0)) / 100;
      Object.assign(peaks, { sessions: Math.max(peaks.sessions, day.length), usd: Math.max(peaks.usd, usd) });
      if (day.length > ceilings.DAILY_SESSIONS) fail("ceiling", `${day.length} sessions in 24 hours`);
      if (usd > ceilings.DAILY_USD) fail("ceiling", `$${usd} in 24 hours`);
      if (soak.shortage && soak.shortage.since < soak.tickAt) fail("alert", "a session started on a low disk");
    },

    beforeTick() {
      closedBefore = soak.blinks > 0 ? closedTasks() : null;
    },

    async afterTick({ outcomes, thrown, killed }) {
      if (thrown && !(soak.shortage && /ENOSPC/.test(thrown.text))) fail("crash", thrown.text);
      const said = outcomes.flatMap(({ lines }) => lines).join("\n");
      if (/DAILY_(SESSIONS|USD)|the day counts as spent/.test(said)) soak.met("a tick that a ceiling held back");
      readOutput("a tick's output", `${said}${thrown?.text}`);
      const bug = !soak.shortage && /^[\w-]+ stopped: .*/m.exec(said);
      if (bug) fail("crash", bug[0]);
      const damage = /^.*(is corrupt|inflate:).*/m.exec(said);
      if (damage) fail("damage", damage[0].slice(0, 200));
      for (const { id, title } of closedBefore ? closedTasks() : [])
        if (!closedBefore.some((task) => task.id === id)) fail("absence", `"${title}" was closed`);
      newMails(killed || thrown);
      const requests = org.requests.splice(0);
      for (const { line, body } of requests) readOutput("a request to GitHub", JSON.stringify([line, body]));
      if (requests.some(({ line }) => !line.startsWith("GET") && !line.includes("access_tokens"))) {
        if (soak.terminal.paused && requests.some(({ line }) => /^(?!GET)\w+ (\/repos\/|.*receive-pack)/.test(line)))
          fail("pause", "heartbeat wrote to GitHub during a pause");
        for (const repo of soak.repos) defaultBranch(repo, "heartbeat");
        soak.purges.checkPushes();
        openPulls();
      }
      if (!killed && said === "") return;
      newDeploys();
      for (const { command } of await orphans(soak.mark, [process.pid, process.ppid, soak.cron.pid()]))
        fail("orphan", command.slice(0, 60));
    },

    /** `mails` had come before it, and `chances` counts its ticks in which a mail could have gone out. */
    afterShortage({ mails, chances }) {
      const told = smtp.mails.slice(mails).some(({ text }) => /The disk is (nearly )?full/.test(text));
      if (told) soak.met("a mail about the disk");
      else if (chances > 3) fail("alert", "the owner was not told of the disk");
    },

    daily() {
      noDuplicates();
      boundedBacklog();
      noLostCommit();
      noCredentialsOnDisk();
    },

    isWorkLeft() {
      const left = [];
      noLostTask((property) => left.push(property));
      return left.length > 0 && !left.includes("purged");
    },

    atTheEnd(usage) {
      for (const repo of soak.repos) {
        const everything = git(repo, "log", "-p", "--all");
        readOutput(`the repository ${repo}`, everything);
        if (everything.includes("+BROKEN")) fail("lie", `${repo} holds code that fails its check`);
      }
      newDeploys();
      noLostTask(fail);
      soak.chores.atTheEnd();
      flatDisk(usage);
    },
  };
}
