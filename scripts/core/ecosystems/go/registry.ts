import type { Registry } from "../registry.ts";

export const registry: Registry = {
  hosts: ["proxy.golang.org", "sum.golang.org"],
  mirrors({ keys, address }) {
    const go = keys(".config/go/env");
    const proxies = go.get("GOPROXY")?.replace(/[^,|]+/g, (entry) => {
      if (entry === "direct" || entry === "off") return entry;
      return address(entry.includes("://") ? entry : `https://${entry}`) ?? "direct";
    });
    return {
      env: {
        GOPROXY: proxies,
        GOSUMDB: go.get("GOSUMDB") === "off" ? "off" : undefined,
        GONOSUMDB: go.get("GONOSUMDB") ?? go.get("GOPRIVATE"),
      },
    };
  },
};
