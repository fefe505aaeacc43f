import { expect, test } from "bun:test";
import fc from "fast-check";
import { pathsOverlap } from "../../../../scripts/base/files/paths.ts";
import { readSouls } from "../../../../scripts/base/settings/souls.ts";
import { fitsBeside, sideBySide } from "../../../../scripts/core/cycle/build/side-by-side.ts";
import { chooseSoul } from "../../../../scripts/core/sessions/choose-soul.ts";
import { needsDebate } from "../../../../scripts/core/task/debate.ts";
import { anyTopic, taskWith } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";

const crewOf = (WORKERS, stopping = new AbortController().signal) => ({ settings: { WORKERS }, stopping });

test("in whatever order tasks end or throw, each runs once, apart from its rivals, and none outlives the act", async () => {
  const anyTask = fc.tuple(anyTopic, fc.nat(5), fc.nat(9));
  const check = async (order, workers, drawn) => {
    const tasks = drawn.map(([topic, kills], at) => taskWith({ ...topic, id: `t${at}`, unfinished: Number(!kills) }));
    const bad = tasks.filter((_, at) => drawn[at][2] === 0);
    const [running, started, faults] = [new Set(), [], []];
    const meet = (a, b) => a.unfinished || b.unfinished || (a.repo === b.repo && pathsOverlap(a.paths, b.paths));
    async function work(task) {
      if (running.size >= workers || [...running].some((other) => meet(task, other))) faults.push(task);
      running.add(task);
      started.push(task);
      await order.schedule(Promise.resolve());
      running.delete(task);
      if (bad.includes(task)) throw new Error(task.id);
    }
    const ended = sideBySide(crewOf(workers), tasks, work).then(
      (left) => ({ left, orphans: running.size }),
      (error) => ({ thrown: error.message, orphans: running.size }),
    );

    const { left, thrown, orphans } = await order.waitFor(ended);

    expect([faults, orphans, new Set(started).size]).toEqual([[], 0, started.length]);
    if (bad.length > 0) expect(bad.map(({ id }) => id)).toContain(thrown);
    else expect([left, started.length]).toEqual([[], tasks.length]);
  };
  const property = fc.asyncProperty(fc.scheduler(), fc.integer({ min: 1, max: 4 }), fc.array(anyTask), check);
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("after a stop or an error no further task starts", async () => {
  const tasks = ["a", "b", "c"].map((id) => taskWith({ id }));
  const stop = new AbortController();
  for (const trouble of [() => Promise.reject(new Error("trouble")), () => stop.abort(new Error("trouble"))]) {
    const ended = [];
    const work = async ({ id }) => {
      await Bun.sleep(id === "a" ? 0 : 5);
      ended.push(id);
      if (id === "a") await trouble();
    };
    await expect(sideBySide(crewOf(2, stop.signal), tasks, work)).rejects.toThrow("trouble");
    expect(ended).toEqual(["a", "b"]);
  }
});

test("a topic waits for a request in its repository whose paths are not known yet, and another request does not", () => {
  const [request, swept] = [taskWith({ source: "command" }), taskWith({ paths: ["src/a.rs"] })];
  expect(fitsBeside(swept, [request], 2)).toBe(false);
  expect(fitsBeside({ ...swept, repoId: "lib" }, [request], 2)).toBe(true);
  expect(fitsBeside(request, [request, swept], 3)).toBe(true);
});

const workers = readSouls(scratch(), ["OWNER_NAME"]).filter(({ role }) => role === "worker");

test.each([
  ["docs-worker", "docs", "Explain the UI's themes", ["site/themes.html"]],
  ["docs-worker", "bug", "Mend the example", ["README.md", "docs/a.rst", "src/a.rs"]],
  ["docs-worker", "feature", "Better wording for the login error", []],
  ["interface-worker", "bug", "The menu hides the title", ["web/menu.css", "CHANGELOG.md"]],
  ["interface-worker", "feature", "Add a TUI", []],
  ["test-worker", "test", "Cover the menu", ["web/menu.test.tsx"]],
  ["test-worker", "bug", "Mend the flaky upload", ["src/upload.rs"]],
  ["worker", "bug", "Fix the deep copy of an interface's layout", ["src/a.rs", "tests/a.rs", "tests/b.rs"]],
  ["worker", "feature", "Build a quick guide to test docs", ["src/a.rs", "README.md", "CHANGELOG.md"]],
])("%s takes the %s %p", (name, kind, title, paths) => {
  const busiest = (each) => Number(each === name);
  expect(chooseSoul(workers, { kind, title, paths }, busiest).name).toBe(name);
});

test("only a large request with no plan to go on from, and a third attempt, are debated", () => {
  const plan = { text: "Go on.", routine: [], settled: true };
  const attempts = (fields) =>
    [[], ["a"], ["a", "b"]].map((failures) => needsDebate(taskWith({ ...fields, failures })));
  expect(attempts({ size: "large", source: "issue", plan })).toEqual([true, false, true]);
  expect(attempts({ size: "large", source: "command" })).toEqual([true, true, true]);
  expect(attempts({ size: "medium", source: "command" })).toEqual([false, false, true]);
  expect(attempts({ size: "large", source: "sweep" })).toEqual([false, false, true]);
  expect(attempts({ fixer: "cargo fmt", source: "fixer" })).toEqual([false, false, false]);
});
