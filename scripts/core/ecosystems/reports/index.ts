import { ECOSYSTEMS } from "../index.ts";
import { OTHER_RUNNERS } from "./other-runners.ts";
import { nested, type Run, type TestReport, UNFINISHED } from "./runner.ts";
import { addName, addResult, emptyReport } from "./tally.ts";
import { tap } from "./tap.ts";

export { readJUnit } from "./junit.ts";
export { type TestReport, UNFINISHED };

const MAX_LINE_LENGTH = 1000;
const MAX_PREFIXES = 200;
const MAX_NESTED_RUNS = 100;

/** The first line of a package's output under `pnpm -r`, turbo and `lerna --stream`. Later lines start `PREFIX: `. */
const ANNOUNCES = /^(\S+ [\w:.-]+)\$ |^(\S+:\S+): cache (?:miss|hit|bypass)|^(\S+): (?:> \S+@\S* \S|\$ \S)/;

interface Stream {
  read(line: string): void;
  /** Adds the runs that began and never reached their summary. */
  addUnfinished(report: TestReport): void;
}

/** One package's lines, read by every runner's reader. */
function openStream(prefix: string, total: () => TestReport): Stream {
  const runners = [...ECOSYSTEMS.flatMap(({ tests }) => tests?.runners ?? []), tap, ...OTHER_RUNNERS];
  const states = runners.map((runner) => ({ runner, held: emptyReport(), begun: [] as string[] }));

  function commit(into: TestReport, held: TestReport, given: Parameters<Run["finish"]>[0] = {}): void {
    for (const outcome of ["passed", "failed"] as const)
      for (const name of held[outcome]) addName(into, outcome, nested(prefix, name));
    into.counts.passed += given.passed ?? held.counts.passed;
    into.counts.skipped += given.skipped ?? held.counts.skipped;
    into.counts.failed += Math.max(given.failed ?? 0, held.counts.failed);
  }

  const readers = states.map((state) =>
    state.runner({
      begin(name) {
        if (state.begun.length === 0) state.held = emptyReport();
        if (state.begun.length < MAX_NESTED_RUNS) state.begun.push(name);
      },
      hold: (outcome, name) => addResult(state.held, outcome, name),
      finish(counts) {
        commit(total(), state.held, counts);
        state.begun.pop();
        for (const each of states) if (each === state || each.begun.length === 0) each.held = emptyReport();
      },
      add: (outcome, name) => addResult(total(), outcome, nested(prefix, name)),
      nameFailure: (name) => addName(total(), "failed", nested(prefix, name)),
    }),
  );
  return {
    read(line) {
      for (const read of readers) read(line);
    },
    addUnfinished(report) {
      for (const { held, begun } of states) {
        if (begun.length > 0) commit(report, held);
        for (const name of begun) addResult(report, "failed", nested(prefix, name + UNFINISHED));
      }
    },
  };
}

/**
 * Reads a command's output line by line, and adds up the test runs in it. `report` gives null if no runner was
 * recognised, and counts of zero if one said that it found no tests.
 */
export function testReader(): { read(line: string): void; report(): TestReport | null } {
  let finished: TestReport | undefined;
  const total = (): TestReport => (finished ??= emptyReport());
  const plain = openStream("", total);
  const prefixed = new Map<string, Stream>();
  return {
    read(raw) {
      const line = Bun.stripANSI(raw.slice(0, MAX_LINE_LENGTH)).trimEnd();
      const announced = ANNOUNCES.exec(line)?.slice(1).find(Boolean);
      if (announced && !prefixed.has(announced) && prefixed.size < MAX_PREFIXES)
        prefixed.set(announced, openStream(announced, total));
      const [start = "", prefix = ""] = /^(.+?):(?: |$)/.exec(line) ?? [];
      const stream = prefixed.get(prefix);
      if (stream) stream.read(line.slice(start.length));
      else plain.read(line);
    },
    report() {
      const report = structuredClone(finished) ?? emptyReport();
      for (const stream of [plain, ...prefixed.values()]) stream.addUnfinished(report);
      return finished || report.counts.failed > 0 ? report : null;
    },
  };
}
