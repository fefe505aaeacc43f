import { pathsOverlap } from "../../../base/files/paths.ts";
import { count, pathsText } from "../../../base/text/text.ts";
import { hasOpenPull, pathsOf, type Task } from "../../task/task.ts";

export interface PullFiles {
  number: number;
  paths: readonly string[];
  unread: boolean;
}

const MAX_NAMED = 5;

/**
 * A sentence on the open pull requests that change some of a task's files, since merging one may spoil the other.
 * `others` are those that people opened, if they could be read. Only their numbers are shown.
 */
export function sharedFilesText(task: Task, tasks: readonly Task[], others: readonly PullFiles[] | undefined): string {
  const ours = tasks
    .filter(hasOpenPull)
    .filter(({ repoId }) => repoId === task.repoId)
    .map((each) => ({ number: each.pull.number, paths: pathsOf(each) }));
  const read = others?.filter(({ unread }) => !unread) ?? [];
  const pulls = new Map([...ours, ...read].map(({ number, paths }) => [number, paths]));
  const left = others?.filter(({ number }) => !pulls.has(number)).length ?? 0;
  const sharing = [...pulls].flatMap(([number, paths]) => {
    const shared = pathsOf(task).filter((path) => paths.includes(path) && pathsOverlap([path], [path]));
    return number !== task.pull?.number && shared.length > 0
      ? [`${task.repo}#${number} (${pathsText(shared, 3)})`]
      : [];
  });
  const more = sharing.length > MAX_NAMED ? ` and ${sharing.length - MAX_NAMED} more` : "";
  return [
    sharing.length > 0 && `Shares files with ${sharing.slice(0, MAX_NAMED).join(", ")}${more}.`,
    left > 0 && `It was not compared with ${count(left, "open pull request")}, whose files were not read.`,
    !others && "Other people's pull requests could not be read, and may share files with it.",
  ]
    .filter(Boolean)
    .join(" ");
}
