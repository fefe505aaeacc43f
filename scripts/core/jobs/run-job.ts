import { existsSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../base/files/folders.ts";
import type { Revision } from "../../base/git/revision.ts";
import type { Harness } from "../harness/harness.ts";
import type { Caller, CopySpec, Job, JobKind, JobResult, Runner } from "./job.ts";
import { mapCommits, ofAnyKind } from "./job.ts";
import { limitsOf } from "./job-context.ts";
import { reposThatPlace, runnerFor } from "./place.ts";
import type { KeptRunner } from "./runner/keep-copy.ts";
import { dropSavedChange, saveChange, savedChange } from "./saved-change.ts";
import { noteSetupFailure } from "./setup-failure.ts";

function placeOf(harness: Harness, job: Job<Revision>): string | null {
  // A runner hands a change back with its session, and `runJob` has had it let go of a discarded copy.
  if (job.is === "change" || job.is === "discard") return null;
  return runnerFor(harness, reposThatPlace(harness, job));
}

/** Loaded late, since most ticks run no job. */
async function runnerAt(harness: Harness, command: string | null): Promise<Runner> {
  if (command === null) return (await import("./local-runner.ts")).localRunner(harness);
  return (await import("./runner/remote-runner.ts")).remoteRunner(harness, command);
}

/** The one way to run a repository's code or a model. Its caller cannot tell on which machine that happens. */
export async function runJob<K extends JobKind>(
  harness: Harness,
  job: Job<Revision, K>,
  onLine?: (line: string) => void,
): Promise<JobResult<K>> {
  const whole = ofAnyKind<Revision, K>(job);
  if (whole.is === "discard") {
    for (const pool of harness.runners.values()) await pool.letGo(whole.name);
    dropSavedChange(harness.settings.CACHE_DIR, whole.name);
    noteSetupFailure(harness, whole.name, null);
  }
  return runJobAt(harness, placeOf(harness, whole), job, onLine);
}

/** The same at the far end of `command`, or with null on this machine, whatever the settings say. */
export async function runJobAt<K extends JobKind>(
  harness: Harness,
  command: string | null,
  job: Job<Revision, K>,
  onLine?: (line: string) => void,
): Promise<JobResult<K>> {
  const gitDirs = new Map<string, string>();
  const sent = mapCommits<Revision, string, K>(job, ({ gitDir, sha }, repo) => {
    gitDirs.getOrInsert(`${repo} ${sha}`, gitDir);
    return sha;
  });
  const caller: Caller = {
    gitDirOf(repo, sha) {
      const gitDir = gitDirs.get(`${repo} ${sha}`);
      if (!gitDir) throw new Error(`the job names no commit ${sha} of ${repo}`);
      return gitDir;
    },
    onEvent: (event) => (event.is === "line" ? onLine?.(event.line) : harness.progress(event.text)),
  };
  const runner = harness.runner ?? (await runnerAt(harness, command));
  const result = await runner<K>(sent, limitsOf(harness), caller);
  const whole = ofAnyKind<Revision, K>(job);
  if (whole.is === "lay-out") noteSetupFailure(harness, whole.copy.name, typeof result === "string" ? result : null);
  return result;
}

/**
 * Waits until a runner has this working copy, and keeps that runner until the result is disposed of. So a session is
 * booked only once it can start, and the copy is gone from there afterwards. Null where the copy is on this machine.
 */
export async function keepRunnerFor(
  harness: Harness,
  command: string | null,
  copy: CopySpec,
): Promise<KeptRunner | null> {
  const { CACHE_DIR } = harness.settings;
  if (command === null && !savedChange(CACHE_DIR, copy.name)) return null;
  const { keepCopy, restore } = await import("./runner/keep-copy.ts");
  const run = (job: Job<Revision, "lay-out" | "command">): Promise<unknown> => runJobAt(harness, command, job);
  // The owner may have taken a runner away, or named one, since the copy's last session. Its work goes along.
  if (command === null) {
    await restore(harness, copy, run);
    dropSavedChange(CACHE_DIR, copy.name);
    return null;
  }
  const folder = join(CACHE_DIR, copy.name);
  if ("base" in copy && copy.forChange && existsSync(folder)) {
    saveChange(CACHE_DIR, copy.name, await runJob(harness, { is: "change", copy }));
    await removeFolder(folder);
  }
  return keepCopy(harness, command, copy, run);
}
