import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { git, type Identity, pathsBetween, resolveCommit, tryGit } from "../../../base/git/git.ts";
import { Problem } from "../../../base/problem.ts";
import { type Clock, DAY } from "../../../base/time/time.ts";
import { withoutFindings } from "../../task/verdict.ts";
import { LABEL } from "../conventions.ts";
import type { Author, Forge, Issue, PullRequest, Remark, Repo } from "../forge.ts";
import { checkedOutIn, deleteBranch, fastForward, publish, releaseName } from "./branches.ts";
import { mergeBase } from "./merged.ts";
import { mergeAsOwner } from "./owner-merge.ts";
import type { Entry, Party, Stored, Thread } from "./records.ts";
import { expectFetchable, listRepos } from "./repositories.ts";
import {
  describe,
  editThread,
  openThread,
  setState,
  stampOfFiles,
  syncThreads,
  type ThreadStore,
  writeNotes,
} from "./threads.ts";
import { TRAITS } from "./traits.ts";

export interface LocalForgeOptions {
  folders: () => readonly string[];
  stateDir: string;
  clock: Clock;
  bot: Identity;
  owner: string;
  readOnly?: boolean;
}

type Shared = Pick<Issue, "number" | "url" | "title" | "body" | "author">;
type Said = Omit<Entry, "at">;

const REVIEW_STATES = { merge: "approved", revise: "changes", close: "commented" } as const;

/** The owner's own repositories as an org. docs/pull-requests.md says how it looks from their side. */
export function localForge({ folders, stateDir, clock, bot, owner, readOnly }: LocalForgeOptions): Forge {
  const at = (repo: Repo): ThreadStore => ({ repo, stateDir, clock, readOnly });
  const withoutIssues = new Set<string>();

  const author = (by: Party): Author => (by === "owner" ? { login: owner, is: "trusted" } : { login: by, is: by });
  const shared = ({ number, file, title, body }: Thread): Shared => ({
    number,
    url: join(stateDir, file),
    title,
    body,
    author: author("heartbeat"),
  });
  const toIssue = ({ thread }: Stored): Issue => ({
    ...shared(thread),
    labels: [...(thread.issue?.labels ?? []), ...(thread.issue?.requested ? [LABEL] : [])],
    assigned: false,
    state: thread.state === "open" ? "open" : "closed",
    requested: thread.issue?.requested ?? false,
  });
  const toPull = ({ thread, version }: Stored): PullRequest => ({
    ...shared(thread),
    labels: [],
    branch: thread.pull?.branch ?? "",
    head: thread.pull?.head ?? "",
    state: thread.state,
    stamp: version,
    createdAt: thread.createdAt,
    closedAt: thread.closedAt,
  });

  const remarksIn = ({ entries }: Thread): Remark[] =>
    entries.flatMap(({ by, kind, key: _key, seen: _seen, ...said }, index) =>
      kind === "description" || kind === "note" ? [] : [{ id: `${kind}-${index}`, kind, author: author(by), ...said }],
    );

  const isOpen = ({ state }: Issue | PullRequest): boolean => state === "open";
  const issues = async (repo: Repo, key?: string): Promise<Issue[]> =>
    (await syncThreads(at(repo), ({ issue }) => !!issue && (key === undefined || issue.key === key))).map(toIssue);
  const pulls = async (repo: Repo, chosen: (thread: Thread) => boolean = () => true): Promise<PullRequest[]> =>
    (await syncThreads(at(repo), (thread) => !!thread.pull && chosen(thread))).map(toPull);
  const change = async (repo: Repo, number: number): Promise<NonNullable<Thread["pull"]>> => {
    const { pull } = await editThread(at(repo), number);
    if (!pull) throw new Problem("forge-refused", `${number} in ${repo.name} is an issue, not a pull request.`);
    return pull;
  };
  /** Adds them all, unless the first is there already. */
  const post = async (repo: Repo, number: number, said: [Said, ...Said[]]): Promise<void> => {
    await editThread(at(repo), number, ({ entries }) => {
      if (entries.some(({ key, by }) => key === said[0].key && by === said[0].by)) return;
      entries.push(...said.map((entry) => ({ ...entry, at: clock.now() })));
    });
  };

  return {
    ...TRAITS,
    asOwner: {
      merge: async (repo, number, head) => mergeAsOwner(repo, await editThread(at(repo), number), head, bot),
      async comment(repo, number, body) {
        // Into the file, as the owner would write it.
        appendFileSync(join(stateDir, (await editThread(at(repo), number)).file), `\n${body}\n\n`);
        await editThread(at(repo), number);
      },
    },
    identity: async () => ({ owner, bot }),
    async repos() {
      const listed = await listRepos(folders());
      withoutIssues.clear();
      for (const { repo, hasIssues } of listed) if (!hasIssues) withoutIssues.add(repo.id);
      return listed.map(({ repo }) => repo);
    },
    async remote({ url }) {
      await expectFetchable(url);
      return { url, config: {} };
    },

    issues: async (repo) => (await issues(repo)).filter(isOpen),
    // A file has no assignee.
    assignedIssues: async () => [],
    vouchedIssue: async (repo, number) => (await issues(repo)).find((issue) => issue.number === number) ?? null,
    async newComments(repo, last, holding) {
      const cursor = stampOfFiles(at(repo));
      const threads = cursor === last ? [] : await syncThreads(at(repo), () => true);
      const comments = threads.flatMap(({ thread }) =>
        remarksIn(thread)
          .filter(({ author, body, at }) => author.is === "trusted" && clock.now() - at < 7 * DAY && holding.test(body))
          .map((remark) => ({ number: thread.number, remark })),
      );
      return { cursor, comments };
    },
    rawIssues: async () => [],
    report: async () => null,
    async requests(repos) {
      const found: { repo: Repo; issue: Issue }[] = [];
      for (const repo of repos.filter(({ id }) => !withoutIssues.has(id)))
        for (const issue of await issues(repo)) if (isOpen(issue) && issue.requested) found.push({ repo, issue });
      return found;
    },
    ownIssues: (repo) => issues(repo),
    async openIssue(repo, { key, title, body, labels }) {
      withoutIssues.delete(repo.id);
      const [earlier] = await issues(repo, key);
      return earlier ?? toIssue(await openThread(at(repo), { title, body, issue: { key, requested: false, labels } }));
    },

    openPulls: async (repo) => (await pulls(repo)).filter(isOpen),
    ownPulls: (repo) => pulls(repo),
    async pull(repo, number) {
      const [pull] = await pulls(repo, (thread) => thread.number === number);
      if (!pull) return null;
      if (!isOpen(pull)) return { ...pull, conflicts: null };
      const merge = ["merge-tree", "--write-tree", `refs/heads/${repo.defaultBranch}`, pull.head];
      const { exit, stdout } = await tryGit(repo.url, merge);
      return { ...pull, conflicts: stdout ? exit === 1 : null };
    },
    async pullPaths(repo, number) {
      const { base, head } = await change(repo, number);
      return pathsBetween(repo.url, base, head);
    },
    async pullCommits(repo, number) {
      const { base, head, bot: opener } = await change(repo, number);
      const format = ["--no-commit-header", "--format=%H%x00%an <%ae>%x00%cn <%ce>"];
      const log = await git(repo.url, ["rev-list", "--reverse", "--topo-order", ...format, `${base}..${head}`]);
      const bots = [bot, opener].map(({ name, email }) => `${name} <${email}>`);
      return (log ? log.split("\n") : []).map((line) => {
        const [sha = "", ...makers] = line.split("\0");
        return { sha, ours: makers.every((maker) => bots.includes(maker)) };
      });
    },
    async closer(repo, number) {
      const { closedBy } = await editThread(at(repo), number);
      return closedBy && author(closedBy);
    },
    conversation: async (repo, number) => remarksIn(await editThread(at(repo), number)),
    ci: async () => [],
    ciLog: async () => "",
    flakes: async () => [],
    updatePulls: async () => [],
    advisories: async () => null,

    publish: (repo, publication) => publish(at(repo), bot, publication),
    async openPull(repo, { branch, title, body }) {
      const earlier = (await pulls(repo, ({ pull }) => pull?.branch === branch)).find(isOpen);
      if (earlier) return earlier;
      const head = await resolveCommit(repo.url, `refs/heads/${branch}`);
      const base = head && (await mergeBase(repo.url, `refs/heads/${repo.defaultBranch}`, head));
      if (!head || !base || base === head)
        throw new Problem("forge-refused", `${branch} in ${repo.name} has no commits on top of ${repo.defaultBranch}.`);
      await releaseName(at(repo), branch);
      return toPull(await openThread(at(repo), { title, body, pull: { branch, head, base, bot, branchIs: "there" } }));
    },
    async editPull(repo, number, { title, body }) {
      await editThread(at(repo), number, (thread) => {
        if (thread.title === title && thread.body === body) return;
        Object.assign(thread, { title, body });
        thread.entries.push({ by: "heartbeat", kind: "description", body: describe(thread), at: clock.now() });
      });
    },
    async closePull(repo, number) {
      await editThread(at(repo), number, (thread) => {
        if (thread.state === "open") setState(thread, "closed", "reviewer", clock.now());
      });
    },
    async review(repo, number, key, { verdict, body, inline }) {
      const { base, head } = await change(repo, number);
      const paths = await pathsBetween(repo.url, base, head);
      const beside = inline
        .filter(({ path }) => paths.includes(path))
        .map((finding) => ({ by: "reviewer", kind: "inline", ...finding }) as const);
      const text = withoutFindings(body, beside);
      const review: Said = { by: "reviewer", kind: "review", key, body: text, state: REVIEW_STATES[verdict] };
      await post(repo, number, [review, ...beside]);
    },
    comment: (repo, number, key, body) => post(repo, number, [{ by: "heartbeat", kind: "comment", key, body }]),
    async markSeen(repo, number, remark) {
      await editThread(at(repo), number, ({ entries }) => {
        const entry = entries.find(({ kind }, index) => `${kind}-${index}` === remark.id);
        if (entry?.by !== "owner" || entry.seen) return;
        entry.seen = true;
        entries.push({ by: "heartbeat", kind: "note", body: "👀 Your comment has been seen.", at: clock.now() });
      });
    },
    deleteBranch: (repo, branch, expected) => deleteBranch(at(repo), branch, expected),
    checkedOutIn: (repo) => checkedOutIn(repo.url, repo.defaultBranch),
    fastForward: (repo, advance) => fastForward(at(repo), advance),
    postNotes: async (repo, notes) => writeNotes(at(repo), notes),
  };
}
