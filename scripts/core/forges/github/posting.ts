import type { Clock } from "../../../base/time/time.ts";
import { marker, readMarker } from "../marker.ts";
import { RETRY_WAITS } from "./connection.ts";
import { Failure } from "./failure.ts";

const MAX_BODY = 65_536;
const MAX_TITLE = 256;
const KEPT_END = 2000;
/** Those that end a part of the text stay where they are. */
const MARKERS = /<!-- heartbeat:(?!comparison |description )[a-z-]+ [^<>\n]* -->/g;

export const fitTitle = (title: string): string =>
  title.length <= MAX_TITLE ? title : `${title.slice(0, MAX_TITLE - 1)}…`.toWellFormed();

/** Cuts the middle out of a body that is too long, which keeps its footer and its markers. */
export function fitBody(body: string): string {
  if (body.length <= MAX_BODY) return body;
  const text = body.replace(MARKERS, "").trimEnd();
  const cut = "\n\n_Cut here, to fit GitHub's limit._\n\n";
  const end = [`${cut}${text.slice(-KEPT_END)}`, ...(body.match(MARKERS) ?? [])].join("\n\n");
  return `${text.slice(0, Math.max(0, MAX_BODY - end.length))}${end}`.toWellFormed();
}

export const withKey = (body: string, key: string): string => fitBody(`${body}\n\n${marker("post", key)}`);

export const hasKey = (body: string | null | undefined, key: string): boolean => readMarker("post", body ?? "") === key;

export const withoutKey = (body: string | null | undefined): string =>
  (body ?? "").replace(/\n\n<!-- heartbeat:post [^<>\n]* -->$/, "");

/** Looks before each attempt, since a server error can follow a post that was made. */
export async function postOnce<T>(
  clock: Clock,
  find: () => Promise<T | undefined>,
  post: () => Promise<T>,
): Promise<T> {
  let found = await find();
  for (let attempt = 0; found === undefined; attempt++) {
    try {
      return await post();
    } catch (error) {
      // A 422 is also how GitHub says that the pull request exists.
      if (!(error instanceof Failure) || (error.answer < 500 && error.answer !== 422)) throw error;
      const wait = error.answer >= 500 ? RETRY_WAITS[attempt] : undefined;
      if (wait) await clock.sleep(wait);
      found = await find();
      if (found === undefined && !wait) throw error;
    }
  }
  return found;
}

/** `Array.find`, with a test that has to wait. */
export async function findAsync<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T | undefined> {
  for (const item of items) if (await test(item)) return item;
  return undefined;
}
