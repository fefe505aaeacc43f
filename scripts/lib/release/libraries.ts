import { declaringEcosystem } from "../../core/ecosystems/index.ts";
import { isNobodysFault } from "../cycle/each-task.ts";
import { dependentsOf } from "../cycle/release-check/release-dependents.ts";
import { listFiles } from "../git/revision.ts";
import { mayAssemble } from "../harness/authority.ts";
import { headOf, type OrgRepo, topicIn } from "../harness/org.ts";
import { bullets, paragraphs, shortSha } from "../rules/text.ts";
import { lineOf } from "../state/releases.ts";
import { createTask, idFor, liveTasks, noteOnTask } from "../state/tasks.ts";
import { mainOf, type Org, type Run, releaseOf } from "./run.ts";

/** A repository that cannot be read is left out, or it would hold up every other one's release. */
async function dependents({ harness, org, dependents: known }: Org, library: OrgRepo): Promise<OrgRepo[]> {
  if (!known.has(library.id)) {
    const readable: OrgRepo[] = [];
    const unread = (error: unknown): null | Promise<never> => (isNobodysFault(error) ? Promise.reject(error) : null);
    for (const repo of org)
      if (!repo.settings.skip && (await headOf(harness, repo, "if-moved").catch(unread))) readable.push(repo);
    known.set(library.id, readable.includes(library) ? await dependentsOf(harness, library, readable) : []);
  }
  return known.get(library.id) ?? [];
}

/** The ids of a library and of all that build on it, directly or through others. */
async function downstream(org: Org, library: OrgRepo): Promise<Set<string>> {
  const found = new Map([[library.id, library]]);
  for (const repo of found.values()) for (const each of await dependents(org, repo)) found.set(each.id, each);
  return new Set(found.keys());
}

/** Repositories that need each other have no order, or each would wait for the other, and move its pin, for ever. */
const comesBefore = async (org: Org, a: OrgRepo, b: OrgRepo): Promise<boolean> =>
  (await downstream(org, a)).has(b.id) && !(await downstream(org, b)).has(a.id);

export async function librariesFirst(org: Org, repos: OrgRepo[]): Promise<OrgRepo[]> {
  if (repos.length < 2) return repos;
  // A library has all that its dependents have downstream, and itself.
  const sizes = new Map<OrgRepo, number>();
  for (const repo of repos) sizes.set(repo, (await downstream(org, repo)).size);
  return repos.toSorted((a, b) => (sizes.get(b) ?? 0) - (sizes.get(a) ?? 0));
}

/** Why a repository's release has to wait for a library's, if it has. Those that are `coming` are taken to ship first. */
export async function awaitedLibrary(org: Org, repo: OrgRepo, coming: readonly OrgRepo[] = []): Promise<string | null> {
  const { release } = lineOf(org.harness, repo);
  if (!release || release.deploy) return null;
  for (const library of org.org.filter(
    (each) => each !== repo && !coming.includes(each) && mayAssemble(each.settings),
  )) {
    const line = lineOf(org.harness, library);
    if (!(line.release || line.halted) || !(await comesBefore(org, library, repo))) continue;
    return `release ${release.name} waits for ${library.name}, which it needs, and ${line.halted ? "whose deploy failed" : "which ships first"}`;
  }
  return null;
}

async function askToMovePin(run: Run, dependent: OrgRepo): Promise<void> {
  const { harness, repo } = run;
  const { name, landedAs, members } = releaseOf(run);
  const subject = `Move the pin of ${repo.name} to `;
  const files = await listFiles(await mainOf({ harness, repo: dependent }, "if-moved"));
  const words = {
    title: `${subject}${shortSha(landedAs ?? "")}`,
    why: paragraphs(
      `${repo.name} has shipped release ${name}, at commit ${landedAs}, with:`,
      bullets(members.map(({ title }) => title)),
      `Move this repository's pin of ${repo.name} to that commit, or to the version that it states, lockfile included, and adapt what that breaks. Decline if nothing pins it, or if the pin is there already.`,
    ),
  };
  // One that no worker has begun simply aims further.
  const waiting = liveTasks(harness).find(
    (task) =>
      task.repoId === dependent.id && task.source === "pin" && task.stage === "ready" && task.title.startsWith(subject),
  );
  const task = waiting
    ? await noteOnTask(harness, waiting, words)
    : await createTask(
        harness,
        {
          ...words,
          id: idFor("pin", dependent.id, repo.id, landedAs ?? ""),
          ...topicIn(dependent),
          size: "small",
          kind: "deps",
          source: "pin",
          stage: "ready",
          picked: `${repo.name} has shipped, so it was not ranked.`,
          paths: files.filter((path) => !path.includes("/") && declaringEcosystem(path)),
        },
        `${repo.name} has shipped release ${name}`,
      );
  run.say(`${dependent.name} gets task ${task.id}, to move its pin`);
}

/** Gives each dependent a task to move its pin. Nothing of a private library goes to a public one. */
export async function askToMovePins(run: Run): Promise<void> {
  for (const dependent of await dependents(run, run.repo))
    if ((dependent.private || !run.repo.private) && (await comesBefore(run, run.repo, dependent)))
      await askToMovePin(run, dependent);
}
