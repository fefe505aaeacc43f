import { join } from "node:path";
import type { Revision } from "../../../base/git/revision.ts";
import { takeChange } from "../../../base/git/take-change.ts";
import { MINUTE } from "../../../base/time/time.ts";
import type { Harness } from "../../harness/harness.ts";
import type { CopySpec, Job } from "../job.ts";
import { savedChange } from "../saved-change.ts";
import { leaseRunner, poolOf } from "./remote-runner.ts";

type Run = (job: Job<Revision, "lay-out" | "command">) => Promise<unknown>;

/** Lays a copy out on a machine that has not seen it, with the change that its last session made, not yet committed. */
export async function restore({ settings }: Harness, copy: CopySpec, run: Run): Promise<void> {
  const saved = savedChange(settings.CACHE_DIR, copy.name);
  const scratch = join(settings.CACHE_DIR, `${copy.name}.git`);
  const taken = saved && "base" in copy ? await takeChange(saved, copy.base.project.revision, scratch) : null;
  if (!taken?.taken) return void (await run({ is: "lay-out", copy, resumes: true }));
  const changed = { ...copy, revision: taken.revision };
  await run({ is: "lay-out", copy: changed, resumes: true });
  await run({ is: "command", copy: changed, command: "git reset -q --soft HEAD^", timeoutMs: MINUTE });
}

/** A runner that holds a working copy, until this is disposed of. */
export interface KeptRunner extends AsyncDisposable {
  /** Ends it with no further order, since that would tell it to delete its record of the last result. */
  hangUp(): Promise<void>;
}

export async function keepCopy(harness: Harness, command: string, copy: CopySpec, run: Run): Promise<KeptRunner> {
  await using kept = new AsyncDisposableStack();
  const lease = kept.use(await leaseRunner(harness, command, { is: "lay-out", copy }));
  lease.setCopy(copy.name);
  kept.defer(() => poolOf(harness, command).letGo(copy.name));
  if (!lease.hasCopy) await restore(harness, copy, run);
  return Object.assign(kept.move(), { hangUp: lease.link.close });
}
