import { z } from "zod";
import type { Harness } from "../../core/harness/harness.ts";
import { runJobAt } from "../../core/jobs/run-job.ts";
import { remedyFromRunner } from "../../core/jobs/runner/remedy.ts";
import type { Project } from "../../core/proof/context.ts";
import { Finding, type Found } from "./finding.ts";

const Findings = z.array(Finding.omit({ check: true }));

/** What one of `doctor`'s jobs finds on a runner. Nothing there is missing from this machine's PATH. */
export async function foundOnRunner(
  harness: Harness,
  command: string,
  job: { name: "doctor-machine" | "doctor-agent" | "doctor-recipe"; orders: string | null; project?: Project },
): Promise<Found[]> {
  const found = Findings.parse(await runJobAt(harness, command, { is: "feature", ...job }));
  return found.map(({ remedy, missing: _, ...rest }) => ({ ...rest, remedy: remedy && remedyFromRunner(remedy) }));
}
