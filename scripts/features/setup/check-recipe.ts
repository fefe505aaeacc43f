import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Revision } from "../../base/git/revision.ts";
import { MINUTE } from "../../base/time/time.ts";
import { projectOf } from "../../core/cycle/base.ts";
import { ECOSYSTEMS } from "../../core/ecosystems/index.ts";
import type { Harness } from "../../core/harness/harness.ts";
import type { FeatureJob } from "../../core/jobs/feature-jobs.ts";
import { proofContextOf } from "../../core/jobs/job-context.ts";
import { reposThatPlace, runnerFor } from "../../core/jobs/place.ts";
import type { Sandbox } from "../../core/jobs/sandbox/sandbox.ts";
import { openTemporary } from "../../core/jobs/sandbox/temporary.ts";
import { machineHas } from "../../core/jobs/tools.ts";
import type { OrgRepo } from "../../core/org/org.ts";
import { gist } from "../../core/proof/check-result.ts";
import type { Project, ProofContext } from "../../core/proof/context.ts";
import { leftOutText } from "../../core/proof/gaps.ts";
import { makeRecipe } from "../../core/proof/make-recipe.ts";
import { checksOf, type Recipe } from "../../core/proof/recipe.ts";
import { briefCommand } from "../../core/task/proof.ts";
import { type Found, failure, ok, warning } from "./finding.ts";
import { foundOnRunner } from "./on-runner.ts";

/** Why a command does not start in the sandbox, or null. */
type Start = (program: string) => Promise<string | null>;

/** The command that shows whether a call's program starts, if that is one of a toolchain's. */
function versionCallFor(line: string): string[] {
  const [program = ""] = line.split(" ");
  const owner = ECOSYSTEMS.find(({ programs }) => programs.includes(program));
  return owner ? [owner.commands.versionCall?.(line) ?? `${program} --version`] : [];
}

export function starter(sandbox: Sandbox, scratch: string): Start {
  const folder = join(scratch, "start");
  mkdirSync(folder);
  const faults = new Map<string, string | null>();
  return async (tool) => {
    if (!faults.has(tool)) {
      const argv = tool.split(" ");
      const ran = await sandbox.run({ argv, folder, network: { registries: true }, timeoutMs: 2 * MINUTE });
      faults.set(tool, ran.exit === 0 ? null : gist(ran.output) || ran.ended);
    }
    return faults.get(tool) ?? null;
  };
}

/** What can be told of a repository's recipe without running it. */
export async function checkRecipe(harness: Harness, repo: OrgRepo, revision: Revision, start: Start): Promise<Found[]> {
  const project = await projectOf(harness, repo, revision, []);
  const file = join(dirname(harness.settings.config.file), "repos.toml");
  const command = runnerFor(harness, reposThatPlace(harness, { is: "base", project }));
  return command
    ? foundOnRunner(harness, command, { name: "doctor-recipe", orders: file, project })
    : judgeRecipe(proofContextOf(harness), project, file, start, "cron");
}

/** The job `doctor-recipe`, whose orders are the path of repos.toml. */
export const recipeJob: FeatureJob = async (context, { orders, project }) => {
  await using temporary = openTemporary("doctor");
  return (
    project &&
    (await judgeRecipe(context, project, String(orders), starter(context.sandbox, temporary.path), "its runner"))
  );
};

async function judgeRecipe(
  context: ProofContext,
  repo: Project,
  file: string,
  start: Start,
  finder: string,
): Promise<Found[]> {
  const recipe = await makeRecipe(context, repo);
  const gaps = [
    ...(context.sandbox.kind === "none" ? recipe.notes : []),
    ...leftOutText(recipe.leftOut.filter(({ counts }) => counts)).map(({ text }) => text),
  ];
  const found = await judgeChecks(context, repo, file, recipe, start, finder);
  if (gaps.length === 0) return [found];
  const remedy = `Its pull requests say so. See \`heartbeat recipe ${repo.name}\`.`;
  return [found, warning(`${repo.name}: ${gaps.join(" ")}`, remedy)];
}

async function judgeChecks(
  context: ProofContext,
  repo: Project,
  file: string,
  recipe: Recipe,
  start: Start,
  finder: string,
): Promise<Found> {
  const checks = checksOf(recipe);
  const table = `under [repos.${repo.name}] in ${file}`;
  if (checks.length === 0)
    return warning(
      `${repo.name}: no checks were found, so its changes go unproven.`,
      `Name its \`test\` command ${table}.`,
    );

  const tools = [...new Set(recipe.jobs.flatMap((job) => job.tools))];
  const lacking: string[] = [];
  for (const tool of tools) if (!(await machineHas(context, tool))) lacking.push(tool);
  const missing = lacking.filter((tool) => !context.sandbox.which("micromamba") && !/^(pnpm|yarn|bun)(=|$)/.test(tool));
  if (missing.length > 0) {
    const text = `${repo.name}: ${finder} does not find ${missing.join(" or ")}, and there is no micromamba to fetch it.`;
    const remedy = `Install micromamba (see docs/proof.md) or ${missing.join(" and ")}, or set \`skip = true\` ${table}.`;
    const none = missing.length === tools.length && missing.every((tool) => !tool.includes("="));
    return { ...(none ? failure : warning)(text, remedy), missing };
  }
  const programs = new Set(
    checks.flatMap(({ calls, origin }) =>
      origin === "owner" ? [] : calls.flatMap(({ line }) => versionCallFor(line)),
    ),
  );
  for (const call of [...programs].filter((each) => context.sandbox.which(each.split(" ")[0] as string))) {
    const fault = await start(call);
    const program = call.slice(0, call.lastIndexOf(" "));
    const remedy = program.includes(" ")
      ? "Run `rustup component add clippy rustfmt`."
      : "Install it afresh, or name the folders that it needs in SANDBOX_MOUNTS. See docs/security.md.";
    if (fault) return failure(`${repo.name}: \`${program}\` does not start in the sandbox: ${fault}`, remedy);
  }
  const fetched = lacking.length > 0 ? ` (it fetches ${lacking.join(", ")})` : "";
  return ok(`${repo.name}: ${[...new Set(checks.map(({ command }) => briefCommand(command)))].join(" · ")}${fetched}`);
}
