import type { Registry } from "../registry.ts";

export const registry: Registry = {
  hosts: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
  mirrors({ keys, address }) {
    const npm = keys("/etc/npmrc", ".npmrc");
    const lines = [...npm].flatMap(([key, value]) => {
      const url = /^(@[\w.-]+:)?registry$/.test(key) && address(value);
      return url ? [`${key}=${url}\n`] : [];
    });
    const url = address(npm.get("registry"))?.replace(/\/$/, "");
    return {
      env: { BUN_CONFIG_REGISTRY: url, COREPACK_NPM_REGISTRY: url, YARN_NPM_REGISTRY_SERVER: url },
      inHome: { ".npmrc": lines.join("") },
    };
  },
  publish: { command: /^p?npm publish\b/, alreadyThere: /cannot publish over the previously published/i },
};
