import { countsIn, outOf, type Runner } from "./runner.ts";

// The usual runners of languages that have no folder here.

const ctest: Runner = (run) => (line) => {
  const [, name, status = ""] = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(.+?) +[\d.]+ sec$/.exec(line) ?? [];
  if (name) run.add(status === "Passed" ? "passed" : /^Skipped|\(Disabled\)/.test(status) ? "skipped" : "failed", name);
  else if (/^No tests were found!!!|^No test configuration file found!/.test(line)) run.finish();
};

const minitest: Runner = (run) => {
  let failureFollows = false;
  return (line) => {
    if (failureFollows) run.hold("failed", line.replace(/( \[[^[]*:\d+\])?:$/, ""));
    failureFollows = /^( +\d+\) )?(Failure|Error):$/.test(line);
    const passed = /^(.+#.+) = [\d.]+ s = \.$/.exec(line)?.[1];
    if (passed) run.hold("passed", passed);
    const total = /^(\d+) runs, \d+ assertions, /.exec(line)?.[1];
    if (total) run.finish(outOf(total, countsIn(line)));
  };
};

const rspec: Runner = (run) => (line) => {
  const unloaded = /^An error occurred while loading (\S+)\.$/.exec(line)?.[1];
  if (unloaded) run.hold("failed", unloaded);
  const [, total, rest = ""] = /^(\d+) examples?, (\d+ failures?.*)/.exec(line) ?? [];
  if (total) run.finish(outOf(total, countsIn(rest)));
  const [, file, name] = /^rspec '?(\S+?)(?::\d+|\[[\d:]+\])'? # (.*)/.exec(line) ?? [];
  if (file) run.nameFailure(`${file} › ${name}`);
};

const surefire: Runner = (run) => (raw) => {
  const line = raw.replace(/^\[(INFO|WARNING|ERROR)\] /, "");
  const name = /^(?!Tests run: )(.+?) (?:--)? Time elapsed: .* <<< (?:FAILURE|ERROR)!$/.exec(line)?.[1];
  if (name) run.hold("failed", name);
  // Each class's own totals go on with the time that it took.
  const [, total, failures, errors, skipped] =
    /^Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(, Flakes: \d+)?$/.exec(line) ?? [];
  if (total) run.finish(outOf(total, { failed: Number(failures) + Number(errors), skipped: Number(skipped) }));
  else if (line === "No tests to run.") run.finish();
};

export const OTHER_RUNNERS = [ctest, minitest, rspec, surefire];
