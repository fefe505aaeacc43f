import { ownerGit } from "../repository.ts";
import { maybeGit } from "./world.ts";

export const NO_COMMIT = "0".repeat(40);

/** `repo.rules` holds `{ type, on, parameters, bypass }`, where `on` is a glob of branches. Each is a ruleset of its own. */
export const rulesOn = (repo, branch) =>
  repo.rules.map((rule, at) => ({ ...rule, id: at + 1 })).filter(({ on = "**" }) => new Bun.Glob(on).match(branch));

const workflowsAt = (repo, commit) =>
  ownerGit(repo.gitDir, "ls-tree", "-r", commit, "--", ".github/workflows").split("\n").filter(Boolean);

/** An App without `workflows` may make no ref with a workflow file that no branch has, whatever its commit touches. */
export function unknownWorkflow(repo, commit, ref = "", before = NO_COMMIT) {
  const wanted = workflowsAt(repo, commit);
  if (wanted.length === 0) return null;
  const branches = ownerGit(repo.gitDir, "for-each-ref", "--format=%(refname)", "refs/heads").split("\n");
  const tips = [...branches.filter((name) => name !== ref), ...(before === NO_COMMIT ? [] : [before])];
  const known = tips.flatMap((tip) => workflowsAt(repo, tip));
  return wanted.find((row) => !known.includes(row))?.split("\t")[1] ?? null;
}

const BREACHES = {
  creation: ["Cannot create ref due to creations being restricted.", (_, { from }) => from === NO_COMMIT],
  deletion: ["Cannot delete this branch", (_, { to }) => to === NO_COMMIT],
  non_fast_forward: [
    "Cannot force-push to this branch",
    (repo, { from, to }) =>
      ![from, to].includes(NO_COMMIT) && maybeGit(repo.gitDir, "merge-base", "--is-ancestor", from, to) === null,
  ],
  required_linear_history: [
    "This branch must not contain merge commits.",
    (repo, { to }) => to !== NO_COMMIT && maybeGit(repo.gitDir, "rev-parse", "--verify", `${to}^2`) !== null,
  ],
};

/** Why GitHub would decline this move of a ref: git's `reason`, and what the server has `said` above it. */
export function objectionTo(repo, move) {
  const { ref, from, to } = move;
  const branch = /^refs\/heads\/(.*)/.exec(ref)?.[1];
  if (repo.protected.includes(branch))
    return {
      reason: "protected branch hook declined",
      said: `error: GH006: Protected branch update failed for ${ref}.`,
    };
  const broken = (branch ? rulesOn(repo, branch) : []).find(
    ({ type, bypass }) => !bypass && BREACHES[type]?.[1](repo, move),
  );
  if (broken)
    return {
      reason: "push declined due to repository rule violations",
      said: `error: GH013: Repository rule violations found for ${ref}.\n\n- ${BREACHES[broken.type][0]}`,
    };
  const path = to !== NO_COMMIT && unknownWorkflow(repo, to, ref, from);
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return path ? { reason } : null;
}
