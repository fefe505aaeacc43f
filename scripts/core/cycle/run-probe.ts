import type { Revision } from "../../base/git/revision.ts";
import { MASK } from "../../base/text/secrets.ts";
import { plain } from "../../base/text/text.ts";
import type { Harness } from "../harness/harness.ts";
import { runJob } from "../jobs/run-job.ts";
import { leakIn } from "../org/privacy.ts";
import { shortened } from "../proof/cases.ts";
import type { Base } from "../proof/context.ts";
import type { Difference, Probed } from "../task/proof.ts";
import type { Task } from "../task/task.ts";

/** It has to fit in a pull request. */
const MAX_PROBE_CHARS = 16_000;
const MAX_SHOWN_CHARS = 160;

/**
 * Runs a model's probe on the base and on `revision`. What it gives back has passed the guards, and may be posted.
 * `script` is the probe itself, or null if that may not be posted, in which case it was not run.
 * A difference that the `known` probe shows too does not count as changed.
 */
export async function runProbe(
  harness: Harness,
  task: Task,
  base: Base,
  revision: Revision,
  given: string,
  known?: string,
): Promise<{ script: string | null; probed: Probed }> {
  const leak = (text: string): Promise<string | null> =>
    leakIn(harness, task, base.project.revision, harness.secrets.foundIn(text) ? MASK : `${text}\n${plain(text)}`);
  const script = given.trim();
  const unfit =
    script.length > MAX_PROBE_CHARS
      ? `it is over ${MAX_PROBE_CHARS.toLocaleString("en")} characters`
      : await leak(script);
  if (unfit) return { script: null, probed: { is: "no-evidence", reason: `it was not run, since ${unfit}` } };

  const probed = await runJob(harness, { is: "probe", base, revision, script, known });
  if (probed.is === "no-evidence") {
    const hidden = (await leak(probed.reason)) && "what it printed may not be shown";
    return { script, probed: { ...probed, reason: hidden || probed.reason } };
  }
  // A case that may not be shown still counts.
  const rows: Difference[] = [];
  for (const row of probed.comparison.rows)
    if (!(await leak([row.input, row.before, row.after].join("\n")))) rows.push(shortened(row, MAX_SHOWN_CHARS));
  return { script, probed: { ...probed, comparison: { ...probed.comparison, rows } } };
}
