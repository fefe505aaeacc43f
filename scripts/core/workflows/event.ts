import picomatch from "picomatch";
import { type Binding, later } from "./expressions.ts";
import { type Fields, fields, items } from "./fields.ts";

/** The repository that a workflow is read for. */
export interface Repository {
  owner: string;
  name: string;
  defaultBranch: string;
}

export type EventName = "pull_request" | "push";

/** The event's text is fixed, since workflows paste titles and branch names into their scripts. */
const BRANCH = "heartbeat/change";
const TITLE = "chore: a change by heartbeat";
const ACTOR = "heartbeat[bot]";

/** The contexts that are the same in every job. */
export function eventContexts({ owner, name, defaultBranch }: Repository, event: EventName): Record<string, Binding> {
  const repo = {
    full_name: `${owner}/${name}`,
    name,
    owner: { login: owner },
    default_branch: defaultBranch,
    fork: false,
  };
  const [head, base] = [later("env.GITHUB_SHA"), later("env.HEARTBEAT_BASE_SHA")];
  const pull = {
    number: 1,
    title: TITLE,
    body: "",
    draft: false,
    merged: false,
    state: "open",
    commits: 1,
    changed_files: 1,
    additions: 1,
    labels: [],
    user: { login: ACTOR, type: "Bot" },
    head: { ref: BRANCH, sha: head, repo },
    base: { ref: defaultBranch, sha: base, repo },
  };
  const onPull = event === "pull_request";
  return {
    github: {
      event_name: event,
      event: {
        repository: repo,
        sender: pull.user,
        ...(onPull
          ? { action: "opened", number: 1, pull_request: pull }
          : { before: base, head_commit: { message: TITLE } }),
      },
      ref: onPull ? "refs/pull/1/merge" : `refs/heads/${BRANCH}`,
      ref_name: onPull ? "1/merge" : BRANCH,
      ref_type: "branch",
      head_ref: onPull ? BRANCH : "",
      base_ref: onPull ? defaultBranch : "",
      sha: head,
      repository: repo.full_name,
      repository_owner: owner,
      actor: ACTOR,
      triggering_actor: ACTOR,
      run_id: "1",
      run_number: "1",
      run_attempt: "1",
      server_url: "https://github.com",
      api_url: "https://api.github.com",
      workspace: later("env.GITHUB_WORKSPACE"),
      token: later("secrets.GITHUB_TOKEN"),
    },
    runner: {
      os: "Linux",
      arch: process.arch === "arm64" ? "ARM64" : "X64",
      environment: "github-hosted",
      temp: later("env.RUNNER_TEMP"),
      tool_cache: later("env.RUNNER_TOOL_CACHE"),
    },
    secrets: (secret) => later(`secrets.${secret.replace(/[^\w-]/g, "_")}`),
    vars: (variable) => later(`secrets.variable-${variable.replace(/[^\w-]/g, "_")}`),
  };
}

/** GitHub's filters: the last pattern that matches decides, and one that starts with `!` says no. */
function passes(name: string, patterns: readonly string[]): boolean {
  // Unlike a glob's, GitHub's `**` crosses folders wherever it stands.
  const matches = (pattern: string): boolean =>
    picomatch.isMatch(
      name,
      pattern
        .replace(/^!/, "")
        .replace(/\*\*(?=[^/])/g, "**/*")
        .replace(/(?<=[^/])\*\*$/, "*{,/**}"),
      {
        dot: true,
      },
    );
  return /^[^!]/.test(patterns.filter(Boolean).findLast(matches) ?? "");
}

/** A trigger's `KEY` and `KEY-ignore`, as one list of patterns. */
const filterOf = (trigger: Fields, key: string): string[] =>
  key in trigger
    ? items(trigger[key]).map(String)
    : ["**", ...items(trigger[`${key}-ignore`]).map((pattern) => `!${pattern}`)];

export const startsOn = (paths: readonly string[], filter: readonly string[]): boolean =>
  paths.some((path) => passes(path, filter));

interface Trigger {
  event: EventName;
  /** The changed files that start it, for `startsOn`. */
  paths: string[];
  /** It runs only once a change is on the default branch. */
  afterMerge: boolean;
}

/** How a pull request starts a workflow, by opening or by the push of its branch. */
export function triggersOf({ on, jobs }: Fields, defaultBranch: string): Trigger[] {
  const events = on && fields(on) === on ? fields(on) : Object.fromEntries(items(on).map((name) => [name, null]));
  // Such a workflow checks a change only if it goes out of its way to check the change out.
  if (
    "pull_request_target" in events &&
    /"ref":"[^"]*(pull_request\.head|refs\/pull|head_ref)/.test(JSON.stringify(jobs))
  )
    events.pull_request ??= events.pull_request_target ?? null;
  const [pull, push] = [fields(events.pull_request), fields(events.push)];
  const types = items(pull.types ?? "opened");
  const names = (kind: string): boolean => kind in push || `${kind}-ignore` in push;
  const isPushed = (branch: string): boolean =>
    "push" in events && (names("branches") || !names("tags")) && passes(branch, filterOf(push, "branches"));
  const triggers: Trigger[] = [];
  const isOpened = "pull_request" in events && (types.includes("opened") || types.includes("synchronize"));
  if (isOpened && passes(defaultBranch, filterOf(pull, "branches")))
    triggers.push({ event: "pull_request", paths: filterOf(pull, "paths"), afterMerge: false });
  if (isPushed(BRANCH) || (triggers.length === 0 && isPushed(defaultBranch)))
    triggers.push({ event: "push", paths: filterOf(push, "paths"), afterMerge: !isPushed(BRANCH) });
  return triggers;
}
