import { pathsOverlap } from "../../base/files/paths.ts";
import { DAY } from "../../base/time/time.ts";
import type { Issue, PullRequest, Repo } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";
import { likeness } from "../task/same-topic.ts";
import { isChore, isRequest, type Topic } from "../task/task.ts";

/** What people are doing in a repository. */
export interface Activity {
  issues: Issue[];
  /** Outsiders' too, so no title may reach a prompt. */
  assigned: Pick<Issue, "number" | "title">[];
  /** One whose files are `unread` holds none. */
  pulls: (PullRequest & { paths: string[]; unread: boolean })[];
}

/** An abandoned pull request must not hold its files for ever. */
const HOLDS_PATHS = 90 * DAY;
const MAX_PULLS = 50;

/** The open pull requests that are not heartbeat's, with the files that they hold. */
export async function othersPulls({ forge, clock }: Harness, repo: Repo): Promise<Activity["pulls"]> {
  const others = (await forge.openPulls(repo))
    .filter(({ author }) => author.is !== "heartbeat")
    .sort((a, b) => b.createdAt - a.createdAt);
  const pulls: Activity["pulls"] = [];
  for (const [at, pull] of others.entries()) {
    const holds = at < MAX_PULLS && clock.now() - pull.createdAt < HOLDS_PATHS;
    // One whose diff is lost is still compared by its title and its issues. Nobody's pull request may stop all work.
    const paths = holds ? await forge.pullPaths(repo, pull.number) : null;
    pulls.push({ ...pull, paths: paths ?? [], unread: paths === null });
  }
  return pulls;
}

export async function activityIn(harness: Harness, repo: Repo): Promise<Activity> {
  const pulls = await othersPulls(harness, repo);
  return { issues: await harness.forge.issues(repo), assigned: await harness.forge.assignedIssues(repo), pulls };
}

/** Whose work already covers a topic, if anyone's does. The owner's own request yields only to work on its very issue. */
export function coveredBy(topic: Topic, { assigned, pulls }: Activity): string | null {
  // Its cause on the forge says whether it is still needed.
  if (isChore(topic)) return null;
  const alike = (title: string): boolean => !isRequest(topic) && likeness(topic.title, title) >= 0.5;
  const issue = assigned.find(({ number, title }) => number === topic.issue || alike(title));
  if (issue) return `issue #${issue.number} is assigned to someone`;

  const cites = new RegExp(`(?<![\\w/-])#${topic.issue}\\b`);
  const pull = pulls.find(({ title, body, closes, paths }) => {
    if (topic.issue !== null && (closes?.includes(topic.issue) || cites.test(`${title}\n${body}`))) return true;
    // A bot's update holds the lockfile against ours, though lockfiles otherwise do not count.
    const sameFiles = topic.kind === "deps" && topic.paths.some((path) => paths.includes(path));
    return alike(title) || (!isRequest(topic) && (sameFiles || pathsOverlap(topic.paths, paths)));
  });
  return pull ? `someone's open pull request #${pull.number} covers it` : null;
}
