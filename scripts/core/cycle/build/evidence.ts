// What a change's own claims add to its proof: its kind, its probe and its fault.
import { isProse } from "../../../base/files/paths.ts";
import type { FileDiff } from "../../../base/git/diff.ts";
import type { Revision } from "../../../base/git/revision.ts";
import { belongsToTests } from "../../ecosystems/index.ts";
import type { Harness } from "../../harness/harness.ts";
import { runJob } from "../../jobs/run-job.ts";
import { leakIn } from "../../org/privacy.ts";
import type { Base } from "../../proof/context.ts";
import { untried } from "../../proof/fault.ts";
import type { Probed, Proof } from "../../task/proof.ts";
import type { Change } from "../../task/pull.ts";
import { type Kind, mayEditTests, type Task } from "../../task/task.ts";
import { casesChanged, exampleText } from "../../views/text/comparison-text.ts";
import { runProbe } from "../run-probe.ts";

/** It has to fit in a pull request. */
const MAX_FAULT_CHARS = 8000;

const COMMENT_OR_BLANK = /^\s*(\/\/(?!go:)|#( |$)|\/\*\*?$|\*\/$|$)/;

/** Whether it edits nothing but documents, comments and tests, and so holds no fix that a test could prove. */
export const holdsNoFix = (files: readonly FileDiff[]): boolean =>
  files.every(({ path, added, removed }) => {
    const lines = [...added, ...removed];
    const onlyComments = lines.length > 0 && lines.every((line) => COMMENT_OR_BLANK.test(line));
    return isProse(path) || belongsToTests(path) || onlyComments;
  });

/** A proof with what its probe showed. For a refactor, any difference fails it, and so does breaking the probe. */
function withProbed(proof: Proof, probed: Probed, isRefactor: boolean): Proof {
  const refusal = (seen: string): Partial<Proof> =>
    isRefactor ? { outcome: "failed", cause: `a refactor may change no behaviour, and ${seen}`, gaps: [] } : {};
  if (probed.is === "no-evidence") {
    const { reason, onlyOnHead } = probed;
    return { ...proof, noComparison: reason, ...(onlyOnHead && refusal(`its probe runs on the base, but ${reason}`)) };
  }
  const { comparison } = probed;
  const [row] = comparison.rows;
  const seen = `${casesChanged(comparison)}${row ? `: ${exampleText(row)}` : ""}`;
  return { ...proof, comparison, ...(comparison.changed > 0 && refusal(seen)) };
}

/** The proof, and the probe and the fault as far as they may be kept and shown. */
type Evidence = Pick<Change, "proof" | "probe" | "fault" | "flags">;

/** Runs the experiments of the topic's kind and of the kind that the worker says it is, and those that it supplied. */
export async function gatherEvidence(
  harness: Harness,
  task: Task,
  base: Base,
  revision: Revision,
  files: readonly FileDiff[],
  claim: Pick<Change, "kind" | "tests" | "probe" | "fault">,
): Promise<Evidence> {
  const kind = claim.kind ?? task.kind;
  const is = (wanted: Kind): boolean => wanted === kind || wanted === task.kind;
  const unfit =
    claim.fault &&
    (claim.fault.length > MAX_FAULT_CHARS
      ? `it is over ${MAX_FAULT_CHARS.toLocaleString("en")} characters`
      : await leakIn(harness, task, base.project.revision, claim.fault));
  const fault = unfit ? undefined : claim.fault;

  const mends = task.breakage && { ...task.breakage, mayEditTests: mayEditTests(task) };
  const job = { base, revision, kind: task.kind, restated: claim.kind, tests: claim.tests, fault, mends };
  const proof: Proof = { ...(await runJob(harness, { is: "proof", ...job })), ...(unfit && untried(unfit)) };
  // A new name alone does not get a fix out of its proof.
  if (kind !== "bug" && !proof.regression?.proven && holdsNoFix(files)) proof.regression = null;
  if (proof.outcome === "failed") return { proof, probe: claim.probe, fault, flags: [] };

  // Nobody has asked a maintainer or a fixer for either.
  if (task.builder && is("test") && !claim.fault)
    proof.faultSeen =
      "It comes with no planted fault, so nothing shows that the new tests catch what the old ones miss.";
  if (!claim.probe) {
    if (task.builder && is("refactor"))
      proof.notes.push("It comes with no probe, so only the tests compare its behaviour.");
    return { proof, fault, flags: [] };
  }
  const { script, probed } = await runProbe(harness, task, base, revision, claim.probe);
  const breaksProbe = probed.is === "no-evidence" && probed.onlyOnHead;
  return {
    proof: withProbed(proof, probed, is("refactor")),
    probe: script ?? undefined,
    fault,
    flags: breaksProbe ? ["Its probe runs on the base, and not with the change."] : [],
  };
}
