import { Wait } from "../../base/problem.ts";
import type { Ceilings } from "../../base/settings/settings.ts";
import type { Soul } from "../../base/settings/souls.ts";
import type { Store } from "../../base/state/store.ts";
import { iso, MINUTE, type Random } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import type { Place } from "../jobs/place.ts";
import { atBest, ceilingReached } from "./budget.ts";
import { passGate } from "./gate.ts";
import { ledger, type Session, transcriptTime } from "./ledger.ts";
import { otherAgents } from "./other-agents.ts";

/**
 * The transcripts of the sessions that this process has booked and has yet to settle. Any other charge that is open
 * could not be settled, as on a full disk, and stays so until the lane is next taken.
 */
const running = new Set<string>();

const ADJECTIVES = `amber ashen bold brave brisk calm clear coral crisp dapper deft dusky eager early fair fleet
  frank gentle glad golden hardy hazel humble ivory jolly keen kind level lively lucid mellow merry misty modest
  nimble olive patient plain plucky proud quick quiet rapid rosy rustic sandy sharp silver sleek snug sober spry
  steady stout sunny swift tawny tidy trusty vivid warm wary wise witty`.split(/\s+/);

const NOUNS = `alder aspen badger beaver birch bison brook cedar comet condor crane cricket delta dingo dune egret
  elk ember falcon fern ferret finch fjord gannet gecko glade harbor hare heron ibis jackal kestrel lark lemur
  lichen linnet lynx maple marten meadow moose newt ocelot orca osprey otter pebble petrel pika plover puffin quail
  raven ridge robin sorrel stoat tapir tern thrush vole walrus willow wren`.split(/\s+/);

/** An adjective and a noun that no session or agent on record has. The caller holds the edit lock. */
export function newName(store: Store, random: Random): string {
  const others = otherAgents.all().flatMap(({ names }) => names(store));
  const taken = new Set([...ledger.read(store).sessions.map(({ name }) => name), ...others]);
  const total = ADJECTIVES.length * NOUNS.length;
  const start = Math.floor(random() * total);
  for (let tried = 0; ; tried++) {
    const at = (start + tried) % total;
    const lap = tried < total ? "" : `-${Math.floor(tried / total) + 1}`;
    const name = `${ADJECTIVES[at % ADJECTIVES.length]}-${NOUNS[Math.floor(at / ADJECTIVES.length)]}${lap}`;
    if (!taken.has(name)) return name;
  }
}

/**
 * Counts and charges a session before it starts, so that no crash and no race can pass a ceiling.
 * The gate is passed before each try, since it may shut during a wait for room.
 */
export async function bookSession(
  harness: Harness,
  soul: Soul,
  who: Pick<Session, "role" | "task">,
  ceilings: Ceilings,
  subscription: boolean,
  place?: Place,
): Promise<Session> {
  for (;;) {
    harness.stopping.throwIfAborted();
    await passGate(harness, soul, place);
    const booked = await ledger.edit(harness, ({ sessions }): Session | Session[] => {
      const now = harness.clock.now();
      if (ceilingReached(sessions, ceilings, now)) {
        const reached = ceilingReached(atBest(sessions), ceilings, now);
        if (reached) throw new Wait(reached.reason, reached.until);
        return sessions;
      }
      const name = newName(harness, harness.random);
      const transcript = `${transcriptTime(now)}-${name}.jsonl`;
      const charge = subscription ? { usd: 0, listUsd: ceilings.sessionUsd ?? 0 } : { usd: ceilings.sessionUsd ?? 0 };
      const session = { soul: soul.name, ...who, name, transcript, startedAt: iso(now), endedAt: null, ...charge };
      sessions.push(session);
      running.add(transcript);
      return session;
    });
    if (!Array.isArray(booked)) return booked;
    // Only the charges of sessions running beside this one are in the way, and those may shrink.
    while (Bun.deepEquals(ledger.read(harness).sessions, booked)) {
      if (!booked.some(({ transcript }) => running.has(transcript)))
        throw new Wait("the charges of other sessions leave no room under DAILY_USD", harness.clock.now() + 5 * MINUTE);
      await Bun.sleep(250);
      harness.stopping.throwIfAborted();
    }
  }
}

/** What a session is charged in the end. A cost that is unknown leaves the first charge standing. */
export const chargeFor = ({ usd, listUsd }: Session, cost: number | null): Pick<Session, "usd" | "listUsd"> =>
  listUsd === undefined ? { usd: cost ?? usd } : { usd: 0, listUsd: cost ?? listUsd };

export async function settleSession(harness: Harness, booked: Session, usd: number | null): Promise<void> {
  try {
    await ledger.edit(harness, ({ sessions }) => {
      const session = sessions.find(({ transcript }) => transcript === booked.transcript);
      if (session)
        Object.assign(session, { endedAt: session.endedAt ?? iso(harness.clock.now()), ...chargeFor(session, usd) });
    });
  } finally {
    running.delete(booked.transcript);
  }
}
