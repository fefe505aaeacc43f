export interface ProxySettings {
  readonly HTTPS_PROXY?: string;
  readonly NO_PROXY: readonly string[];
}

const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

/** As curl reads NO_PROXY: a name stands for its subdomains too, and a range only for a host that is given as an address. */
function isExempt(entry: string, host: string, port: number): boolean {
  if (entry === "*") return true;
  // Loaded here, since most ticks have no proxy.
  const { BlockList, isIP }: typeof import("node:net") = require("node:net");
  const [, network = "", bits] = /^(.*)\/(\d+)$/.exec(entry) ?? [];
  if (bits) {
    if (!isIP(host) || isIP(network) !== isIP(host) || Number(bits) > (isIP(host) === 6 ? 128 : 32)) return false;
    const family = isIP(host) === 6 ? "ipv6" : "ipv4";
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const [, named = entry, only = port] = (isIP(entry) ? null : /^(.*):(\d+)$/.exec(entry)) ?? [];
  const name = unbracketed(named).replace(/^\*?\./, "");
  return Number(only) === port && (host === name || host.endsWith(`.${name}`));
}

/** The URL of the proxy that leads to this address, or null where it is reached directly. */
export function proxyFor({ HTTPS_PROXY, NO_PROXY }: ProxySettings, url: string): string | null {
  if (!HTTPS_PROXY) return null;
  const { hostname, port, protocol } = new URL(url);
  const number = Number(port || (protocol === "http:" ? 80 : 443));
  return NO_PROXY.some((entry) => isExempt(entry, unbracketed(hostname), number)) ? null : HTTPS_PROXY;
}
