import { dice } from "./dice.ts";

export const isRelease = ({ title }) => title.startsWith("Release ");
const isApproved = ({ reviews }) => reviews.findLast(({ author }) => author === "reviewer")?.state === "approved";
/** Whether the owner has had the last word. */
export const awaitsAnswer = ({ comments }) => comments.at(-1)?.author === "owner";

/** The owner as they act on GitHub. They remember what they did. */
export function openOwner(soak) {
  const { org } = soak;
  const draw = dice(soak.seed, "owner");
  const openPulls = () => org.pulls().filter(({ state, author }) => state === "open" && !author.endsWith("[bot]"));

  function onDefaultBranch(repo, change) {
    soak.checks.defaultBranch(repo, "heartbeat");
    change();
    soak.checks.defaultBranch(repo, "owner");
  }

  function push(repo, branch) {
    const sha = org.commit(repo, { "notes/mine.txt": `${draw.title()}\n` }, branch, "My own work");
    owner.commits.push({ repo, branch, sha });
    soak.met(branch === "main" ? "the owner's push to the default branch" : "the owner's push to a pull request");
  }

  function merge(pull) {
    // A squash or a rebase would leave their own commit behind, by their own doing.
    const how = owner.pushedTo(pull) || isRelease(pull) ? "merge" : draw.pick(["merge", "squash", "rebase"]);
    onDefaultBranch(pull.repo, () => {
      try {
        org.merge(pull, how, { deleteBranch: draw.chance(0.5) });
        soak.met(isRelease(pull) ? "the owner's approval of a release" : "the owner's merge");
      } catch (error) {
        if (!/conflict/i.test(`${error.stdout}${error.stderr}`)) throw error;
        if (owner.pushedTo(pull)) close(pull);
      }
    });
  }

  function close(pull) {
    org.close(pull, "Not wanted.");
    owner.refused.push(pull);
    soak.met("the owner's no");
  }

  const WHIMS = {
    close,
    push: ({ repo, branch }) => push(repo, branch),
    comment(pull) {
      org.comment(pull, `Please also cover ${draw.title()}.`);
      owner.interferes = draw.chance(0.3);
      soak.met("the owner's comment");
    },
  };

  function decide(pull) {
    // They know what they purged, and leave it to heartbeat to take it out. Where it cannot, they give the branch up.
    if (soak.purges.taints(pull.repo, pull.head)) return owner.pushedTo(pull) && close(pull);
    if (isRelease(pull)) return merge(pull);
    // The first that holds their commit is closed, so that even a short run leaves such a branch to be cleared away.
    if (owner.pushedTo(pull) && !owner.refused.some(owner.pushedTo)) return close(pull);
    // The others lie about for a while, in which heartbeat has every chance to lose that commit.
    if (owner.pushedTo(pull)) return draw.pick(soak.calm ? [merge] : [merge, close, WHIMS.comment, () => {}])(pull);
    if (awaitsAnswer(pull) || pull.reviews.length === 0) return;
    // What the release line will take is left to it, unless it lies about.
    const inLine = pull.repo in soak.authority && isApproved(pull);
    const whim = inLine || soak.calm ? null : owner.whims.shift();
    if (whim) WHIMS[whim](pull);
    // In the calm, that would hide one which heartbeat has left without a verdict.
    else if (draw.chance(inLine ? 0.05 : isApproved(pull) ? 0.7 : soak.calm ? 0 : 0.2)) merge(pull);
  }

  const owner = {
    commits: [],
    refused: [],
    requests: [],
    /** What they will do to the next pull requests, in place of merging them. */
    whims: [],
    away: false,
    interferes: false,
    pushedTo: (pull) => owner.commits.some(({ repo, branch }) => repo === pull.repo && branch === pull.branch),

    visit() {
      if (owner.away) return;
      soak.terminal.readMail();
      for (const pull of openPulls()) decide(pull);
    },
    work() {
      const repo = draw.pick([...soak.repos, ...Object.keys(soak.authority)]);
      onDefaultBranch(repo, () => push(repo, "main"));
    },
    commit: (repo, files) => onDefaultBranch(repo, () => org.commit(repo, files)),
    /** A force push that takes a file out of the history. */
    purge(repo) {
      soak.checks.beforeForcePush();
      onDefaultBranch(repo, () => soak.purges.purge(repo));
      soak.met("a force push that purges a file");
      if (openPulls().some((pull) => pull.repo === repo)) soak.met("a force push under an open pull request");
    },
    request() {
      const issue = { title: draw.title(), body: "Please add this.", labels: ["heartbeat"] };
      owner.requests.push(org.addIssue(draw.pick(soak.repos), issue));
      soak.met("the owner's request");
    },
    /** Now and then they push to a pull request at the very time that a worker is revising it. */
    interfere(repo, title) {
      const pull = owner.interferes && openPulls().find((each) => each.repo === repo && each.title === title);
      if (!pull) return;
      owner.interferes = false;
      push(repo, pull.branch);
    },
  };
  return owner;
}
