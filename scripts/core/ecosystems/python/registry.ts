import type { Registry } from "../registry.ts";

export const registry: Registry = {
  hosts: ["pypi.org", "files.pythonhosted.org"],
  mirrors({ keys, address }) {
    const pip = keys("/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf");
    const extra = pip.get("extra-index-url")?.split(/\s+/);
    return {
      env: {
        PIP_INDEX_URL: address(pip.get("index-url")),
        PIP_EXTRA_INDEX_URL: extra?.flatMap((url) => address(url) ?? []).join(" "),
        PIP_TRUSTED_HOST: pip.get("trusted-host"),
      },
    };
  },
};
