import { type Counts, countsIn, nested, outOf, type Runner } from "../reports/runner.ts";

const MAX_FAILURES = 50_000;

const withoutTime = (name: string): string => name.replace(/ [([][\d.]+ ?m?s[)\]]$/, "");
const indentOf = (line: string): number => line.search(/\S/);

/** Follows the headings of a report that shows suites by indentation alone. */
function outline(): { read(line: string): void; above(line: string): string[] } {
  let headings: string[] = [];
  const above = (line: string): string[] => headings.filter((heading) => indentOf(heading) < indentOf(line));
  return {
    above: (line) => above(line).map((heading) => heading.trim()),
    read(line) {
      const isLogged = /^ *(at |[}\]])|[,{[]$/.test(line);
      if (/^( {2})+(?![✔✓√✕×○✎-] |\d+\) )\S/.test(line) && !isLogged) headings = [...above(line), line];
    },
  };
}

/** node:test's `spec` reporter. Its other one is TAP. */
const nodeSpec: Runner = (run) => {
  let suites: { indent: number; name: string; hasFailure: boolean }[] = [];
  let counts: Counts = { passed: 0, failed: 0, skipped: 0 };
  /** After the summary each failure is printed again. */
  let [failures, repeats] = [new Set<string>(), new Set<string>()];
  return (line) => {
    const [, word, n] = /^ℹ (pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$/.exec(line) ?? [];
    if (word === "duration_ms") {
      run.finish(counts);
      [counts, suites, repeats, failures] = [{ passed: 0, failed: 0, skipped: 0 }, [], failures, new Set()];
    } else if (word)
      counts[word === "pass" ? "passed" : /fail|cancelled/.test(word) ? "failed" : "skipped"] += Number(n);

    const [, margin = "", mark, name = "", time, directive] =
      /^( *)([▶✔✖⚠﹣]) (.*?)( \([\d.]+ms\))?( # .*)?$/.exec(line) ?? [];
    if (!mark || line === "✖ failing tests:" || (mark === "✖" && repeats.has(line))) return;
    const own = suites.find(({ indent }) => indent === margin.length);
    suites = suites.filter(({ indent }) => indent < margin.length);
    if (mark === "▶" && !time) suites.push({ indent: margin.length, name, hasFailure: false });
    const full = nested(...suites.map((suite) => suite.name), name);
    if (mark === "✔" && !own && !directive) run.hold("passed", full);
    if (mark !== "✖" || directive) return;
    for (const suite of suites) suite.hasFailure = true;
    if (failures.size < MAX_FAILURES) failures.add(line.trim());
    if (!own?.hasFailure) run.hold("failed", full);
  };
};

const jest: Runner = (run) => {
  let suites = outline();
  let [file, repeating] = ["", false];
  return (line) => {
    if (/^Tests: +(\d+ \w+, )*\d+ total$|^No tests found(,|$)/.test(line)) {
      [file, repeating] = ["", false];
      return run.finish(countsIn(line.startsWith("Tests:") ? line : ""));
    }
    repeating ||= line === "Summary of all failing tests";
    const heading = /^ ?(?:PASS|FAIL) +(.+?)(?: \([^(]*\))?$/.exec(line)?.[1];
    if (heading) [file, suites] = [heading.replace(/^\.\//, ""), outline()];
    if (!file || repeating) return;
    const [, mark, name = ""] = /^(?: {2}(●)|(?: {2})+[✓√]) (.+)/.exec(line) ?? [];
    if (mark && name !== "Console") run.hold("failed", nested(file, name));
    else if (!mark && name) run.hold("passed", nested(file, ...suites.above(line), withoutTime(name)));
    else suites.read(line);
  };
};

const vitest: Runner = (run) => {
  let summarised = false;
  return (line) => {
    if (/^ RUN +v\d/.test(line)) run.begin("vitest");
    const failed = /^ FAIL +(.+?)(?: \[ .* \])?$/.exec(line)?.[1];
    if (failed) run.hold("failed", nested(...failed.split(" > ")));
    // Only the verbose reporter names every test that passes, and it puts the file first.
    const passed = /^ ✓ +(.+ > .+?)(?: \d+ms)?(?: \(retry x\d+\))?$/.exec(line)?.[1];
    if (passed) run.hold("passed", nested(...passed.split(" > ")));
    if (summarised && /^ +Errors {2}\d+ errors?$/.test(line)) run.add("failed", "an error outside any test");
    summarised = /^ +Tests {2}(\d+ \w+|no tests)/.test(line);
    if (summarised || line.startsWith("No test files found, ")) run.finish(countsIn(summarised ? line : ""));
  };
};

const mocha: Runner = (run) => {
  const suites = outline();
  let [unnamed, next] = [0, 1];
  /** A failure's title runs over a line for each suite, and ends with a colon. */
  let title: string[] | null = null;
  return (line) => {
    const [, n, word] = /^ {2}(\d+) (passing(?= \(\w+\)$)|pending$|failing$)/.exec(line) ?? [];
    if (word) run.finish({ [word === "passing" ? "passed" : word === "pending" ? "skipped" : "failed"]: Number(n) });
    else if (/^(Error|Warning): No test files found/.test(line)) run.finish({ passed: 0 });
    if (word === "failing") [unnamed, next] = [Number(n), 1];

    if (unnamed > 0 && line.startsWith(`  ${next}) `)) title = [];
    if (title) {
      title.push(title.length === 0 ? line.replace(/^ +\d+\) /, "") : line.trim());
      if (line && !line.endsWith(":")) return;
      run.nameFailure(nested(...title).replace(/:$/, ""));
      [title, unnamed, next] = [null, unnamed - 1, next + 1];
    }
    const passed = /^(?: {2})+[✔✓√] (.+)/.exec(line)?.[1];
    if (passed) run.hold("passed", nested(...suites.above(line), withoutTime(passed)));
    else suites.read(line);
  };
};

const ava: Runner = (run) => {
  /** A failure's line goes on with its message. Its name stands alone further down. */
  let failures: { line: string; name?: string }[] = [];
  let explaining = false;
  return (line) => {
    const [, mark, text = ""] = /^ {2}(✔|✘(?: \[fail\]:)?|- \[(?:skip|todo)\]) (.+)/.exec(line) ?? [];
    if (/^Couldn.t find any files to test/.test(text)) return run.finish();
    if (mark === "✔") run.hold("passed", withoutTime(text));
    else if (mark?.startsWith("-")) run.hold("skipped", text);
    else if (mark && failures.length < MAX_FAILURES) failures.push({ line: text });

    if (line === "  ─") explaining = true;
    if (!explaining) return;
    const heading = /^ {2}(\S.*)/.exec(line)?.[1];
    const failure = heading && failures.find((each) => !each.name && `${each.line} `.startsWith(`${heading} `));
    if (failure) failure.name = heading;
    if (!/^ {2}\d+ (tests? (passed|failed)|hooks? failed|uncaught exceptions?)$/.test(line)) return;
    for (const { line, name } of failures) run.hold("failed", name ?? line);
    [failures, explaining] = [[], false];
    run.finish();
  };
};

const bun: Runner = (run) => {
  let [file, phase] = ["", "idle"];
  let counts = "";
  return (line) => {
    if (/^bun test v\d/.test(line)) {
      [file, phase, counts] = ["", "running", ""];
      run.begin("bun test");
    }
    if (phase === "idle") return;
    if (/^\d+ tests? (failed|skipped|todo):$/.test(line)) phase = "repeating";
    if (/^ *\d+ (pass|fail|skip|todo)$/.test(line)) counts += line.replace(/^ */, " ");
    if (/^Ran \d+ tests? across |^No tests found!|^The following filters did not match/.test(line)) {
      phase = "idle";
      run.finish(countsIn(counts));
    }
    if (phase !== "running") return;
    file = /^(?:::group::)?(\S+\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? file;
    const [, mark, name = ""] = /^(\(pass\)|\(fail\)|✓|✗) (.+)/.exec(line) ?? [];
    if (mark) run.hold(/pass|✓/.test(mark) ? "passed" : "failed", nested(file, ...withoutTime(name).split(" > ")));
    else if (line === "# Unhandled error between tests") run.hold("failed", file);
  };
};

const uvu: Runner = (run) => {
  const totals = new Map<string, number>();
  return (line) => {
    const [, suite, name] = /^ +FAIL +(?:(.+?) +)?"(.*)"$/.exec(line) ?? [];
    if (name) run.hold("failed", nested(suite, name));
    const [, word, n] = /^ {2}(Total|Passed|Skipped|Duration): +([\d.]+)/.exec(line) ?? [];
    if (word) totals.set(word, Number(n));
    if (word !== "Duration") return;
    const [total, passed, skipped] = ["Total", "Passed", "Skipped"].map((key) => totals.get(key));
    if (total !== undefined && passed !== undefined) run.finish({ passed, failed: total - passed, skipped });
    totals.clear();
  };
};

const jasmine: Runner = (run) => {
  let listsFailures = false;
  return (line) => {
    if (/^(Failures|Pending):$/.test(line)) listsFailures = line === "Failures:";
    const name = (listsFailures ? /^\d+\) (.+)/.exec(line) : null)?.[1] ?? /^Suite error: (.+)/.exec(line)?.[1];
    if (name) run.hold("failed", name);
    const total = /^(\d+) specs?, \d+ failures?/.exec(line)?.[1];
    if (total === undefined && line !== "No specs found") return;
    listsFailures = false;
    run.finish(outOf(total ?? 0, countsIn(line)));
  };
};

export const RUNNERS = [nodeSpec, jest, vitest, mocha, ava, bun, uvu, jasmine];
