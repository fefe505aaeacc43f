import { atMost } from "./figures.ts";
import { expectCount, openInstall, WHOLE_SLATE } from "./install.ts";

/** What the GitHub stand-in is asked by a `reconcile` that follows another. */
async function unchanged(install, repos) {
  const { requests } = install.org;
  await install.run("reconcile");
  const before = requests.length;
  await install.run("reconcile");
  const { git = [], api = [] } = Object.groupBy(requests.slice(before), ({ git }) => (git ? "git" : "api"));
  const open = install.org.pulls().length;
  const which = `${repos} repositories, ${open} open pull requests`;
  return { git, figure: atMost(2 + Math.ceil(repos / 100) + 4 * open, "", `GitHub requests: ${which}`, api.length) };
}

export async function reconcile() {
  const looks = [];
  for (const repos of [15, 150]) {
    await using install = openInstall("github", { repos, sizes: WHOLE_SLATE });
    looks.push(await unchanged(install, repos));
    await install.run("tick");
    expectCount("pull requests", install.org.pulls(), 5);
    looks.push(await unchanged(install, repos));
  }
  const fetches = looks.flatMap(({ git }) => git).length;
  return [...looks.map(({ figure }) => figure), atMost(0, "", "Requests by git, in all four", fetches)];
}
