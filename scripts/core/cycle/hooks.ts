import type { z } from "zod";
import { extensionPoint } from "../../base/extensions.ts";
import type { Settings } from "../../base/settings/settings.ts";
import type { Soul } from "../../base/settings/souls.ts";
import type { Store } from "../../base/state/store.ts";
import type { Repo } from "../forges/forge.ts";
import type { Harness } from "../harness/harness.ts";
import type { Task } from "../task/task.ts";
import type { WorkJournal } from "./journals.ts";

export interface WorkerRun {
  harness: Harness;
  task: Task;
  soul: Soul;
  journal: WorkJournal;
  /** The session's entry in the journal. */
  key: "worker" | "repair";
}

/** What a feature does round each session in which a worker changes code. */
export interface WorkerHook {
  /** Optional fields that it adds to a worker's result. */
  resultFields: z.ZodRawShape;
  /** A section for the end of the prompt, or "". */
  before(run: WorkerRun): Promise<string>;
  /** `result` is null if the session failed. After a kill this is called again, with the same result. */
  after(run: WorkerRun, result: object | null): Promise<void>;
}

export const workerHooks = extensionPoint<WorkerHook>();

/** Called after each step of a task, such as a build that has pushed. */
export const afterTaskStep = extensionPoint<(harness: Harness) => Promise<void>>();

/** Called once the tasks agree with the forge. Gives lines for the report. */
export const afterReconcile = extensionPoint<(harness: Harness, org: readonly Repo[]) => Promise<string[]>>();

/** Says how many pull requests the owner can keep up with, beside these tasks in flight. It can only lower the cap. */
export const reviewBudgets = extensionPoint<(store: Store, settings: Settings, inFlight: readonly Task[]) => number>();
