import { nested, type Outcome, type Runner } from "./runner.ts";

const RESULT = /^( *)(not )?ok \d+(?: (- )?(.*?))?(?: # (?:(skip|todo)\b.*|time=.*)| in \d+ms)?$/i;

/** A subtest that is under way, and whether it has held a test, and a failed one. */
interface Subtest {
  indent: number;
  name: string;
  hasTests: boolean;
  hasFailure: boolean;
}

/** TAP, as node:test, tap, tape and bats print it. A test with subtests counts only if it fails by itself. */
export const tap: Runner = (run) => {
  let subtests: Subtest[] = [];
  let speaking = false;
  /** tape names a test in a comment, and then numbers its assertions. */
  let [hasVersion, comment] = [false, ""];
  /** The line that ends the YAML under a result. */
  let yamlEnd: string | null = null;
  /** A pass counts once its YAML has not called it a suite. */
  let lastPass: { name: string; indent: number } | null = null;
  let afterResult = false;

  function result(indent: number, outcome: Outcome, name: string): void {
    const own = subtests.find((each) => each.indent === indent);
    subtests = subtests.filter((each) => each.indent < indent);
    for (const parent of subtests) {
      parent.hasTests = true;
      parent.hasFailure ||= outcome === "failed";
    }
    if (outcome === "failed" ? own?.hasFailure : own?.hasTests) return;
    const full = nested(...subtests.map((each) => each.name), name);
    if (outcome === "passed" && own) lastPass = { name: full, indent };
    else run.add(outcome, full);
  }

  return (line) => {
    if (afterResult && /^ +---$/.test(line)) yamlEnd = line.replace("---", "...");
    afterResult = false;
    if (yamlEnd !== null) {
      if (line === yamlEnd) yamlEnd = null;
      else if (line === `${" ".repeat((lastPass?.indent ?? 0) + 2)}type: 'suite'`) lastPass = null;
      return;
    }
    if (lastPass) run.add("passed", lastPass.name);
    lastPass = null;

    const isVersion = /^TAP version \d+$/.test(line);
    const isPlan = /^1\.\.\d+( #.*)?$/.test(line);
    speaking ||= isVersion || isPlan || /^(not )?ok 1 /.test(line);
    if (!speaking) return;
    if (isVersion) {
      [hasVersion, comment, subtests] = [true, "", []];
      run.begin("the TAP stream");
    } else if (isPlan) {
      hasVersion = false;
      run.finish();
    } else if (line.startsWith("Bail out!")) run.add("failed", "the run bailed out");

    const [, margin, title] = /^( *)# Subtest: (.*)/.exec(line) ?? [];
    if (margin !== undefined && title) {
      subtests = subtests.filter((each) => each.indent < margin.length);
      subtests.push({ indent: margin.length, name: title, hasTests: false, hasFailure: false });
    } else if (line.startsWith("# ")) comment = line.slice(2);

    const [found, indent = "", not, dash, name = "", directive] = RESULT.exec(line) ?? [];
    if (!found) return;
    const outcome = directive ? "skipped" : not ? "failed" : "passed";
    result(indent.length, outcome, nested(hasVersion && !dash ? comment : "", name) || "(unnamed)");
    afterResult = true;
  };
};
