import { join, posix } from "node:path";
import { git } from "../../lib/git/git.ts";
import { type Revision, readFileAt } from "../../lib/git/revision.ts";
import { isTestFile } from "../../lib/rules/paths.ts";
import type { Proof } from "../../lib/rules/proof.ts";
import { withTestsOf } from "../ecosystems/rust/inline-tests.ts";
import type { Base, ProofContext } from "./context.ts";
import { type CheckResult, runCheck } from "./run-check.ts";
import { layOut, setUp } from "./working-copy.ts";

type Regression = NonNullable<Proof["regression"]>;

export interface BugFix {
  head: Revision;
  fork: Revision;
  paths: readonly string[];
  /** The test files, as the model names them. */
  tests: readonly string[];
  /** What the checks said on the head. */
  verdicts: readonly CheckResult[];
}

const unproven = (reason: string): Regression => ({ proven: false, reason });

/** Without its data a test would fail on the base for the wrong reason. */
const belongsToTests = (path: string): boolean =>
  isTestFile(path) || /(^|\/)((__)?(fixtures|snapshots|mocks)(__)?\/|test[-_]data\/|conftest\.py$)/.test(path);

/** Whether the fix's tests, put on the base without the fix, run and fail there. */
export async function proveRegression(
  context: ProofContext,
  base: Base,
  fix: BugFix,
  folder: string,
): Promise<Regression> {
  const sources = fix.paths.filter((path) => !belongsToTests(path));
  const shared = await sharedRustFiles(fix, sources);
  const claimed = fix.tests.map((name) => posix.normalize(name.trim().replace(/(::|:\d|#).*/, "")));
  const tests = fix.paths.filter((path) => claimed.includes(path) && (belongsToTests(path) || shared.has(path)));
  if (tests.length === 0) return unproven("The change adds or alters no test that it names.");

  const { checks } = base.plan;
  const role = checks.some((check) => check.role === "test") ? "test" : "lint";
  const green = checks.filter((check, at) => check.role === role && fix.verdicts[at]?.status === "passed");
  if (green.length === 0) return unproven("No test command passes with the change.");
  const telling = green.filter((check) => base.checks[checks.indexOf(check)]?.status === "passed");
  if (telling.length === 0)
    return unproven("The tests already fail on the base, so a failure there says nothing of the new one.");

  const copy = await layOut(context, base, fix.head, folder);
  await takeOutFix(join(folder, copy.cwd), fix.fork, sources, shared);
  if (await setUp(context, base, copy)) return unproven("The base cannot be set up with the new test.");
  let reason = "The test passes on the base too, so it does not show the bug.";
  for (const check of telling) {
    const { status, broken } = await runCheck(context, copy, check);
    if (status === "failed" && !broken)
      return {
        proven: true,
        reason: `With only the test changes (${tests.join(", ")}), \`${check.command}\` fails on the base. It passes with the fix.`,
      };
    if (status === "timeout") reason = "The test does not finish on the base, so it was not seen to fail.";
    else if (status !== "passed")
      reason = "The test does not compile or import on the base, so it was not seen to fail.";
  }
  return unproven(reason);
}

/** Each source file whose test module changed, as the base's code with the new tests. */
async function sharedRustFiles({ head, fork }: BugFix, sources: readonly string[]): Promise<Map<string, string>> {
  const shared = new Map<string, string>();
  for (const path of sources.filter((name) => name.endsWith(".rs"))) {
    const [after, before] = await Promise.all([readFileAt(head, path), readFileAt(fork, path)]);
    const text = after !== null && before !== null ? withTestsOf(after, before) : null;
    if (text !== null) shared.set(path, text);
  }
  return shared;
}

/** Goes through the index, which writes through no link and is what set-up's changes are undone to. */
async function takeOutFix(
  clone: string,
  fork: Revision,
  sources: readonly string[],
  shared: Map<string, string>,
): Promise<void> {
  if (sources.length === 0) return;
  const restore = ["restore", "-SW", `--source=${fork.sha}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
  await git(clone, restore, { input: sources.join("\0") });
  for (const [path, text] of shared) {
    const blob = await git(clone, ["hash-object", "-w", "--stdin"], { input: text });
    await git(clone, ["update-index", "--cacheinfo", `100644,${blob},${path}`]);
    await git(clone, ["checkout-index", "-f", "--", path]);
  }
}
