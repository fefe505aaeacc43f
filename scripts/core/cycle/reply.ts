import { paragraphs } from "../../base/text/text.ts";
import type { Repo } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";
import { bylineOf } from "../views/text/byline.ts";
import { replyBody } from "../views/text/pull-text.ts";

/**
 * A signed comment on an issue or a pull request, which `key` keeps from being posted twice. `marked` is a marker, by
 * which its meaning can be read back once the state is lost.
 */
export async function postReply(
  harness: Harness,
  repo: Repo,
  number: number,
  key: string,
  text: string,
  marked?: string,
): Promise<void> {
  await harness.forge.comment(repo, number, key, paragraphs(replyBody(text, await bylineOf(harness)), marked));
}
