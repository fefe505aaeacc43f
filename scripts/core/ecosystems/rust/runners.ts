import { countsIn, nested, type Runner } from "../reports/runner.ts";

const cargoTest: Runner = (run) => {
  let target = "";
  let listsFailures = false;
  let failures: string[] = [];
  /** A doc test is named by its line, which moves. */
  const named = (test: string): string =>
    nested(target, test.replace(/ \(line \d+\)| - (should panic|compile.*)$/g, ""));
  return (line) => {
    const [, binary, docs] = /^ +(?:Running .*deps\/([\w-]+)-[0-9a-f]{16}|Doc-tests (\S+))/.exec(line) ?? [];
    target = binary ?? docs ?? target;
    if (/^running \d+ tests?$/.test(line)) run.begin(target || "cargo test");
    const passed = /^test (.+) \.\.\. ok$/.exec(line)?.[1];
    if (passed) run.hold("passed", named(passed));

    // The last list before the summary names them all, however the run's own lines were broken up.
    if (line === "failures:") [listsFailures, failures] = [true, []];
    else if (listsFailures && line.startsWith("    ")) failures.push(line.trim());
    else listsFailures = false;
    if (!line.startsWith("test result: ")) return;
    for (const name of failures.splice(0)) run.hold("failed", named(name));
    run.finish(countsIn(line));
  };
};

const nextest: Runner = (run) => {
  let running = false;
  return (line) => {
    if (/^ +Starting \d+ tests? across /.test(line)) {
      running = true;
      run.begin("nextest");
    }
    // The failures are listed once more after the summary.
    const summary = /^ +Summary \[.*\] (\S+ tests? run: .*)/.exec(line)?.[1];
    if (summary) {
      running = false;
      run.finish(countsIn(summary));
    }
    const [, status = "", binary, name] =
      /^ *(?:TRY \d+ )?([A-Z][A-Z -]+) \[ *[\d.]+s\] (?:\(.*?\) )?(\S+) +(\S+)$/.exec(line) ?? [];
    if (!name) return;
    if (running && /^(PASS|LEAK)$/.test(status)) run.hold("passed", nested(binary, name));
    else if (!running && /FAIL|SIG|ABORT|TIMEOUT|TMT/.test(status)) run.nameFailure(nested(binary, name));
  };
};

export const RUNNERS = [cargoTest, nextest];
