import { execFileSync } from "node:child_process";
import { maybeGit } from "../support/github/world.ts";
import { ownerGit } from "../support/repository.ts";

/** Each repository holds a file that should never have been committed, until the owner rewrites its history. */
export function openPurges(soak) {
  const { org, fail } = soak;
  const git = (repo, ...args) => ownerGit(org.gitDir(repo), ...args);
  const tipsOf = (repo) => git(repo, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads").split("\n");
  /** By repository: the files that were purged, and the tips that are not heartbeat's doing since. */
  const purged = new Map();
  const secretOf = (repo) => `prod-${purged.get(repo)?.files.length ?? 0}.env`;
  const leak = (repo, more = {}) => org.commit(repo, { [secretOf(repo)]: "DB=production\n", ...more });
  for (const repo of soak.repos) leak(repo);

  /** As `git filter-repo` does it: each commit since the file came is made again without it. */
  function rewrite(repo, file) {
    const first = git(repo, "log", "--format=%H", "--diff-filter=A", "main", "--", file).split("\n").at(-1);
    const rewritten = new Map();
    for (const row of git(repo, "rev-list", "--reverse", "--topo-order", "--parents", `${first}^..main`).split("\n")) {
      const [sha, ...parents] = row.split(" ");
      const kept = git(repo, "ls-tree", sha).replace(new RegExp(`^.*\\t${file}\\n?`, "m"), "");
      const tree = execFileSync("git", ["mktree"], { cwd: org.gitDir(repo), input: kept, encoding: "utf8" }).trim();
      const above = parents.flatMap((parent) => ["-p", rewritten.get(parent) ?? parent]);
      rewritten.set(sha, git(repo, "commit-tree", tree, ...above, "-m", git(repo, "log", "-1", "--format=%B", sha)));
    }
    org.git(repo, "update-ref", "refs/heads/main", [...rewritten.values()].at(-1));
  }

  const purges = {
    /** Whether a purged file is anywhere in this commit's history. */
    taints: (repo, sha) =>
      purged.has(repo) &&
      Boolean(maybeGit(org.gitDir(repo), "rev-list", "-1", "--full-history", sha, "--", ...purged.get(repo).files)),

    purge(repo) {
      const file = secretOf(repo);
      rewrite(repo, file);
      purged.set(repo, { files: [...(purged.get(repo)?.files ?? []), file], known: new Set(tipsOf(repo)) });
      // The next mistake, and a line that makes each open pull request with a changelog entry conflict.
      leak(repo, { "CHANGELOG.md": `Removed ${file}\n` });
    },

    /** No branch that heartbeat has pushed since may hold what was purged, the default branch least of all. */
    checkPushes() {
      for (const [repo, { known }] of purged)
        for (const tip of tipsOf(repo).filter((each) => !known.has(each))) {
          known.add(tip);
          const [sha, ref] = tip.split(" ");
          const isOwners = soak.owner.commits.some((commit) => commit.sha === sha);
          if (!isOwners && purges.taints(repo, sha)) fail("purged", `a purged file came back in ${repo} ${ref}`);
        }
    },
  };
  return purges;
}
