import type { Ecosystem } from "../ecosystem.ts";
import { fromJson, table } from "../manifest.ts";
import { looksLikeTest } from "../test-files.ts";
import { commands } from "./commands.ts";
import { dependencies } from "./dependencies.ts";
import { detect } from "./detect.ts";
import { LOCKFILES } from "./managers.ts";
import { nvmDefault } from "./nvm.ts";
import { registry } from "./registry.ts";
import { RUNNERS } from "./runners.ts";
import { sharedInstall } from "./shared-install.ts";
import { tools } from "./tools.ts";

const isTest = (path: string): boolean =>
  /\.[cm]?[jt]sx?$/.test(path) && (looksLikeTest(path) || /\.test-d\.ts$/.test(path));

/**
 * Left to itself, pnpm passes over a store on another mount, such as an overlay, and downloads all again. It would also
 * keep there what one commit's install scripts built. It reads the first prefix up to version 10, and then the second.
 */
const pnpmEnv = (cache: string): Record<string, string> =>
  Object.fromEntries(
    ["npm_config", "pnpm_config"].flatMap((prefix) => [
      [`${prefix}_store_dir`, `${cache}/data/pnpm/store`],
      [`${prefix}_side_effects_cache`, "false"],
    ]),
  );

export const node: Ecosystem = {
  name: "node",
  order: 20,
  manifests: ["package.json"],
  lockfiles: Object.keys(LOCKFILES),
  sources: /\.([cm]?[jt]sx?|vue|svelte)$|(^|\/)(package(-lock)?\.json|pnpm-lock\.yaml)$/,
  litter: ["node_modules", ".eslintcache"],
  env: (cache, _siblings, lockfiles) => ({
    npm_config_cache: `${cache}/npm`,
    // Outside the cache, so that a run which fetches nothing leaves that as it was.
    npm_config_logs_dir: `${cache}/../npm-logs`,
    npm_config_update_notifier: "false",
    npm_config_audit: "false",
    npm_config_fund: "false",
    XDG_DATA_HOME: `${cache}/data`,
    // Only then, since npm warns of settings that it does not know.
    ...(lockfiles.some((path) => path.endsWith("pnpm-lock.yaml")) && pnpmEnv(cache)),
    YARN_CACHE_FOLDER: `${cache}/yarn`,
    YARN_GLOBAL_FOLDER: `${cache}/yarn-global`,
    BUN_INSTALL_CACHE_DIR: `${cache}/bun`,
    COREPACK_HOME: `${cache}/corepack`,
    COREPACK_ENABLE_AUTO_PIN: "0",
    HUSKY: "0",
  }),
  commands,
  detect,
  sharedInstall,
  tools,
  tests: {
    isTest,
    declares: /^\s*(await )?(\w+\.)?(it|test)(\.\w+)?\s*\(/,
    skips: /\b(it|test|describe|t)\.(skip|todo|only)\b|\bx(it|describe|test)\s*\(|\bskip:\s*(true|["'])/,
    runners: RUNNERS,
    support: /\.snap(shot)?$|(^|\/)(jest|vitest)[.-]setup\.\w+$|(^|\/)(setupTests\.\w+$|tap-snapshots\/)/,
  },
  image: { name: "node", tool: "nodejs" },
  programs: ["node", "npm", "pnpm", "yarn", "bun"],
  sandbox: {
    programs: ["node", "npm", "pnpm", "yarn"],
    chosenVersion: nvmDefault,
    folders: [".volta/bin", ".local/share/fnm/aliases/default/bin", ".local/share/pnpm", ".npm-global/bin", ".bun/bin"],
    managers: [{ variable: "VOLTA_HOME", bin: ".volta/bin", root: ".volta" }],
    privateFolders: [".nvm"],
    env: { NPM_CONFIG_UPDATE_NOTIFIER: "false" },
  },
  didNotBuild:
    /ERR_MODULE_NOT_FOUND|Cannot find (module|package)|does not provide an export named|Export named .* not found|\bSyntaxError: (Unexpected (token|identifier|end of input|string|number)|Invalid or unexpected|missing \) )(?!.*JSON)|\berror TS\d+|Test suite failed to run/,
  checkSettings: {
    files:
      /(^|\/)(\.(eslint|prettier|mocha|tap|nyc|c8|npm|yarn)(rc|ignore)(\.\w+)?|(eslint|prettier|jest|vitest|ava|playwright)\.config\.\w+|vitest\.workspace\.\w+|biome\.jsonc?|tsconfig[\w.-]*\.json|bunfig\.toml|turbo\.jsonc?)$/,
    manifest: {
      name: "package.json",
      keys: "scripts jest mocha ava tap c8 nyc eslintConfig prettier standard xo".split(" "),
      members: ["workspaces"],
    },
  },
  buildScripts: {
    files:
      /(^|\/)(binding\.gyp|\.pnpmfile\.[cm]js|(vite|webpack|rollup|esbuild|next|astro|svelte|babel|postcss)\.config\.\w+)$/,
  },
  dependencies,
  registry,
  async ownPackage(tree) {
    const manifest = fromJson(await tree.read("package.json"));
    // The root of a workspace is no package.
    return manifest.private && manifest.workspaces ? [] : [manifest];
  },
  publicApi: {
    files: /\.[cm]?[jt]sx?$/,
    declaration:
      /^(?:export (?:(?:default|declare|async|abstract) )*(?:function\*?|class|const|let|interface|type|enum) |(?:module\.)?exports\.)([\w$]+)(?: ?(?:= ?)?(?:async )?(?:<[^(\n]*>)?\([^)]*\))?/gm,
    async isLibrary(root) {
      const { private: unpublished, main, exports, types } = fromJson(await root.read("package.json"));
      return !unpublished && Boolean(main ?? exports ?? types ?? root.has("index.js"));
    },
  },
  scriptRunner: {
    program: /\b(?:npm|pnpm|yarn|bun)\b([^\n;&|]*)/g,
    scripts: async (tree) => table(fromJson(await tree.read("package.json")), "scripts"),
  },
};
