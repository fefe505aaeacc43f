// How a tick and `heartbeat runner` talk. The runner prints one line of greeting, and HTTP/2 follows on the same two
// streams. The runner is the client: it asks for an order, and for the commits and the model that the order needs.
import type { Http2Session } from "node:http2";
import { type Duplex, duplexPair, type Readable, type Writable } from "node:stream";
import { z } from "zod";
import { PROBLEMS, type ProblemCode } from "../../../base/problem.ts";
import { SECOND } from "../../../base/time/time.ts";
import type { Limits } from "../../proof/context.ts";
import type { Job } from "../job.ts";

/** Followed by its version. It also tells that the engine's queue is behind it. */
export const GREETING = "heartbeat runner ";

/** What a runner can ask for, each with a POST. */
export type Route = "/order" | "/refs" | "/pack" | "/relay" | "/events" | "/answer";

/** HTTP/2's own 64 KB would let a link with any delay stand idle. */
export const WINDOW_BYTES = 4 * 2 ** 20;

/** What every job carries of the tick's settings. */
export const Carried = z.object({
  /** Keeps the caches of two installations apart. */
  installation: z.string().regex(/^\w+$/),
  keys: z.record(z.string(), z.string()),
  /** The home folder that paths among the keys may start from. */
  home: z.string(),
  /** What the tick's own sandbox hides, in case the two machines share a disk. */
  hidden: z.array(z.string()),
});
export type Carried = z.infer<typeof Carried>;

const Sha = z.string().regex(/^[0-9a-f]{40}$/);

/** A commit that a job names. */
export const Offered = z.object({
  repo: z.string().regex(/^(?!\.\.?$)[^/\0]+$/),
  sha: Sha,
  /** A sibling on GitHub is served with all of its branches and tags. */
  whole: z.boolean(),
  /** It is not in the tick's mirror, but in a repository that borrows from that. */
  unpublished: z.boolean(),
  /** The hash of the refs that go with it. */
  refs: z.string(),
  /** Where its history is cut off, as git's file of that name has it. */
  shallow: z.string(),
});
export type Offered = z.infer<typeof Offered>;

const isObject = (value: unknown): boolean => typeof value === "object" && value !== null;

export const Order = z.object({
  carried: Carried,
  job: z.custom<Job<string>>(isObject),
  limits: z.custom<Limits>(isObject),
  commits: z.array(Offered),
  /** For an agent on an API key: dummies in place of the keys, and the key that takes the relay's address. */
  relay: z.object({ dummies: z.record(z.string(), z.string()), addressKey: z.string() }).optional(),
});
export type Order = z.infer<typeof Order>;

/** `commit` is a place in the order's list, so a runner can ask for no other. */
export const Wanted = z.object({ commit: z.number().int(), has: z.array(Sha).max(1000).default([]) });

export const JobEvent = z.discriminatedUnion("is", [
  z.object({ is: z.literal("progress"), text: z.string() }),
  z.object({ is: z.literal("line"), line: z.string() }),
]);

export const Answer = z.discriminatedUnion("is", [
  z.object({ is: z.literal("result"), result: z.unknown() }),
  z.object({
    is: z.literal("error"),
    message: z.string().max(4000),
    /** It may pass by itself. */
    waits: z.boolean(),
    /** Set for a Problem, and for what may pass. */
    problem: z
      .object({
        code: z.custom<ProblemCode>((code) => typeof code === "string" && Object.hasOwn(PROBLEMS, code)),
        remedy: z.string().max(4000),
      })
      .optional(),
  }),
]);
export type Answer = z.infer<typeof Answer>;

/** Two streams as the one that HTTP/2 runs on. */
export function joined(input: Readable, output: Writable): Duplex {
  const [outer, inner] = duplexPair();
  input.pipe(outer.on("error", () => {})).pipe(output, { end: false });
  return inner;
}

/** Room for the largest change, in base64. */
const MAX_BODY_MB = 80;

export async function readBody(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The stream stays open for the reply.
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_MB * 2 ** 20) throw new Error(`it sent over ${MAX_BODY_MB} MB at once`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

const PING_EVERY = 5 * SECOND;
const MOST_PINGS_UNHEARD = 9;

/**
 * Calls `onSilence` once the other end has sent nothing for 45 seconds, as when it sleeps or its cable is pulled.
 * Pings are counted instead of time, so that this end's own sleep is not held against the other.
 */
export function watchSilence(
  session: Http2Session,
  input: Readable,
  onSilence: () => void,
  everyMs = PING_EVERY,
): void {
  let unheard = 0;
  input.on("data", () => {
    unheard = 0;
  });
  const timer = setInterval(() => {
    if (session.destroyed) clearInterval(timer);
    else if (++unheard > MOST_PINGS_UNHEARD) onSilence();
    else if (unheard === 1) session.ping(() => {});
  }, everyMs).unref();
}
