import { z } from "zod";
import { stateFile } from "../../../base/state/state-file.ts";
import { postReply } from "../../cycle/reply.ts";
import type { Remark, Repo } from "../../forges/forge.ts";
import { marker, readMarker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";

/** A `/heartbeat ask` that has no answer yet. */
const Question = z.object({
  id: z.string(),
  repoId: z.string(),
  /** The issue or the pull request that it was asked on. */
  number: z.number(),
  text: z.string(),
  at: z.number(),
});
export type Question = z.infer<typeof Question>;

/** If it is lost, the last week's comments are read again, and the forge shows which have had their reply. */
export const inbox = stateFile(
  "inbox.json",
  z.object({
    /** By a repository's id, how far its comments have been read. */
    cursors: z.record(z.string(), z.string()).default({}),
    questions: z.array(Question).default([]),
  }),
);

/** The one reply to a command. */
export const replyTo = (harness: Harness, repo: Repo, number: number, id: string, text: string): Promise<void> =>
  postReply(harness, repo, number, `reply-${id}`, text, marker("reply", id));

export const hasReply = (remarks: readonly Remark[], id: string): boolean =>
  remarks.some(({ author, body }) => author.is === "heartbeat" && readMarker("reply", body) === id);
