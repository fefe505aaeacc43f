import { nested, type Outcome, type Runner, UNFINISHED } from "../reports/runner.ts";

const OUTCOMES: Record<string, Outcome> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const MAX_RESULTS = 50_000;

/** Without `-v` no passing test is named or counted, so a package that passes counts as one test. */
export const goTest: Runner = (run) => {
  let results: { outcome: Outcome; name: string }[] = [];
  return (line) => {
    const [, word = "", name = ""] = /^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    const outcome = OUTCOMES[word];
    if (outcome && (outcome === "failed" || results.length < MAX_RESULTS)) {
      // A test comes before its subtests, and stands for itself only if it fails where they do not.
      const parent = results.at(-1);
      if (parent && name.startsWith(`${parent.name}/`) && (parent.outcome !== "failed" || outcome === "failed"))
        results.pop();
      else if (outcome === "failed")
        results = results.filter((each) => each.outcome !== "failed" || !name.startsWith(`${each.name}/`));
      results.push({ outcome, name });
    }

    const [, status, module = "", rest = ""] = /^(ok {2}|FAIL|\? {3})\t(\S+)(.*)/.exec(line) ?? [];
    if (!status) return;
    for (const each of results) run.hold(each.outcome, nested(module, each.name));
    if (status === "FAIL" && !results.some((each) => each.outcome === "failed"))
      run.hold("failed", rest.includes("[setup failed]") ? module + UNFINISHED : module);
    else if (results.length === 0 && !rest.includes("[no test")) run.hold("passed", module);
    results = [];
    run.finish();
  };
};
