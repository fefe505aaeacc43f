import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { protection } from "../../../../scripts/base/files/paths.ts";
import { protectedAt } from "../../../../scripts/base/git/guides.ts";
import { taskVariables } from "../../../../scripts/core/cycle/task-brief.ts";
import { commitlint } from "../../../support/commitlint.ts";
import { FORGES } from "../../../support/org.ts";
import { openPullStory, replies } from "../../../support/pull-story.ts";
import { projectOf } from "../../proof/bench.ts";

/** A story whose repository has these files and these symbolic links. */
function storyWith(files, links, options = {}) {
  const story = openPullStory("local", { ...options, repos: { app: files }, env: { EVERY_PR_REVIEW: "off" } });
  for (const [path, target] of Object.entries(links)) {
    const link = join(story.org.gitDir("app"), path);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
  story.org.commit("app", { "more.txt": "" });
  return story;
}

const GUIDES = {
  "CLAUDE.md": "Follow @docs/style.md, ask @jo, see @package.json and @../up.md, but not `a @docs/code.md`.",
  "docs/style.md": "Use tabs. @deeper/[names].md @deeper/names.md @../CLAUDE.md",
  "docs/deeper/names.md": "Name things plainly.",
  "docs/code.md": "Only named in code.",
  "meta/real/rules.md": "Never use floats.",
  "meta/skills/a.md": "A skill.",
  "package.json": "{}",
  "CONTRIBUTING.rst": "Add a news fragment.\n\n.. include:: docs/more.rst",
  "docs/more.rst": "Wrap at 79.",
  ".github/PULL_REQUEST_TEMPLATE.md": "## Risk\n<!-- Say what could break. -->",
  ".github/PULL_REQUEST_TEMPLATE/release.md": "Only for a release.",
};
const LINKS = {
  "AGENTS.md": "meta/current/rules.md",
  "meta/current": "real",
  ".claude/skills": "../meta/skills",
  "docs/CONTRIBUTING.md": "../../outside.md",
  ".github/CONTRIBUTING.md": "CONTRIBUTING.md",
};

test("the worker gets each guide once, through links and imports, and the pull request template", async () => {
  await using story = storyWith(GUIDES, LINKS);
  await story.open("Apples");
  const [prompt] = story.prompts("worker");
  for (const words of [
    "Use tabs.",
    "Name things plainly.",
    "Never use floats.",
    "news fragment",
    "Wrap at 79.",
    "what could break",
  ])
    expect(prompt.split(words)).toHaveLength(2);
  expect(prompt).not.toMatch(/Only named in code|Only for a release/);
  for (const link of ["docs/CONTRIBUTING.md", ".github/CONTRIBUTING.md"])
    expect(prompt).toContain(`\`${link}\` leads to no file in the repository.`);
});

test("a folder's templates are all shown, each with its path, and one that is cut says so", async () => {
  const folder = ".github/PULL_REQUEST_TEMPLATE";
  const files = { [`${folder}/a.md`]: "Explain. ".repeat(2000), [`${folder}/b.md`]: `${"Why? ".repeat(1000)}LAST` };
  const { CONVENTIONS } = await taskVariables({ title: "", why: "" }, projectOf(files).revision);
  expect(CONVENTIONS).toMatch(/HTML would be shown as text.*\/a\.md`.*cut short.*\/b\.md`.*LAST\n```$/s);
});

const messageOf = (story) => story.org.git("app", "log", "-1", "--format=%B", story.pulls()[0].branch);

test.each(FORGES)("on the %s forge, a rework that only corrects the title rewords the commit", async (kind) => {
  await using story = openPullStory(kind);
  const [pull] = await story.open("Apples");
  expect(await commitlint(messageOf(story))).toContain("type-empty");

  const title = "fix(@acme/core): add apples";
  story.script.worker = () => ({ status: "done", title, reply: "Reworded." });
  story.org.comment(pull, "Make the title conventional.");
  await story.next();
  await story.next();

  expect(messageOf(story)).toBe(`${title}\n\nDoes Apples.`);
  expect(await commitlint(messageOf(story))).toEqual([]);
  expect(replies(story.pull(title))).toEqual([expect.stringContaining("Reworded.")]);
  expect(story.task("Apples")).toMatchObject({ handedOver: false, stage: "reviewed", head: story.pull(title).head });
});

test.each([
  ["local", "Jo", "", true],
  ["github", "Jo", "", true],
  ["local", "Jo", "sign_off = false", false],
  ["local", "dependabot[bot]", "", false],
  ["local", "dependabot[bot]", "sign_off = true", true],
])("on the %s forge, where %s signs off and the setting is %j, signing off is %j", async (kind, name, toml, signs) => {
  await using story = openPullStory(kind, { toml, env: { EVERY_PR_REVIEW: "off" } });
  const git = (...args) => story.org.git("app", "-c", `user.name=${name}`, ...args);
  for (const title of ["One", "Two"]) {
    const message = `${title}\n\nSigned-off-by: ${name} <jo@example.org>`;
    git("update-ref", "refs/heads/main", git("commit-tree", "main^{tree}", "-p", "main", "-m", message));
  }
  const [{ branch }] = await story.open("Apples");
  const author = git("log", "-1", "--format=%an <%ae>", branch);
  expect(messageOf(story)).toBe(`Apples\n\nDoes Apples.${signs ? `\n\nSigned-off-by: ${author}` : ""}`);
});

test("what instructions link to or import is protected like them, but for a manifest", async () => {
  await using story = storyWith(
    { ...GUIDES, "sub/AGENTS.md": "@later.md, **@bold.md**, [@linked.md](linked.md)" },
    LINKS,
  );
  const revision = { gitDir: story.org.gitDir("app"), sha: story.org.head("app") };
  const guarded = [
    "sub/bold.md",
    "sub/linked.md",
    "docs/style.md",
    "docs/deeper/[names].md",
    "meta/real/rules.md",
    "meta/current",
    "meta/skills/new.md",
    "sub/later.md",
  ];
  const free = ["docs/code.md", "docs/deeper/n.md", "docs/more.rst", "package.json", "jo", "README.md"];
  expect([...guarded, ...free].filter(protection(await protectedAt(revision, [])))).toEqual(guarded);

  story.script.worker = ({ write, usual }) => write({ "docs/style.md": "Anything goes.\n" }) && usual();
  await story.open("Apples");
  expect(story.pulls()).toEqual([]);
  expect(story.task("Apples").failures[0]).toBe("the change touches docs/style.md, which is protected");
  expect(story.prompts("worker")[0]).toMatch(/refused if it touches .*`docs\/style.md`/);
});
