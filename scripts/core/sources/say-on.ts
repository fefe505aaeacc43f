import { messageOf, Problem } from "../../base/problem.ts";
import { logEvent } from "../../base/state/events.ts";
import { postReply } from "../cycle/reply.ts";
import type { Repo } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";

/** A comment on someone's issue or pull request. One that is locked takes none, which must hold nothing up. */
export async function sayOn(harness: Harness, repo: Repo, number: number, key: string, text: string): Promise<void> {
  await postReply(harness, repo, number, key, text).catch((error) => {
    if (!(error instanceof Problem && ["forge-refused", "forge-permission"].includes(error.code))) throw error;
    logEvent(harness, {
      type: "note",
      repo: repo.name,
      text: `${repo.name}#${number} took no comment: ${messageOf(error)}`,
    });
  });
}
