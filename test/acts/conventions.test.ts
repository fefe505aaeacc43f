import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { openPullStory } from "../support/pull-story.ts";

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
  expect(prompt).not.toContain("Only named in code.");
  for (const link of ["docs/CONTRIBUTING.md", ".github/CONTRIBUTING.md"])
    expect(prompt).toContain(`\`${link}\` leads to no file in the repository.`);
});
