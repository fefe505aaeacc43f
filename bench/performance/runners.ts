import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readableBytes } from "../../scripts/base/files/survey.ts";
import { median } from "../../scripts/base/text/numbers.ts";
import { closeRunners } from "../../scripts/core/jobs/place.ts";
import "../../scripts/install-features.ts";
import { preparedOn } from "../../test/core/proof/bench.ts";
import { farEnd, SLURM_PROGRAMS, SSH_PROGRAMS, startSlurm, startSshd } from "../../test/support/engines.ts";
import { onRunner } from "../../test/support/runner.ts";
import { scratch } from "../../test/support/scratch.ts";
import { cost, Missing, need } from "./cost.ts";
import { atLeast, atMost } from "./figures.ts";
import { expectCount, openInstall, repoName, WHOLE_SLATE } from "./install.ts";

const HISTORY_BYTES = 60e6;
/** Less is only for seeing that the benchmark runs. */
const SESSION_SECONDS = process.env.SESSION_SECONDS ?? "20";

function expectApproved(install, count) {
  const approved = install.org.pulls().filter(({ reviews }) => reviews.at(-1)?.state === "approved");
  expectCount("approved pull requests", approved, count);
}

/** The proof of a change, once its base has been checked. Each change differs, so that each has to be sent. */
export async function ssh() {
  SSH_PROGRAMS.forEach(need);
  await using sshd = await startSshd(farEnd().command);
  const wire = join(scratch(), "wire");
  const files = { big: randomBytes(HISTORY_BYTES / 10) };
  const open = async (RUNNER_CMD) => {
    const harness = await onRunner({ RUNNER_CMD });
    return { harness, ...(await preparedOn(harness, files, { overrides: { test: "true" } })) };
  };
  const [here, there, tapped] = [
    await open(""),
    await open(sshd.command),
    await open(`tee "${wire}" | ${sshd.command}`),
  ];
  async function seconds({ proofOf }, bytes = 40) {
    const began = performance.now();
    const { outcome } = await proofOf({ note: randomBytes(bytes) });
    if (outcome !== "passed") throw new Error(`The proof came out ${outcome}.`);
    return (performance.now() - began) / 1000;
  }
  const rounds = [];
  for (let round = 0; round < 9; round++) {
    await closeRunners(there.harness);
    rounds.push({ local: await seconds(here), fresh: await seconds(there), open: await seconds(there) });
  }
  await closeRunners(there.harness);
  async function kilobytesSent(bytes) {
    await closeRunners(tapped.harness);
    await seconds(tapped, bytes);
    await closeRunners(tapped.harness);
    return statSync(wire).size / 1000;
  }
  const local = `${median(rounds.map((each) => each.local)).toFixed(2)} s without`;
  const added = (how) => median(rounds.map((each) => each[how] - each.local));
  return [
    atMost(0.5, " s", "What a runner adds to a warm proof, with logging in and starting it", added("fresh"), local),
    atMost(0.5, " s", "The same for a job that follows another", added("open")),
    atMost(10, " KB", "Sent for a change of 40 bytes, beside 6 MB of history", await kilobytesSent(40)),
    atMost(1010, " KB", "The same for a change of 1 MB", await kilobytesSent(1e6)),
  ];
}

async function cycleOnNodes(nodes) {
  await using cluster = await startSlurm(nodes);
  const env = { RUNNER_CMD: cluster.srun(farEnd().command), WORKERS: 4, SLATE: "8,0,0", EVERY_RELEASE_CHECK: "off" };
  await using install = openInstall("local", { repos: 8, sizes: "small ".repeat(8), wait: SESSION_SECONDS, env });
  const { seconds } = await install.run("tick");
  expectApproved(install, 8);
  return seconds;
}

export async function slurm() {
  SLURM_PROGRAMS.forEach(need);
  if (process.getuid() !== 0) throw new Missing("it needs root");
  const [four, one] = [await cycleOnNodes(4), await cycleOnNodes(1)];
  const detail = `${four.toFixed(0)} s against ${one.toFixed(0)} s`;
  return [
    atLeast(
      3.3,
      "×",
      `A cycle of 8 tasks and ${SESSION_SECONDS} s sessions: its speed on 4 nodes against 1`,
      one / four,
      detail,
    ),
  ];
}

/** The runners are children of sshd, so the kernel's account of the tick leaves them out. */
export async function tickWithRunners() {
  SSH_PROGRAMS.forEach(need);
  await using sshd = await startSshd(farEnd().command);
  const env = { RUNNER_CMD: sshd.command, WORKERS: 4, EVERY_RELEASE_CHECK: "off" };
  await using install = openInstall("local", { sizes: WHOLE_SLATE, env });
  const versions = Array.from({ length: 30 }, () => randomBytes(HISTORY_BYTES / 30));
  for (const big of [...versions, null]) install.org.commit(repoName(0), { big });
  install.org.git(repoName(0), "-c", "pack.window=0", "repack", "-adq");
  const peak = join(scratch(), "peak");
  const { bytes, cpuSeconds } = await cost([need("time"), "--format=%M", `--output=${peak}`, ...install.argv("tick")]);
  expectApproved(install, 5);
  const mirrors = await readableBytes(join(install.org.workspace, ".heartbeat/mirrors"));
  const sessions = install.sessions().length;
  return [
    atMost(20, " MB", "Written by the tick in a cycle, beyond its mirrors", (bytes - mirrors) / 1e6),
    atMost(100, " MB", "Its peak memory", (Number(readFileSync(peak, "utf8")) * 1024) / 1e6),
    {
      measure: `Its CPU time for each of ${sessions} sessions`,
      figure: `${(cpuSeconds / sessions).toFixed(2)} s`,
      target: "none",
      met: "",
    },
  ];
}
