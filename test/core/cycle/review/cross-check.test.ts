import { expect, test } from "bun:test";
import { crossCheckNotes, withCrossCheck } from "../../../../scripts/core/cycle/review/cross-check.ts";
import { openPullStory, verdicts } from "../../../support/pull-story.ts";

const probeOf = (...files) => `for f in ${files.join(" ")}; do printf '%s\\t%s\\n' $f "$(cat $f)"; done`;

test("a difference that only the reviewer's probe shows sends a change back, until the description's shows it too", async () => {
  const script = {
    worker: ({ write, usual }) => write({ meant: "new", slip: "new" }) && { ...usual(), probe: probeOf("meant") },
    reviewer: ({ usual }) => ({ ...usual(), probe: probeOf("meant", "slip", "same") }),
  };
  await using story = openPullStory("local", { script, repos: { app: { meant: "old", slip: "old", same: "old" } } });
  await story.open("Apples");

  const [{ body }] = story.pull("Apples").reviews;
  expect(story.prompts("reviewer")[0]).toContain("1 of 1 case changed");
  expect(body).toContain("1 of 3 cases changed");
  expect(body).toContain("`slip` gave `old`, and now gives `new`");
  expect(body).not.toContain("`meant` gave");

  script.worker = () => ({ status: "done", reply: "It is meant.", probe: probeOf("meant", "slip") });
  delete script.reviewer;
  await story.next();

  expect(story.prompts("worker")[1].match(/`slip` gave|in meant slip same/g)).toHaveLength(2);
  expect(verdicts(story.pull("Apples"))).toEqual(["changes", "approved"]);
  expect(story.pull("Apples").reviews[1].body).toContain("no unexpected difference in 3 cases");
});

test("a probe that only the change breaks is a finding, and one that fails on the base is no evidence", () => {
  const review = { head: "h", verdict: "merge", summary: "Fine.", findings: [], reviewers: ["a"] };
  const failing = (reason, more) => [{ script: "x", probed: { is: "no-evidence", reason, ...more } }];
  const [onHead, onBase] = [failing("it fails with the change", { onlyOnHead: true }), failing("it fails on the base")];
  expect(withCrossCheck(review, onHead)).toMatchObject({ verdict: "revise", probe: "x", findings: [{ path: "" }] });
  expect(withCrossCheck(review, onBase)).toEqual(review);
  expect(crossCheckNotes([...onHead, ...onBase])).toEqual([
    expect.stringContaining("no evidence: it fails on the base"),
  ]);
});
