import { extensionPoint } from "../../base/extensions.ts";
import type { Store } from "../../base/state/store.ts";

/** What a session is about, which decides the lessons in its prompt. */
export interface Subject {
  repos: readonly { id: string; name: string; private: boolean }[];
  text: string;
}

/** Gives a section for the end of a prompt, or "" if nothing is known about the subject. */
export const lessonSources = extensionPoint<(store: Store, subject: Subject) => Promise<string>>();
