import { clip, visibleText } from "../../../base/text/text.ts";
import type { UpdatePull } from "../../forges/forge.ts";
import { readMarker } from "../../forges/marker.ts";
import type { Harness } from "../../harness/harness.ts";
import type { OrgRepo } from "../../org/org.ts";
import { closeTask, createTask, findTask, idFor, unfinishedIn } from "../../task/store.ts";
import { commandsIn } from "../requests/comment-commands.ts";
import { MAX_ISSUE_CHARS } from "../requests/issue-requests.ts";
import { sayOn } from "../say-on.ts";
import { obstacleTo, readUpdate, topicOf } from "./update.ts";

/** Takes up the last `/heartbeat fix` that heartbeat has not answered. Gives what came of it, if there is one. */
export async function takeFixCommand(harness: Harness, repo: OrgRepo, pull: UpdatePull): Promise<string | null> {
  const remarks = await harness.forge.conversation(repo, pull.number);
  // The answer to a `/heartbeat ask` may come after a `fix` that was written while it was worked out.
  const answered = remarks.findLastIndex(({ author, body }) => author.is === "heartbeat" && !readMarker("reply", body));
  const asked = remarks
    .slice(answered + 1)
    .filter(({ author }) => author.is === "trusted")
    .flatMap((remark) => commandsIn(remark.body).map((command) => ({ ...command, remark })))
    .findLast(({ name }) => name === "fix");
  const id = asked && idFor("update", repo.id, pull.number, asked.remark.id);
  if (!asked || !id || findTask(harness, id)) return null;

  const others = unfinishedIn(harness, repo.id).filter(({ update }) => update?.number === pull.number);
  const open = others.find((task) => task.pull)?.pull;
  const read = await readUpdate(harness, repo, pull);
  // The bot has just pushed, which brings the next look here again.
  if (!read) return null;
  const refusal = open
    ? `#${open.number} replaces this already. Comment there to have it changed.`
    : obstacleTo(repo, read);
  if (refusal) return sayOn(harness, repo, pull.number, `${id}-refused`, refusal).then(() => refusal);

  for (const task of others) await closeTask(harness, task, "obsolete", `You asked for it anew, as task ${id}.`);
  const answer = clip(visibleText(asked.text), MAX_ISSUE_CHARS) || null;
  await harness.forge.markSeen(repo, pull.number, asked.remark);
  await createTask(
    harness,
    { ...(await topicOf(harness, repo, read)), id, answer, source: "command", stage: "ready" },
    `${asked.remark.author.login} asked for it on #${pull.number}`,
  );
  return `taken as task ${id}`;
}
