import { Octokit } from "@octokit/core";
import { type PaginateInterface, paginateRest } from "@octokit/plugin-paginate-rest";
import { messageOf, Problem } from "../../../base/problem.ts";
import { type ProxySettings, proxyFor } from "../../../base/settings/proxy.ts";
import { type Clock, HOUR, iso, MINUTE, SECOND } from "../../../base/time/time.ts";
import type { AppKeys, AppName } from "./app-keys.ts";
import { failureOf, type HttpError, isHttpError, rateLimitWait } from "./failure.ts";
import { timedCache } from "./timed-cache.ts";

export interface Access {
  apiUrl: string;
  proxy?: ProxySettings;
  apps: Record<AppName, AppKeys>;
  clock: Clock;
  /** Told of each token before it is used, so that it can be masked. */
  onSecret: (token: string) => void;
  onAnswer?: (answer: Answer) => void;
}

/** How one request to the API went. It holds no header and no body, but for GitHub's words on a failure. */
export interface Answer {
  request: string;
  status: number | null;
  /** By which GitHub's support finds it. */
  id?: string;
  said?: string;
}

/** Narrows a token to one repository's contents. */
export interface Scope {
  repoId: string;
  contents: "read" | "write";
}

export interface Connection {
  /** Acts as the installation. Every failure is a Problem. */
  api: Octokit & { paginate: PaginateInterface };
  token(scope?: Scope): Promise<string>;
  /** Call it when the token was refused. True, after a short wait, if the token is new enough for that to pass. */
  waitIfNew(token: string): Promise<boolean>;
  slug(): Promise<string>;
}

type Reply = { status: number; data: unknown };

export const RETRY_WAITS = [SECOND, 4 * SECOND];
const LONGEST_WAIT = 2 * MINUTE;
// A token lasts an hour, and a git process that is handed one may run for twenty minutes.
const TOKEN_USE = 40 * MINUTE;
// Not all of GitHub's servers know a token at once. Octokit's own App client allows them five seconds.
const TOKEN_IS_NEW = 7 * SECOND;
const CREATES_POST = /^POST .*\/(issues|pulls|comments|reviews|releases)$/;
const WRITES = /^(POST|PATCH|PUT|DELETE) .*\/repos\/[^/]+\/[^/]+\/(?!git\/)/;

const QUIET = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };

function timedFetch(url: string, init: RequestInit, settings?: ProxySettings): Promise<Response> {
  const headers = { ...init.headers, "x-github-api-version": "2022-11-28" };
  const via = settings && proxyFor(settings, url);
  // Where config.env names a proxy, the environment's variables have no say.
  const proxy = via ? { url: via, respectNoProxy: false } : settings?.HTTPS_PROXY ? false : undefined;
  return fetch(url, { ...init, headers, proxy, signal: AbortSignal.timeout(MINUTE) });
}

export const clientFor = (apiUrl: string, proxy?: ProxySettings): typeof Octokit =>
  Octokit.defaults({
    baseUrl: apiUrl.replace(/\/+$/, ""),
    userAgent: "heartbeat",
    log: QUIET,
    request: { fetch: (url: string, init: RequestInit) => timedFetch(url, init, proxy) },
  });

/** One App's way to GitHub. It makes no request until it is used, and waits only on the clock. */
export function connect({ apiUrl, proxy, apps, clock, onSecret, onAnswer }: Access, name: AppName): Connection {
  const { appId, installationId, privateKey } = apps[name];
  const Client = clientFor(apiUrl, proxy);
  let app: Promise<Octokit> | undefined;
  const api = new (Client.plugin(paginateRest))();
  const [tokens, slugs] = [timedCache<string>(clock, TOKEN_USE), timedCache<string>(clock, HOUR)];
  const madeAt = new Map<string, number>();
  let [limitedUntil, lastWrite, writes] = [0, 0, Promise.resolve()];

  async function withRetry<T extends Reply>(request: string, send: () => Promise<T>): Promise<T> {
    const limited = (): Problem =>
      new Problem("forge-outage", `GitHub's rate limit holds the ${name} App until ${iso(limitedUntil)}.`);
    if (clock.now() < limitedUntil && limitedUntil - clock.now() <= HOUR + MINUTE) throw limited();
    for (let attempt = 0; ; attempt++) {
      try {
        const response = await send();
        // Octokit hands back a body that was cut off as text, which its paging would take for an empty page.
        if (typeof response.data !== "object") throw Object.assign(new Error("it was cut off"), { status: 502 });
        return response;
      } catch (error) {
        if (!isHttpError(error)) throw error;
        const [backoff, limit] = [RETRY_WAITS[attempt], rateLimitWait(error, clock.now())];
        if (limit !== null && (backoff === undefined || limit > LONGEST_WAIT)) {
          limitedUntil = clock.now() + limit;
          throw limited();
        }
        if (error.status === 401) tokens.forget("");
        // A post may have been made before the server failed, so only `postOnce` repeats it.
        const passing = error.status === 401 || (error.status >= 500 && !CREATES_POST.test(request));
        if (backoff === undefined || (limit === null && !passing)) throw failureOf(error, name, request);
        await clock.sleep(limit ?? backoff);
      }
    }
  }

  async function asApp<T extends Reply>(request: string, send: (signer: Octokit) => Promise<T>): Promise<T> {
    // Loaded here, since most ticks ask GitHub nothing.
    app ??= import("@octokit/app").then(({ App }) => new App({ appId, privateKey, Octokit: Client }).octokit);
    const signer = await app;
    await signer.auth({ type: "app" }).catch((error: unknown) => {
      throw new Problem("key-file", `${name}-app.pem is not an App's private key: ${messageOf(error)}`);
    });
    return withRetry(request, () => send(signer));
  }

  const token = (scope?: Scope): Promise<string> =>
    tokens.get(scope ? `${scope.repoId} ${scope.contents}` : "", async () => {
      const narrowed = scope && { repository_ids: [Number(scope.repoId)], permissions: { contents: scope.contents } };
      const { data } = await asApp(`POST /app/installations/${installationId}/access_tokens`, (signer) =>
        signer.request("POST /app/installations/{installation_id}/access_tokens", {
          installation_id: Number(installationId),
          ...narrowed,
        }),
      );
      onSecret(data.token);
      madeAt.set(data.token, clock.now());
      return data.token;
    });

  async function waitIfNew(token: string): Promise<boolean> {
    const age = clock.now() - (madeAt.get(token) ?? Number.NaN);
    if (!(age >= 0 && age < TOKEN_IS_NEW)) return false;
    await clock.sleep(Math.min(Math.max(SECOND, age), TOKEN_IS_NEW - age));
    return true;
  }

  async function spaceWrite(): Promise<void> {
    const wait = Math.min(SECOND, lastWrite + SECOND - clock.now());
    if (wait > 0) await clock.sleep(wait);
    lastWrite = clock.now();
  }

  api.hook.wrap("request", (send, options) => {
    const request = `${options.method} ${new URL(api.request.endpoint.parse(options).url).pathname}`;
    return withRetry(request, async () => {
      if (WRITES.test(request)) {
        writes = writes.then(spaceWrite, spaceWrite);
        await writes;
      }
      const secret = await token();
      const tell = (response: HttpError["response"], status: number, said?: string): void => {
        const id = response?.headers["x-github-request-id"]?.toString();
        onAnswer?.({ request: `${name}: ${request}`, status: response ? status : null, id, said });
      };
      // The same token is tried again, since another would be as new.
      for (;;) {
        try {
          const response = await send({
            ...options,
            headers: { ...options.headers, authorization: `token ${secret}` },
          });
          const [error] = response.data?.errors ?? [];
          tell(response, response.status, error?.message);
          // GraphQL's 404 comes inside a 200.
          if (error?.type !== "NOT_FOUND" || !(await waitIfNew(secret))) return response;
        } catch (error) {
          if (!isHttpError(error)) throw error;
          tell(error.response, error.status, error.message);
          if (![401, 404].includes(error.status) || !(await waitIfNew(secret))) throw error;
        }
      }
    });
  });

  const slug = (): Promise<string> =>
    slugs.get("", async () => (await asApp("GET /app", (signer) => signer.request("GET /app"))).data?.slug ?? "");
  return { api, token, waitIfNew, slug };
}
