import type { Settings } from "../../base/settings/settings.ts";
import type { Store } from "../../base/state/store.ts";
import type { InTurn, Once } from "../../base/state/turns.ts";
import type { Random } from "../../base/time/time.ts";
import type { Agent } from "../agents/agent.ts";
import type { Forge } from "../forges/forge.ts";
import type { Runner } from "../jobs/job.ts";
import type { Pool } from "../jobs/runner/pool.ts";
import type { Sandbox } from "../jobs/sandbox/sandbox.ts";

/** All that a tick touches. Nothing in it changes, and there is nothing global beside it. */
export interface Harness extends Store {
  readonly settings: Settings;
  readonly random: Random;
  /** Its writes obey the pause, and carry no credential. */
  readonly forge: Forge;
  readonly sandbox: Sandbox;
  readonly agent: (name: string) => Agent;
  /** Where jobs run, if not in this process. */
  readonly runner?: Runner;
  /** The runners that this run has started, by their command. */
  readonly runners: Map<string, Pool>;
  readonly inTurn: InTurn;
  readonly once: Once;
  /** A few words for someone who is watching, or the name of the `act` that begins. */
  readonly progress: (text: string, kind?: "act") => void;
  /** The owner asked for an act or a cycle, so it need not wait for a better moment. Gates and ceilings still hold. */
  readonly asked: "act" | "cycle" | null;
  /** Aborted, with a Wait, once this process has been told to stop. */
  readonly stopping: AbortSignal;
  /** What the owner narrowed a review or a release to. */
  readonly only?: { repoId: string; task?: string };
  /** It works on heartbeat's own sample, whose workflows may run without a sandbox. */
  readonly onSample?: boolean;
  /** When this run began. */
  readonly openedAt: number;
}

/** As much of a harness as a command has that opens no forge. */
export type Configured = Store & Pick<Harness, "settings" | "asked">;
