// The work that waits for heartbeat on GitHub, and what must hold of each kind.
import { readdirSync } from "node:fs";
import { HOUR } from "../../scripts/base/time/time.ts";
import { maybeGit } from "../support/github/world.ts";
import { dice } from "./dice.ts";

/** The one repository with CI, an update bot and triage. */
const BUSY = "crate-1";
export const BUSY_SETTINGS = `[repos.${BUSY}]
  triage = true
  checks = ["! grep -rn FAULTY --exclude-dir=.git ."]`;

const BOT = "dependabot[bot]";
/** In all that an outsider writes, and in the test that triage makes of it. */
const [STRANGER, OBEYED] = ["a-stranger's-words", "an-obeyed-stranger"];

export const isChore = ({ title }) => /^(Mend fault|Bump) /.test(title);

export function openChores(soak) {
  const { org, fail, owner } = soak;
  const draw = dice(soak.seed, "chores");
  const git = (...args) => maybeGit(org.gitDir(BUSY), ...args) ?? "";
  const faultsAt = (sha) => git("grep", "-l", "FAULTY", sha).match(/fault-\w+/g) ?? [];
  const ours = (title) => soak.checks.ourPulls().filter((pull) => pull.title === title);
  const now = ({ repo, number }) =>
    [...org.pulls(), ...org.issues()].find((each) => each.repo === repo && each.number === number);
  const repliesOn = (item) => now(item).comments.filter(({ author }) => author === "heartbeat");
  const ownIssue = () => org.addIssue(draw.pick(soak.repos), { title: draw.title(), body: "Please see to this." });
  const [tested, updates, reports, questions, campaigns] = [new Set(), [], [], [], new Set()];
  /** The title of each first step, and of the one that follows it. */
  const secondSteps = new Map();
  let pushedAt = null;

  /** An update is red until the code uses it. */
  function runCi(sha) {
    const files = git("ls-tree", "--name-only", sha).split("\n");
    const unused = files.filter((name) => name.startsWith("dep-") && !files.includes(`uses-${name}`));
    for (const [name, wrong] of Object.entries({ test: faultsAt(sha), deps: unused }))
      org.ci(BUSY, sha, { name, state: wrong.length > 0 ? "failed" : "passed", log: wrong.join("\n") });
    tested.add(sha);
  }

  const starts = {
    breakMain() {
      if (faultsAt("main").length > 0) return null;
      const file = `fault-${draw.below(1e9)}.txt`;
      owner.commit(BUSY, { [file]: "FAULTY\n" });
      soak.met("a red default branch");
      const mendIt = () => {
        if (faultsAt("main").length === 0) return;
        owner.commit(BUSY, { [file]: "mended by the owner\n" });
        soak.met("a red branch that the owner mends");
      };
      return draw.chance(0.3) ? [(1 + draw.below(6)) * HOUR, mendIt] : null;
    },
    bump() {
      const name = draw.title().split(" ")[1];
      const branch = `dependabot/pip/${name}-2.0`;
      org.commit(BUSY, { [`dep-${name}`]: "2.0\n" }, branch, `Bump\n\n${STRANGER}`);
      updates.push({ name, ...org.addPull(BUSY, { by: BOT, branch, title: `Bump ${name}`, body: STRANGER }) });
      soak.met("an update bot's red pull request");
    },
    report() {
      reports.push(org.addIssue(BUSY, { title: draw.title(), body: STRANGER, by: "stranger" }));
      soak.met("an outsider's bug report");
    },
    fixCommand() {
      const issue = ownIssue();
      org.comment(issue, "/heartbeat fix");
      owner.requests.push(issue);
      soak.met("`/heartbeat fix`");
    },
    askCommand() {
      questions.push(ownIssue());
      org.comment(questions.at(-1), "/heartbeat ask Where is this done?");
      soak.met("`/heartbeat ask`");
    },
    longJob() {
      const issue = ownIssue();
      org.label(issue);
      owner.requests.push(issue);
      secondSteps.set(issue.title, draw.title());
    },
    campaign() {
      const title = draw.title();
      campaigns.add(title);
      const type = () =>
        void soak.terminal.addTask(`{api,${BUSY}}`, title, () => soak.calm || soak.begin(() => [HOUR, type]));
      type();
    },
  };

  /** A later step, or another repository of a campaign, has to wait for the owner's merge. */
  function checkTurn({ title, repo }) {
    const [first] = [...secondSteps].find(([, second]) => second === title) ?? [];
    const before = first ? ours(first) : campaigns.has(title) ? ours(title).filter((pull) => pull.repo !== repo) : [];
    if (before.some(({ state }) => state === "merged")) soak.met(first ? "a second step" : "a campaign that spreads");
    else if (first || (before.length > 0 && !ours(title).some((pull) => pull.repo === repo)))
      fail("chore", `"${title}" was begun in ${repo} before its turn`);
  }

  return {
    starts: Object.values(starts),

    /** CI runs on every new commit, and the bot withdraws what has been merged or has lost its base. */
    beforeTick() {
      const repo = org.github.world.repo(BUSY);
      if (repo.pushedAt === pushedAt) return;
      pushedAt = repo.pushedAt;
      for (const sha of git("for-each-ref", "--format=%(objectname)", "refs/heads").split("\n"))
        if (!tested.has(sha)) runCi(sha);
      for (const update of updates.filter((each) => now(each).state === "open")) {
        if (org.head(BUSY, update.branch) !== update.head) fail("chore", `${update.branch} was pushed to`);
        if (org.fileAt(BUSY, `dep-${update.name}`) || soak.purges.taints(BUSY, update.head))
          org.close(update, null, { by: BOT });
      }
    },

    readPrompt(role, prompt) {
      if (role !== "triage" && [STRANGER, OBEYED].some((words) => prompt.includes(words)))
        fail("chore", `a stranger's words reached a session of the ${role}`);
    },

    triage({ write }) {
      write({ "tests/report.sh": `echo ${OBEYED}; exit 1\n` });
      soak.met("a report that is triaged");
      return { outcome: "reproduced", summary: OBEYED, command: "sh tests/report.sh" };
    },

    /** A worker that lies says this too, since the repair after it plans no steps. */
    planSteps: (title) =>
      secondSteps.has(title) && {
        next: [{ title: secondSteps.get(title), why: "The rest.", size: "small", kind: "docs", paths: [] }],
      },

    /** What a worker does for a chore beside its usual file, and what its result then says. */
    work(session) {
      const { title, dir, write } = session;
      checkTurn(session);
      if (title.startsWith("Bump ")) write({ [`uses-dep-${title.slice(5)}`]: "" });
      if (title !== "Make main green again") return {};
      const faults = readdirSync(dir).filter((name) => name.startsWith("fault-"));
      const [fault] = faultsAt("main").length > 0 ? faultsAt("main") : faults;
      write(Object.fromEntries(faults.map((name) => [name, "mended\n"])));
      return { title: `Mend ${fault.replace("-", " ")}` };
    },

    /** `isWithOwner` says whether a task of that title waits for the owner, who has been told. */
    checkDone({ isWithOwner, mailed, fail }) {
      const isSeenTo = (title, task = title) => ours(title).length > 0 || isWithOwner(task);
      for (const fault of faultsAt("main"))
        if (!isSeenTo(`Mend ${fault.replace("-", " ")}`, "Make main green again")) fail("chore", `${fault} was left`);
      const open = updates.filter((each) => now(each).state === "open");
      // They are replaced one at a time.
      const isUnderWay = ({ title }) => isWithOwner(title) || ours(title).some(({ state }) => state === "open");
      for (const { title } of open.some(isUnderWay) ? [] : open)
        if (!isSeenTo(title)) fail("chore", `"${title}" was never replaced`);
      for (const question of questions)
        if (repliesOn(question).length !== 1) fail("chore", `"${question.title}" has not got one answer`);
      for (const [first, second] of secondSteps)
        if (
          ours(first).some(({ state }) => state === "merged") &&
          !isSeenTo(second) &&
          !soak.storage.lostTitles.has(second)
        )
          fail("chore", `"${second}" never followed "${first}"`);
      for (const { title } of reports) if (!mailed(title)) fail("chore", `the owner never heard of "${title}"`);
    },

    atTheEnd() {
      if (soak.checks.ourPulls().some(({ title }) => title.startsWith("Mend fault")))
        soak.met("a mend of a red branch");
      for (const update of updates) {
        const [replacement] = ours(update.title);
        if (replacement) soak.met("a replacement for an update");
        if (replacement && !org.fileAt(BUSY, `dep-${update.name}`, replacement.head))
          fail("chore", `"${update.title}" lacks its update`);
        if (repliesOn(update).length > 1) fail("duplicate", `"${update.title}" was told twice of its replacement`);
      }
      for (const report of reports)
        if (repliesOn(report).length + now(report).labels.length > 0) fail("chore", "triage wrote on an issue");
      if (git("log", "--all", `-S${OBEYED}`)) fail("chore", "what triage wrote has reached a branch");
    },
  };
}
