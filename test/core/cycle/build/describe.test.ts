import { expect, test } from "bun:test";
import { revisedText } from "../../../../scripts/core/cycle/build/describe.ts";
import { fitBody } from "../../../../scripts/core/forges/github/posting.ts";
import { describing, descriptionOf, pullBody } from "../../../../scripts/core/views/text/pull-text.ts";
import { changeWith } from "../../../support/proof.ts";
import { openPullStory, replies } from "../../../support/pull-story.ts";

const BYLINE = { org: "acme", owner: "Pat" };
const TASK = { id: "t1", size: "small", kind: "bug", source: "issue", fixer: null, issue: 12 };
const provedWith = (summary) => ({ change: { ...changeWith(""), title: "Apples", summary }, fingerprint: [] });
const bodyOf = (summary) => pullBody(TASK, provedWith(summary), BYLINE);
const unmarked = (body) => body.replace(/<!-- heartbeat:description .*\n\n/, "");
const revised = (last, body, next) =>
  revisedText({ ...TASK, pull: provedWith(last) }, { title: "Apples", body }, provedWith(next), BYLINE);

const FILLED = "Apples cost 5.\n\nPart of #12.\n\n**Not checked:** Windows.\n\n## Breaking changes\n\nNo more pears.";

test.each([
  ["with its marker", (body) => body],
  ["without one", unmarked],
  ["saved by a browser", (body) => body.replaceAll("\n", "\r\n")],
])("a description %s is read and reworked whole, though it reads like heartbeat's own lines", (_, as) => {
  const body = as(bodyOf(FILLED));
  expect(descriptionOf(body, FILLED)).toBe(FILLED);
  expect(revised(FILLED, body, FILLED)).toMatchObject({ body: bodyOf(FILLED), note: "" });
  expect(revised(FILLED, body, "New.")).toMatchObject({ body: bodyOf("New."), note: "" });

  const theirs = "Mine.\n\nCloses #7.\n\nShip it after the freeze.";
  const edited = revised("Mine.", as(bodyOf("Mine.").replace("Mine.", theirs)), "New.");
  expect(edited.body).toBe(bodyOf("New.").replace("New.", theirs));
  expect(edited.note).toMatch(/may be out of date.*\n\nNew\.$/);
});

test("what the owner writes between the description and the evidence is kept", () => {
  const body = bodyOf("Mine.").replace("Part of #12.", "Part of #12.\n\nShip it after the freeze.");
  expect(revised("Mine.", body, "New.").body).toBe(
    bodyOf("New.").replace("New.", "Mine.\n\nShip it after the freeze."),
  );
});

test("a person's description is read whole, and one that GitHub's limit cut still ends at its marker", () => {
  expect(descriptionOf(FILLED)).toBe(FILLED);
  expect(descriptionOf(fitBody(bodyOf(FILLED) + "x".repeat(70_000)))).toBe(FILLED);
});

test("the owner's ticks are carried to the same boxes, also by a run that is repeated", () => {
  const form = (words, [a, b, c, d]) => `${words}\n\n- [${a}] Yes\n- [${b}] Yes\n- [${c}] Tests\n- [${d}] Docs`;
  const [last, next] = [form("Old.", "  x "), form("New.", "  xx")];
  const once = revised(last, bodyOf(form("Old.", " X  ")), next);
  expect(once).toMatchObject({ body: bodyOf(form("New.", " x x")), note: "" });
  expect(revised(last, once.body, next)).toEqual(once);
});

test.each([
  ["- [x] Read [the guide][G]\n\n[g]: https://example.org/g 'Unseen'", "- [x] Read [the guide](https://example.org/g)"],
  ["[a], [a][] and `[a]`\n\n[a]: <b (c).md>", "[a](b%20%28c%29.md), [a](b%20%28c%29.md) and `[a]`"],
  ["![a][b]\n\n[b]: https://example.org\n[unused]: https://example.org", "&#33;[a](https://example.org)"],
  ["Fixes [it][a]\n\n[a]: https://example.org/1", "Fixes this: [it](https://example.org/1)"],
  ["[BREAKING]: pears", "[BREAKING]&#58; pears"],
])("the links of %j are published as %j", (summary, published) => expect(describing(summary)).toBe(published));

test("reviewers read the whole description, and after the owner's edit the new one in the reply", async () => {
  await using story = openPullStory("github");
  story.script.worker = ({ usual }) => ({ ...usual(), summary: FILLED });
  const [pull] = await story.open("Apples");
  expect(story.prompts("reviewer").map((prompt) => prompt.includes("No more pears."))).toEqual([true, true]);

  story.org.editIssue(pull, { body: pull.body.replace("cost 5.", "are dear.") });
  story.script.worker = ({ usual }) => ({ ...usual(), reply: "Done.", summary: "This breaks old carts." });
  story.org.comment(pull, "Make it 9.");
  await story.next();
  await story.act("pr-review");
  expect(descriptionOf(story.pull("Apples").body)).toBe(FILLED.replace("cost 5.", "are dear."));
  expect(replies(story.pull("Apples"))).toEqual([expect.stringContaining("may be out of date")]);
  expect(story.prompts("reviewer").at(-1)).toContain("This breaks old carts.");
});
