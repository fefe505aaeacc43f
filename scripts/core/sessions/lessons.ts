import type { Store } from "../../base/state/store.ts";
import { clip, paragraphs } from "../../base/text/text.ts";
import { pathsOf, type Task, titleOf } from "../task/task.ts";
import { lessonSources, type Subject } from "./hooks.ts";

const subjectOf = (task: Task): Subject => ({
  repos: [{ id: task.repoId, name: task.repo, private: task.private }],
  text: [task.kind, titleOf(task), ...pathsOf(task).slice(0, 20), clip(task.why, 1000)].join(" "),
});

/** Lessons go at the end, so that a prompt from the owner's own template gets them too. */
export async function withLessons(store: Store, prompt: string, about: Subject | Task | undefined): Promise<string> {
  if (!about) return prompt;
  const subject = "repos" in about ? about : subjectOf(about);
  const lessons = paragraphs(...(await Promise.all(lessonSources.all().map((source) => source(store, subject)))));
  return lessons ? `${paragraphs(prompt.trimEnd(), lessons)}\n` : prompt;
}
