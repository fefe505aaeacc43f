import type { ProofContext, Unusable, WorkingCopy } from "../../core/proof/context.ts";
import type { Check } from "../../core/proof/plan.ts";
import { type CheckResult, runCheck } from "../../core/proof/run-check.ts";
import type { SetupFailure } from "../../core/proof/working-copy.ts";
import { isRed } from "../rules/proof.ts";
import { code, count, fenced, paragraphs } from "../rules/text.ts";
import { finding, hindered, type Phase, type QaFinding, ran, skipped } from "./report.ts";
import { failingTest, testCounter } from "./test-counts.ts";

const MAX_NAMED = 10;
/** The owner's `checks` have no role, and a type checker counts as a linter elsewhere. */
const BUILDS = /\b(build|compile|type-?check|types|tsc|mypy|pyright|cargo check)\b/;

function findingOf({ role, command }: Check, { detail, broken }: CheckResult): QaFinding {
  const blocks = role === "test" || role === "build" || broken || BUILDS.test(command);
  const why = paragraphs(
    `${code(command)} fails. Done means that it passes, with no check loosened.`,
    fenced(detail, "text"),
  );
  const found = finding(blocks ? "block" : "fix", command, `Make ${code(command)} pass`, why);
  return { ...found, ...(blocks ? { size: "medium" } : { kind: "lint" }) };
}

async function runPhase(
  name: "build" | "tests",
  checks: readonly Check[],
  run: (check: Check) => Promise<CheckResult>,
): Promise<Phase> {
  const results = await Array.fromAsync(checks, async (check) => ({ check, verdict: await run(check) }));
  const unrun = results.filter(({ verdict }) => verdict.status === "skipped");
  const reasons = unrun.map(({ check, verdict }) => `${code(check.command)} did not run: ${verdict.detail}`);
  if (unrun.length === checks.length) return hindered(name, reasons.join("; "));
  const red = results.filter(({ verdict }) => isRed(verdict.status));
  const done = checks.length - unrun.length;
  const summary = [`${done - red.length} of ${count(done, "command")} passed`, ...reasons].join("; ");
  if (unrun.length > 0 && red.length === 0) return hindered(name, summary);
  return ran(
    name,
    summary,
    red.map(({ check, verdict }) => findingOf(check, verdict)),
  );
}

export async function buildPhase(shop: ProofContext, copy: WorkingCopy, all: readonly Check[]): Promise<Phase> {
  const checks = all.filter(({ role }) => role !== "test");
  if (checks.length === 0)
    return skipped("build", "no build or lint command was found; `checks` in repos.toml names some");
  return runPhase("build", checks, (check) => runCheck(shop, copy, check));
}

export async function testPhase(shop: ProofContext, copy: WorkingCopy, all: readonly Check[]): Promise<Phase> {
  const checks = all.filter(({ role }) => role === "test");
  if (checks.length === 0) return skipped("tests", "no tests were found; `test` in repos.toml names their command");
  const counter = testCounter();
  // Go names each test only when it is verbose, and gives no totals.
  const verbose = { ...copy, env: { ...copy.env, GOFLAGS: `${copy.env.GOFLAGS ?? ""} -v`.trim() } };
  const phase = await runPhase("tests", checks, async (check) => {
    const failing = new Set<string>();
    const verdict = await runCheck(shop, verbose, check, (line) => {
      counter.read(line);
      const name = failingTest(line);
      if (name && failing.size < MAX_NAMED) failing.add(name);
    });
    // The end of a long run's output seldom says which test it was.
    const named = isRed(verdict.status) && failing.size > 0 && `Failed: ${[...failing].join("; ")}`;
    return { ...verdict, detail: paragraphs(named, verdict.detail) };
  });
  const counts = counter.counts();
  if (phase.status === "skipped") return phase;
  if (!counts) return { ...phase, summary: `${phase.summary}, with no count of tests in the output` };
  const { passed, failed, skipped: left } = counts;
  if (passed + failed === 0 && phase.status === "passed") return skipped("tests", "the test command ran no test");
  return { ...phase, counts, summary: `${passed} passed, ${failed} failed, ${left} skipped (${phase.summary})` };
}

/** The first two phases, where nothing could be run. Only a missing tool is not the repository's fault. */
export function unbuilt(trouble: Unusable | SetupFailure): Phase[] {
  const cause =
    "cause" in trouble ? trouble.cause : `${code(trouble.command)} fails:\n\n${fenced(trouble.detail, "text")}`;
  if ("cause" in trouble && !/ cannot be (set up|built): /.test(cause))
    return [hindered("build", cause), hindered("tests", cause)];
  const found = finding("block", "set-up", "Make a fresh clone set up and build", cause);
  return [ran("build", "it does not build", [found]), skipped("tests", "it does not build")];
}
