import type { Tree } from "../../../base/git/tree.ts";
import type { SharedInstall } from "../ecosystem.ts";
import { fromJson, type Table, table } from "../manifest.ts";

const NPM_INSTALL =
  /^npm (ci|install|i)( --(prefer-offline|no-audit|no-fund|no-progress|silent|quiet|ignore-scripts|legacy-peer-deps|no-package-lock))*$/;
const OTHER_INSTALL =
  /^(pnpm i|pnpm install|yarn|yarn install)( --(frozen-lockfile|prefer-offline|silent|non-interactive|no-progress))*$/;
const INPUTS =
  /(^|\/)(package(-lock)?\.(json5?|yaml)|npm-shrinkwrap\.json|pnpm-\w+\.yaml|yarn\.lock|\.(npm|yarn)rc(\.yml)?|\.pnpmfile\.\w+|binding\.gyp)$|\.(tgz|tar|tar\.gz)$/;
/** npm builds a package from git or from a folder, with that package's own scripts. */
const TARBALL = /^https?:|^file:(?!\/|~|.*\.\.).*\.(tgz|tar|tar\.gz)$/;

type Halves = Omit<SharedInstall, "inputs" | "undo">;

const manifestsIn = (tree: Tree): string[] => tree.files.filter((path) => /(^|\/)package\.json$/.test(path));
const besideManifests = (tree: Tree): string[] =>
  manifestsIn(tree).map((path) => path.replace(/package\.json$/, "node_modules"));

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

async function byNpm(command: string, tree: Tree): Promise<Halves | null> {
  const settings = await tree.read(".npmrc");
  if (/ignore-scripts|install-links/.test(settings)) return null;
  const scripts = Object.keys(table(fromJson(await tree.read("package.json")), "scripts"));
  // Without the flags that change no file, so that CI's command and the usual one share their files.
  const flags = ["--ignore-scripts", ...(command.match(/--(legacy-peer-deps|no-package-lock)/g) ?? [])].join(" ");
  const verb = command.startsWith("npm ci") ? "ci" : "install";

  if (!tree.has("npm-shrinkwrap.json", "package-lock.json")) {
    if (verb === "ci" || !/(dependencies|workspaces)"/i.test(await tree.read("package.json"))) return null;
    return {
      // In a member of a workspace, npm would install at the root.
      unpack: `[ "$(npm prefix)" != "$(pwd -P)" ] || npm install ${flags}`,
      folders: besideManifests(tree),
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
    unpack: `npm ${verb} --prefer-offline ${flags}`,
    folders: [...new Set(packages.flatMap(([path]) => /^(.*?\/)??node_modules(?=\/)/.exec(path)?.[0] ?? []))],
    finish: scriptsOf(command, scripts, rebuilds),
  };
}

/** With these, pnpm writes elsewhere, or what it writes depends on more files than its manifests. */
const PNPM_SETTINGS =
  /ignore-?scripts|node-?linker|(modules|store|lockfile)-?dir|virtual-?store|workspace-?lockfile|pnpmfile|inject/i;
const PNPM_SOURCES = /(patched|config)Dependencies|\btype: [a-z]|tarball: (?!(https?:|file:(?![/~]|.*\.\.)).*\.tgz)/;
/** `pnpm install` and `pnpm rebuild` differ in which of these they run. */
const PNPM_SCRIPTS = /"(pnpm:devPreinstall|prepublish|preprepare|postprepare)"\s*:/;

async function byPnpm(_command: string, tree: Tree): Promise<Halves | null> {
  const lockfile = await tree.read("pnpm-lock.yaml");
  const settings = `${await tree.read(".npmrc")} ${await tree.read("pnpm-workspace.yaml")}`;
  if (!lockfile || PNPM_SOURCES.test(lockfile) || PNPM_SETTINGS.test(settings)) return null;
  if (tree.files.some((path) => /(^|\/)(\.pnpmfile\.\w+|package\.(json5|yaml))$/.test(path))) return null;
  const manifests = (await Array.fromAsync(manifestsIn(tree), (path) => tree.read(path))).join();
  // A member's program is linked by what its file holds.
  if (PNPM_SCRIPTS.test(manifests) || (lockfile.includes("link:") && /"bin"\s*:/.test(manifests))) return null;
  return {
    // A hard link could be written to through the job's own cache.
    unpack: "pnpm install --frozen-lockfile --prefer-offline --ignore-scripts --package-import-method=copy",
    folders: besideManifests(tree),
    finish: `pnpm rebuild --pending${/^packages:/m.test(await tree.read("pnpm-workspace.yaml")) ? " --recursive --include-workspace-root" : ""}`,
    holdsPaths: true,
  };
}

/** Without its record of an install, Yarn 1 runs every script, and copies only the files that differ from its cache. */
async function byYarn(command: string, tree: Tree): Promise<Halves | null> {
  const lockfile = await tree.read("yarn.lock");
  const sources = [...lockfile.matchAll(/^ {2}resolved "?([^"#\n]+)/gm)].map(([, source]) => source);
  if (!lockfile.includes("# yarn lockfile v1") || tree.has(".yarnrc", ".yarnrc.yml")) return null;
  if (!sources.every((source = "") => TARBALL.test(source) && source.endsWith(".tgz"))) return null;
  return {
    unpack: "yarn install --frozen-lockfile --prefer-offline --ignore-scripts && rm node_modules/.yarn-integrity",
    folders: besideManifests(tree),
    finish: command,
  };
}

/** An install in two halves: unpacking, which manifests and lockfile decide, and the scripts, which may read any file. */
export async function sharedInstall(
  command: string,
  tree: Tree,
  variables: readonly string[],
): Promise<SharedInstall | null> {
  if (!NPM_INSTALL.test(command) && !OTHER_INSTALL.test(command)) return null;
  if (variables.some((name) => /^(NODE_(ENV|OPTIONS)$|p?npm_config_|YARN_)/i.test(name))) return null;
  if (tree.files.some((path) => /(^|\/)node_modules(\/|$)/.test(path))) return null;
  const split = command.startsWith("npm") ? byNpm : command.startsWith("yarn") ? byYarn : byPnpm;
  const halves = await split(command, tree);
  // Where it is a mount point, it can only be emptied.
  return halves && { ...halves, inputs: INPUTS, undo: "rm -rf node_modules 2>/dev/null || :" };
}
