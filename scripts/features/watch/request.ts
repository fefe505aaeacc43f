import { formatDuration } from "../../base/time/time.ts";

const MAX_REDIRECTS = 10;
const MAX_PAGE_BYTES = 5 * 2 ** 20;

export interface Asking {
  timeoutMs: number;
  /** Without it, only the headers are read. */
  withBody?: boolean;
  /** The owner's own address, where `url` came from a page. */
  from?: string;
}

interface Answer {
  /** Where the redirects led. */
  url: string;
  type: string;
  body: string;
}

/** `fault` goes after the name of what was asked, and holds no address. */
export type Asked = Answer | { fault: string };

/** A public page, or whoever has taken it over, must not be able to aim this machine at its own network. */
export async function mayLeadTo(
  from: URL,
  to: URL,
  isNearby: (host: string) => Promise<boolean> = resolvesNearby,
): Promise<boolean> {
  if (!/^https?:$/.test(to.protocol)) return false;
  return to.hostname === from.hostname || !(await isNearby(to.hostname)) || isNearby(from.hostname);
}

async function resolvesNearby(host: string): Promise<boolean> {
  // Loaded here, since most sites never lead to another host.
  const { lookup } = await import("node:dns/promises");
  const { isPublic } = await import("../../core/jobs/sandbox/public-address.ts");
  const found = await lookup(host.replace(/^\[|\]$/g, ""), { all: true });
  return found.some(({ address }) => !isPublic(address));
}

async function readStart(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= MAX_PAGE_BYTES) break;
  }
  return Buffer.concat(chunks).toString();
}

async function follow(start: URL, { withBody, from }: Asking, signal: AbortSignal): Promise<Asked> {
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!(await mayLeadTo(from ? new URL(from) : start, url)))
      return { fault: "leads off the public web, so it was not followed" };
    const response = await fetch(url, { signal, redirect: "manual", headers: { "user-agent": "heartbeat" } });
    const { ok, status, headers } = response;
    if (ok) {
      const body = withBody ? await readStart(response) : "";
      return { url: url.href, type: headers.get("content-type") ?? "", body };
    }
    const next = status < 400 && headers.get("location");
    if (!next) return { fault: `answers with HTTP ${status}` };
    url = new URL(next, url);
  }
  return { fault: "redirects without end" };
}

/** One GET, which has to end in a 2xx within its time. It never throws. */
export async function request(url: string, asking: Asking): Promise<Asked> {
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, AbortSignal.timeout(asking.timeoutMs)]);
  try {
    return await follow(new URL(url), asking, signal);
  } catch (error) {
    if (signal.aborted) return { fault: `does not answer within ${formatDuration(asking.timeoutMs)}` };
    // Its message may quote the address.
    const { code, name } = error as NodeJS.ErrnoException;
    return { fault: `cannot be reached (${code ?? name})` };
  } finally {
    done.abort();
  }
}
