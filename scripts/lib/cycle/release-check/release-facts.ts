import { fromJson, fromToml, table } from "../../../core/ecosystems/manifest.ts";
import { git } from "../../git/git.ts";
import { listFiles, type Revision, readFileAt } from "../../git/revision.ts";
import { isChangelog } from "../../rules/paths.ts";
import { lastRelease, type Tag, versionOfTag } from "../../rules/version.ts";

export interface ReleaseFacts {
  last: { tag: string; version: string; at: number } | null;
  /** The version that the manifest states. */
  stated: string | null;
  /** The subjects of the commits since the last release, newest first. */
  commits: string[];
  changelog: string;
}

async function statedVersion(head: Revision): Promise<string | null> {
  const text = async (path: string): Promise<string> => (await readFileAt(head, path)) ?? "";
  const [cargo, python] = [fromToml(await text("Cargo.toml")), fromToml(await text("pyproject.toml"))];
  const tables = [
    table(cargo, "package"),
    table(cargo, "workspace", "package"),
    fromJson(await text("package.json")),
    table(python, "project"),
    table(python, "tool", "poetry"),
  ];
  return (
    tables.map(({ version }) => (typeof version === "string" ? versionOfTag(version) : null)).find(Boolean) ?? null
  );
}

async function tagsOf({ gitDir, sha }: Revision): Promise<Tag[]> {
  const list = async (merged: boolean): Promise<Tag[]> => {
    const format = "--format=%(refname:strip=2) %(creatordate:unix)";
    const rows = await git(gitDir, ["for-each-ref", `--${merged ? "" : "no-"}merged=${sha}`, format, "refs/tags"]);
    return [...rows.matchAll(/^(\S+) (\d+)$/gm)].map(([, tag = "", at]) => ({ tag, at: Number(at) * 1000, merged }));
  };
  return [...(await list(true)), ...(await list(false))];
}

export async function releaseFacts(head: Revision, repo: string): Promise<ReleaseFacts> {
  const last = lastRelease(await tagsOf(head), repo);
  const log = await git(head.gitDir, [
    "log",
    "-200",
    "--no-merges",
    "--format=%h %cs %s",
    head.sha,
    ...(last ? [`^refs/tags/${last.tag}`] : []),
  ]);
  const changelog = (await listFiles(head)).find((path) => !path.includes("/") && isChangelog(path));
  return {
    last,
    stated: await statedVersion(head),
    commits: log.split("\n").filter(Boolean),
    changelog: (changelog && (await readFileAt(head, changelog))) || "",
  };
}
