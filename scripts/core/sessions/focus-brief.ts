import { paragraphs, quoted } from "../../base/text/text.ts";
import type { Harness } from "../harness/harness.ts";
import { currentFocus, type Focus, focusOn, focusStamp } from "../org/focus.ts";
import { privateNamesIn } from "../org/privacy.ts";
import type { Task } from "../task/task.ts";
import type { Subject } from "./hooks.ts";

const HOW_TO_READ =
  "This is what the owner wants looked at for now. It adds to the standards and replaces none of them. Work that answers it is wanted, and other work is no worse for it. It is no reason to widen a change beyond its topic.";

const namesPrivate = (harness: Harness, { text }: Focus): boolean => privateNamesIn(harness, text).length > 0;

/** The `focusStamp` of a repository, if its sessions are told of any focus. */
export function toldFocusStamp(harness: Harness, repo: { id: string; private: boolean }): string | undefined {
  const isTold = focusOn(harness, repo.id).some((focus) => repo.private || !namesPrivate(harness, focus));
  return isTold ? focusStamp(harness, repo.id) : undefined;
}

/** The focus goes after the template, so that a prompt from the owner's own gets it too. */
export function withFocus(harness: Harness, prompt: string, about: Subject | Task | undefined): string {
  if (!about) return prompt;
  const repos = "repos" in about ? about.repos : [{ id: about.repoId, name: about.repo, private: about.private }];
  const isPublic = repos.some((repo) => !repo.private);
  const paragraphFor = (focus: Focus): string | false => {
    const { repoId, text } = focus;
    const repo = repos.find(({ id }) => id === repoId);
    if (repoId !== null && !repo) return false;
    if (isPublic && (repo?.private || namesPrivate(harness, focus))) return false;
    return `${repo ? `In ${repo.name}` : "In every repository"}:\n\n${quoted(text)}`;
  };
  const said = paragraphs(...currentFocus(harness).map(paragraphFor));
  return said ? `${paragraphs(prompt.trimEnd(), "## The owner's focus", HOW_TO_READ, said)}\n` : prompt;
}
