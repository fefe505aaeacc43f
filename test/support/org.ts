import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { reposUnder } from "../../scripts/base/git/find-repos.ts";
import { localForge } from "../../scripts/core/forges/local/local-forge.ts";
import { newComment, readThreadFile } from "../../scripts/core/forges/local/thread-file.ts";
import { githubSide } from "./github/org.ts";
import { maybeGit } from "./github/world.ts";
import { commitFiles, makeRepository, ownerGit } from "./repository.ts";
import { NOW } from "./samples.ts";
import { scratch } from "./scratch.ts";

export const FORGES = ["local", "github"];

/** No test may depend on this machine's free disk or memory. */
const ANY_MACHINE = { MIN_FREE_DISK: "0", MIN_FREE_MEMORY: "0" };

/** A clock that stands still, but for `sleep` and `advance`, which take no real time. */
export function steppedClock(now = NOW) {
  const advance = (ms) => {
    now += ms;
  };
  return { now: () => now, sleep: async (ms) => advance(ms), advance };
}

/**
 * An org as its owner sees it, the same on either forge. All but `stop` is synchronous, and none of it goes through
 * the forge under test. Repositories are given by name; pull requests and issues by `{ repo, number }`.
 *
 * `author` and `by` are `owner`, `heartbeat` or `reviewer`. GitHub also has `maintainer` (may write), `triager`
 * (may not) and outsiders (any other login), and the further actions at the end of github/org.ts.
 */
export function openOrg(kind, { clock = { now: Date.now, sleep: Bun.sleep }, ...options } = {}) {
  const [home, workspace] = [scratch(), scratch()];
  const stateDir = join(home, "state");
  const { create, pushed, merged, defaultBranch, ...side } =
    kind === "github" ? githubSide({ home, clock, ...options }) : localSide({ workspace, stateDir, clock });
  const current = ({ repo, number }) => side.pulls().find((pull) => pull.repo === repo && pull.number === number);

  /** Works in a checkout of the branch, which starts from the default one if it is new. */
  function onBranch(repo, branch, work) {
    const dir = side.gitDir(repo);
    if (kind === "local" && maybeGit(dir, "symbolic-ref", "--short", "HEAD") === branch) return work(dir);
    const copy = scratch();
    const start = [branch, defaultBranch(repo)].find((name) =>
      maybeGit(dir, "rev-parse", "--verify", `refs/heads/${name}`),
    );
    if (start) ownerGit(dir, "worktree", "add", "-q", "--detach", copy, start);
    else makeRepository(null, { folder: copy });
    const result = work(copy);
    if (start) ownerGit(copy, "update-ref", `refs/heads/${branch}`, "HEAD");
    else ownerGit(dir, "fetch", "-q", copy, `HEAD:refs/heads/${branch}`);
    if (start) ownerGit(dir, "worktree", "remove", "--force", copy);
    return result;
  }

  const org = {
    ...side,
    kind,
    home,
    workspace,
    stateDir,
    clock,
    env: { WORKSPACE: workspace, HEARTBEAT_HOME: home, STATE_DIR: stateDir, ...ANY_MACHINE, ...side.env },

    /** Empty if `files` is null. GitHub also takes `private`, `fork`, `archived`, `hasIssues` and `description`. */
    addRepo(name, files, settings = {}) {
      create(name, settings);
      if (files) org.commit(name, files, undefined, "Start");
      return name;
    },
    commit(repo, files, branch = defaultBranch(repo), message = "Change") {
      const sha = onBranch(repo, branch, (folder) => commitFiles(folder, files, message));
      pushed(repo);
      return sha;
    },
    /** git, run by the owner in the repository itself. */
    git(repo, ...args) {
      const output = ownerGit(side.gitDir(repo), ...args);
      pushed(repo);
      return output;
    },
    head: (repo, branch = defaultBranch(repo)) =>
      maybeGit(side.gitDir(repo), "rev-parse", "--verify", `refs/heads/${branch}`),
    branches: (repo) =>
      ownerGit(side.gitDir(repo), "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        .split("\n")
        .filter(Boolean),
    /** A file's exact text on a branch or at a commit, or null. */
    fileAt(repo, path, at = defaultBranch(repo)) {
      const { success, stdout } = Bun.spawnSync(["git", "-C", side.gitDir(repo), "cat-file", "blob", `${at}:${path}`]);
      return success ? stdout.toString() : null;
    },
    /** Leaves the branch, unless `deleteBranch` is set. */
    merge(pull, how = "merge", { deleteBranch = false } = {}) {
      const { repo, head, branch, title } = current(pull);
      onBranch(repo, defaultBranch(repo), (folder) => {
        // Or a squash or rebase of the owner's own commit, within the same second, would be that very commit.
        const anew = ["-c", "committer.name=Merge button"];
        if (how === "rebase") return ownerGit(folder, ...anew, "cherry-pick", `HEAD..${head}`);
        ownerGit(folder, "merge", "-q", "--no-commit", how === "squash" ? "--squash" : "--no-ff", head);
        return ownerGit(folder, ...anew, "commit", "-q", "-m", title);
      });
      merged(pull);
      if (deleteBranch) ownerGit(side.gitDir(repo), "branch", "-D", branch);
      pushed(repo);
    },
    /** A pull request or an issue. Locally, closing a pull request is deleting its branch. */
    close(on, comment, who) {
      if (comment) side.comment(on, comment, who);
      side.close(on, who);
    },
    [Symbol.asyncDispose]: side.stop,
  };
  return org;
}

function localSide({ workspace, stateDir, clock }) {
  const gitDir = (name) => join(workspace, name);
  const [defaults, mergedPulls] = [new Map(), new Set()];
  const bot = { name: "heartbeat", email: "heartbeat@localhost" };

  const records = (repo, kind = "") =>
    ownerGit(
      gitDir(repo),
      "for-each-ref",
      "--sort=version:refname",
      "--format=%(contents:subject)",
      `refs/heartbeat/${kind}`,
    )
      .split("\n")
      .filter(Boolean)
      .map((json) => JSON.parse(json));
  const recordOf = ({ repo, number }) => records(repo).find((thread) => thread.number === number);

  // A record is as heartbeat last saw things, so what the owner has done since is laid over it.
  function view(repo, thread) {
    const { number, title, body, entries, pull } = thread;
    const file = join(stateDir, thread.file);
    const of = (wanted) => entries.filter(({ kind }) => kind === wanted);
    const said = ({ by, body, seen }) => ({ author: by, body, reactions: seen ? ["eyes"] : [] });
    const unread = newComment(thread, readThreadFile(file) ?? "");
    const comments = [...of("comment"), ...(unread ? [{ by: "owner", body: unread }] : [])].map(said);
    const requested = thread.issue?.requested || (thread.issue && /^heartbeat$/m.test(unread));
    const labels = [...(thread.issue?.labels ?? []), ...(requested ? ["heartbeat"] : [])];
    const common = { repo, number, title, body, labels, author: "heartbeat", comments, file };
    if (!pull)
      return {
        ...common,
        state: { close: "closed", reopen: "open" }[unread.match(/^(close|reopen)$/gm)?.at(-1)] ?? thread.state,
      };
    const tip =
      pull.branchIs === "reused" ? null : maybeGit(gitDir(repo), "rev-parse", "--verify", `refs/heads/${pull.branch}`);
    const byBranch = tip ? (pull.branchIs === "gone" ? "open" : thread.state) : "closed";
    return {
      ...common,
      state: thread.state === "merged" || mergedPulls.has(thread.file) ? "merged" : byBranch,
      branch: pull.branch,
      head: tip ?? pull.head,
      verified: false,
      reviews: of("review").map(({ by, body, state }) => ({ author: by, body, state })),
      inline: of("inline").map((entry) => ({ ...said(entry), path: entry.path, line: entry.line })),
      reactions: comments.flatMap(({ reactions }) => reactions),
    };
  }
  const all = (kind) => [...defaults.keys()].flatMap((repo) => records(repo, kind).map((thread) => view(repo, thread)));

  function comment(on, text, { by = "owner" } = {}) {
    if (by !== "owner") throw new Error("Only the owner can write in the local forge's files");
    const file = join(stateDir, recordOf(on).file);
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `${text}\n`);
  }

  return {
    env: {},
    forge: (more) =>
      localForge({ folders: () => reposUnder(workspace), stateDir, clock, bot, owner: "owner", ...more }),
    create(name, { branch = "main" }) {
      makeRepository(null, { folder: gitDir(name), branch });
      defaults.set(name, branch);
    },
    gitDir,
    defaultBranch: (name) => defaults.get(name),
    pushed() {},
    merged: (pull) => mergedPulls.add(recordOf(pull).file),
    pulls: () => all("pulls"),
    issues: () => all("issues"),
    comment,
    close(on) {
      const { pull } = recordOf(on);
      if (pull) ownerGit(gitDir(on.repo), "branch", "-D", pull.branch);
      else comment(on, "close");
    },
    /** A pull request's branch must have been deleted, by the owner or by heartbeat. */
    reopen(on) {
      const { pull } = recordOf(on);
      if (pull) ownerGit(gitDir(on.repo), "branch", pull.branch, pull.head);
      else comment(on, "reopen");
    },
    label: (issue) => comment(issue, "heartbeat"),
    /** The release notes, oldest first. */
    notes(name) {
      const folder = join(stateDir, "releases", name);
      return (existsSync(folder) ? readdirSync(folder).sort() : []).map((file) =>
        readFileSync(join(folder, file), "utf8"),
      );
    },
    rename(name, to) {
      renameSync(gitDir(name), gitDir(to));
      defaults.set(to, defaults.get(name)).delete(name);
    },
    remove(name) {
      rmSync(gitDir(name), { recursive: true });
      defaults.delete(name);
    },
    async stop() {},
  };
}
