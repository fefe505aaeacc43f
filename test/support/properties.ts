import fc from "fast-check";
import { SIZES } from "../../scripts/core/task/task.ts";
import { NOW } from "./samples.ts";
import { taskFrom } from "./task.ts";

export { NOW };

/** Checks a property on the same cases every time. The last argument is the check. */
export const forAll = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });

/** Few names, so that two of them often meet. */
export const anyPath = fc
  .array(fc.constantFrom("src", "lib", "a.rs", "b.rs", "CHANGELOG.md", "Cargo.lock"), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.join("/"));

export const anyTopic = fc
  .record({
    repo: fc.constantFrom("app", "lib"),
    title: fc.nat(40).map((n) => `Topic${n}`),
    size: fc.constantFrom(...SIZES),
    kind: fc.constantFrom("bug", "docs"),
    paths: fc.array(anyPath, { maxLength: 2 }),
  })
  .map((topic) => ({
    ...topic,
    repoId: topic.repo,
    private: false,
    why: "",
    source: "sweep",
    fixer: null,
    issue: null,
  }));

/** A ready task in `app`, but for these fields. */
export function taskWith(fields = {}) {
  const at = new Date(NOW).toISOString();
  const topic = { repoId: "app", repo: "app", private: false, title: "Apples", why: "", size: "small", kind: "bug" };
  return taskFrom({
    ...topic,
    paths: [],
    source: "sweep",
    id: "a1",
    stage: "ready",
    createdAt: at,
    movedAt: at,
    ...fields,
  });
}

/** Text made of these pieces, with a little noise between them. */
export const anyText = (pieces, maxLength = 12) =>
  fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 3 })), { maxLength }).map((all) => all.join(""));
