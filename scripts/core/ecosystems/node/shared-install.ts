import type { Tree } from "../../../base/git/tree.ts";
import type { SharedInstall } from "../ecosystem.ts";
import { fromJson, type Table, table } from "../manifest.ts";

const PLAIN_INSTALL =
  /^npm (ci|install|i)( --(prefer-offline|no-audit|no-fund|no-progress|silent|quiet|ignore-scripts|legacy-peer-deps|no-package-lock))*$/;
const INPUTS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|\.npmrc|binding\.gyp)$|\.(tgz|tar|tar\.gz)$/;
/** npm builds a package from git or from a folder, with that package's own scripts. */
const TARBALL = /^https?:|^file:(?!\/|~|.*\.\.).*\.(tgz|tar|tar\.gz)$/;

const packagesIn = (lockfile: string): [path: string, entry: Table][] =>
  Object.entries(table(fromJson(lockfile).packages)).map(([path, entry]) => [path, table(entry)]);

/** Whether it lists packages, all of which are tarballs or links within the folder. */
function onlyUnpacks(lockfile: string): boolean {
  const packages = packagesIn(lockfile);
  return (
    packages.some(([path]) => path.includes("node_modules/")) &&
    packages.every(
      ([path, { link, resolved }]) =>
        !/^\/|(^|\/)\.\.(\/|$)/.test(path) && (link || !resolved || TARBALL.test(String(resolved))),
    )
  );
}

/** What `npm install` runs once all is unpacked. */
function scriptsOf(command: string, scripts: readonly string[], rebuilds: boolean): string {
  const own = ["prepublish", "preprepare", "prepare", "postprepare"].filter((name) => scripts.includes(name));
  // `npm run` takes a script's `pre` and `post` along.
  const called = own.filter((name) => !own.includes("prepare") || !/^(pre|post)prepare$/.test(name));
  const finish = command.includes("--ignore-scripts")
    ? [rebuilds && "npm rebuild --ignore-scripts"]
    : [rebuilds && "npm rebuild", ...called.map((name) => `npm run ${name}`)];
  return finish.filter(Boolean).join(" && ") || "true";
}

/** An install in two halves: unpacking, which manifests and lockfile decide, and the scripts, which may read any file. */
export async function sharedInstall(
  command: string,
  tree: Tree,
  variables: readonly string[],
): Promise<SharedInstall | null> {
  if (!PLAIN_INSTALL.test(command) || variables.some((name) => /^(NODE_(ENV|OPTIONS)$|npm_config_)/i.test(name)))
    return null;
  if (tree.files.some((path) => /(^|\/)node_modules(\/|$)/.test(path))) return null;
  const settings = await tree.read(".npmrc");
  if (/ignore-scripts|install-links/.test(settings)) return null;
  const scripts = Object.keys(table(fromJson(await tree.read("package.json")), "scripts"));
  // Without the flags that change no file, so that CI's command and the usual one share their files.
  const flags = ["--ignore-scripts", ...(command.match(/--(legacy-peer-deps|no-package-lock)/g) ?? [])].join(" ");
  const verb = command.startsWith("npm ci") ? "ci" : "install";

  if (!tree.has("npm-shrinkwrap.json", "package-lock.json")) {
    if (verb === "ci" || !tree.has("package.json")) return null;
    return {
      inputs: INPUTS,
      // In a member of a workspace, npm would install at the root.
      unpack: `[ "$(npm prefix)" != "$(pwd -P)" ] || npm install ${flags}`,
      folders: tree.files.flatMap((path) => /^(.*\/|)package\.json$/.exec(path)?.[1]?.concat("node_modules") ?? []),
      finish: scriptsOf(command, scripts, true),
      unpinned: {
        lockfile: "package-lock.json",
        isWhole: (read) => onlyUnpacks(read("node_modules/.package-lock.json")),
      },
    };
  }

  const lockfile = (await tree.read("npm-shrinkwrap.json")) || (await tree.read("package-lock.json"));
  if (`${settings} ${command}`.includes("package-lock") || !onlyUnpacks(lockfile)) return null;
  const packages = packagesIn(lockfile);
  const rebuilds =
    packages.some(([, { link, hasInstallScript }]) => link || hasInstallScript) ||
    scripts.some((name) => /^(pre|post)?install$/.test(name)) ||
    tree.has("binding.gyp");
  return {
    inputs: INPUTS,
    unpack: `npm ${verb} --prefer-offline ${flags}`,
    folders: [...new Set(packages.flatMap(([path]) => /^(.*?\/)??node_modules(?=\/)/.exec(path)?.[0] ?? []))],
    finish: scriptsOf(command, scripts, rebuilds),
  };
}
