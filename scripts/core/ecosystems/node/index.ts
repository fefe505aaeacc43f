import type { Ecosystem } from "../ecosystem.ts";
import { detect } from "./detect.ts";
import { LOCKFILES } from "./managers.ts";

export const node: Ecosystem = {
  name: "node",
  manifests: ["package.json"],
  lockfiles: Object.keys(LOCKFILES),
  sources: /\.([cm]?[jt]sx?|vue|svelte)$|(^|\/)(package(-lock)?\.json|pnpm-lock\.yaml)$/,
  env: (cache) => ({
    npm_config_cache: `${cache}/npm`,
    npm_config_update_notifier: "false",
    npm_config_audit: "false",
    npm_config_fund: "false",
    XDG_DATA_HOME: `${cache}/data`,
    YARN_CACHE_FOLDER: `${cache}/yarn`,
    YARN_GLOBAL_FOLDER: `${cache}/yarn-global`,
    BUN_INSTALL_CACHE_DIR: `${cache}/bun`,
    COREPACK_HOME: `${cache}/corepack`,
    COREPACK_ENABLE_AUTO_PIN: "0",
    HUSKY: "0",
  }),
  detect,
};
