import { z } from "zod";
import type { JournalOf } from "../../../base/state/journal.ts";
import { Barren } from "../../org/org-memory.ts";
import { KeptSession } from "../../sessions/kept-session.ts";
import { Found, Topic } from "../../task/task.ts";

const Swept = z.object({
  /** Each says why it was picked, and has an id if it is a proposed task already. */
  topics: z.array(Topic.extend({ id: z.string().optional(), picked: z.string() })),
  /** What goes into the backlog. One with an id is there already, and was found again. */
  kept: z.array(z.object({ topic: Topic, found: Found, id: z.string().optional() })).default([]),
  /** The ids of the entries whose files have changed, and that were not found again. */
  outdated: z.array(z.string()).default([]),
  /** The backlog filled the slate, so no orchestrator was asked. */
  fromBacklog: z.boolean().default(false),
  /** A line for each repository that could not be looked at. */
  skipped: z.array(z.string()),
  noLarge: z.boolean(),
  /** Each repository that is not worth another sweep until it changes, by its id. */
  barren: z.record(z.string(), Barren),
  /** The ids of those that turned out not to have changed, and so were not looked at. */
  unchanged: z.array(z.string()),
  /** Why an orchestrator's session failed, if one did. */
  failure: z.string().nullable(),
});
export type Swept = z.infer<typeof Swept>;

export const SWEEP_JOURNAL = {
  public: KeptSession,
  private: KeptSession,
  /** The second look at the public or the private repositories. */
  "*-again": KeptSession,
  /** The stamp of the focus that a session was told of, by the id of each repository that had one. */
  "focus *": z.record(z.string(), z.string().optional()),
  leads: z.literal(true),
  slate: Swept,
};
export type SweepJournal = JournalOf<typeof SWEEP_JOURNAL>;
