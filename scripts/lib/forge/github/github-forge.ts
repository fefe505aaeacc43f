import { Problem } from "../../rules/problem.ts";
import type { AppName } from "../../settings/app-keys.ts";
import type { Forge, Repo } from "../forge.ts";
import { branchMethods } from "./branches.ts";
import { ciMethods } from "./ci.ts";
import { type Access, connect } from "./connection.ts";
import { controlIssues } from "./control.ts";
import { conversationMethods } from "./conversation.ts";
import { type GithubOptions, type Hub, openHub, PAGE } from "./hub.ts";
import { issueMethods } from "./issues.ts";
import { pullMethods } from "./pulls.ts";
import { releaseMethods } from "./releases.ts";
import { upkeepMethods } from "./upkeep.ts";

export type { GithubOptions };

/** A new token with all that the App may do. It lasts an hour. */
export const installationToken = (access: Access, app: AppName): Promise<string> => connect(access, app).token();

/** An org or a user on GitHub, through two Apps. Nothing is requested until a method is called. */
export function githubForge(options: GithubOptions): Forge {
  const hub = openHub(options);
  return {
    kind: "github",
    hasCi: true,
    control: controlIssues(hub),
    async identity() {
      const { id, login } = (await hub.accounts()).heartbeat;
      const host = /\/api\/v3\/*$/.test(options.apiUrl) ? new URL(options.apiUrl).hostname : "github.com";
      return { owner: hub.org, bot: { name: login, email: `${id}+${login}@users.noreply.${host}` } };
    },
    repos: () => listRepos(hub),
    checkedOutIn: async () => null,
    ...issueMethods(hub),
    ...pullMethods(hub),
    ...conversationMethods(hub),
    ...ciMethods(hub),
    ...upkeepMethods(hub),
    ...branchMethods(hub),
    ...releaseMethods(hub),
  };
}

async function listRepos(hub: Hub): Promise<Repo[]> {
  const totals = new Set<number>();
  const all = await hub.heartbeat.api.paginate("GET /installation/repositories", PAGE, ({ data }) => {
    totals.add(data.total_count);
    return data;
  });
  // One that slipped between two pages would be taken for deleted.
  if (totals.size > 1) throw new Problem("forge-outage", "The repositories changed while they were being listed.");
  const stranger = all.find(({ owner }) => owner.login.toLowerCase() !== hub.org.toLowerCase());
  if (stranger)
    throw new Problem(
      "forge-login",
      `heartbeat-installation-id is for ${stranger.owner.login}, but GITHUB_ORG is ${hub.org}.`,
    );
  await hub.outwait(all.map((raw) => raw.pushed_at));
  return all
    .filter(({ archived, disabled, fork }) => !archived && !disabled && !fork)
    .map((raw) => ({
      id: String(raw.id),
      name: raw.name,
      description: raw.description ?? "",
      private: raw.private,
      defaultBranch: raw.default_branch,
      // `ownPulls` reads the time. The count takes in pull requests, so one that is reopened moves the stamp too.
      stamp: `${raw.pushed_at} ${raw.default_branch} ${raw.open_issues_count}`,
      url: raw.html_url,
      ...("has_pull_requests" in raw && raw.has_pull_requests === false && { pullsOff: true }),
    }));
}
