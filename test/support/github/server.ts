import { grants, makeApps } from "./apps.ts";
import { checkedResponse, checkRequest } from "./openapi.ts";
import { answerGraphql, ROUTES } from "./routes.ts";
import { GIT_PATH, serveGit } from "./transport.ts";
import { logView } from "./views.ts";
import { makeWorld, Refusal, refuse } from "./world.ts";

const PATTERNS = Object.keys(ROUTES).map((route) => [
  route,
  new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
]);

const failure = (message) => ({ message, documentation_url: "https://docs.github.com/rest" });

// An uncaught error fails the test that is running, whatever the code under test makes of the answer.
const failTheTest = (error) => void Promise.reject(error);

/**
 * A stateful GitHub on the loopback address. Whatever breaks GitHub's OpenAPI description, or calls a route that is
 * not here, goes to `onViolation`.
 */
export function startGithub({
  clock,
  org = "acme",
  isOrg = true,
  pageSize = 100,
  enterprise = false,
  onViolation = failTheTest,
}) {
  const world = makeWorld({ clock, org, isOrg, pageSize, enterprise });
  const { apps, tokens, signer, issueToken, grantOf } = makeApps(world);
  const [requests, faults] = [[], []];

  function findRepo(params, grant) {
    const repo = params.owner.toLowerCase() === org && world.repo(params.repo);
    return repo && (grant.repoIds?.includes(repo.id) ?? true) ? repo : refuse(404, "Not Found");
  }

  function call(route, params, body, url, secret, entry) {
    const [permission, handle] = ROUTES[route];
    const app = permission === "app" ? signer(secret) : undefined;
    const grant = app ? undefined : grantOf(secret);
    entry.as = (app ?? grant.app).name;
    const repo = params.repo && findRepo(params, grant);
    const reading = route.startsWith("GET");
    if (repo && repo.name !== params.repo) {
      const location = url.href.replace(`/${params.owner}/${params.repo}/`, `/${org}/${repo.name}/`);
      return { status: reading ? 301 : 307, headers: { location }, body: failure("Moved Permanently") };
    }
    const number = params.issue_number ?? params.pull_number;
    const item = number && repo.items[number - 1];
    if (number && (!item || (params.pull_number && !item.pull))) refuse(404, "Not Found");
    const needed = permission === "item" ? (item.pull ? "pull_requests" : "issues") : permission;
    if (grant && !grants(grant.permissions, needed, reading ? "read" : "write"))
      refuse(403, "Resource not accessible by integration");

    const headers = {};
    function page(list) {
      const [size, at] = [Math.min(Number(params.per_page ?? 30), pageSize), Number(params.page ?? 1)];
      const next = new URL(url);
      next.searchParams.set("page", at + 1);
      if (list.length > at * size) headers.link = `<${next}>; rel="next"`;
      return list.slice((at - 1) * size, at * size);
    }
    return {
      headers,
      ...handle({ world, app, grant, me: grant?.app.bot, repo, item, params, body, page, issueToken }),
    };
  }

  async function serveApi(request, url, entry) {
    const secret = request.headers.get("authorization")?.split(" ")[1];
    const text = await request.text();
    const body = text ? JSON.parse(text) : undefined;
    entry.body = body;
    if (url.pathname === (enterprise ? "/api/graphql" : "/graphql") && grantOf(secret))
      return Response.json(answerGraphql(world, body));

    const asked = `${request.method} ${enterprise ? url.pathname.split("/api/v3")[1] : url.pathname}`;
    const [route, pattern] = PATTERNS.find(([, pattern]) => pattern.test(asked)) ?? [];
    if (!route) throw new Error(`The stand-in has no route for ${asked}`);
    if (request.headers.get("x-github-api-version") !== "2022-11-28") throw new Error(`${asked} names no API version`);
    const inPath = Object.entries(asked.match(pattern).groups ?? {}).map(([key, value]) => [
      key,
      decodeURIComponent(value),
    ]);
    const params = Object.fromEntries([...inPath, ...url.searchParams]);
    checkRequest(route, params, body);
    let answer: object;
    try {
      answer = call(route, params, body, url, secret, entry);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      answer = { status: error.status, body: failure(error.message) };
    }
    const { status = 200, headers } = answer;
    return Response.json(checkedResponse(route, status, answer.body) ?? {}, { status, headers });
  }

  async function serve(request, url, entry) {
    try {
      if (url.pathname.startsWith("/_logs/"))
        return new Response(
          logView(world.repos.flatMap(({ runs }) => runs).find(({ id }) => url.pathname === `/_logs/${id}`)),
        );
      if (!entry.git) return (await world.morePages?.(request, url, signer)) ?? (await serveApi(request, url, entry));
      const grant = grantOf(
        atob(request.headers.get("authorization")?.split(" ")[1] ?? "").replace("x-access-token:", ""),
      );
      entry.as = grant.app.name;
      return await serveGit(world, grant, request, url);
    } catch (error) {
      if (error instanceof Refusal) return Response.json(failure(error.message), { status: error.status });
      onViolation(error);
      return Response.json(failure(error.message), { status: 400 });
    }
  }

  async function serveWithFaults(request, url, entry) {
    const fault = faults.find(({ match, times }) => times > 0 && entry.line.match(match));
    if (!fault || fault.skip-- > 0) return serve(request, url, entry);
    fault.times--;
    await fault.before?.();
    if (fault.answer) return new Response(fault.answer);
    const real = fault.after || fault.rewrite || !fault.status ? await serve(request, url, entry) : null;
    if (fault.rewrite) return new Response(fault.rewrite(await real.text()), real);
    if (!fault.status) return real;
    return Response.json(failure(fault.message ?? "Server Error"), { status: fault.status, headers: fault.headers });
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const url = new URL(request.url);
      const entry = {
        line: `${request.method} ${url.pathname}${url.search}`,
        git: GIT_PATH.test(url.pathname),
        at: clock.now(),
      };
      requests.push(entry);
      const response = await serveWithFaults(request, url, entry);
      entry.status = response.status;
      return response;
    },
  });
  server.unref();
  world.url = `http://127.0.0.1:${server.port}`;

  return {
    world,
    apps,
    /** Every request so far: `{ line: "GET /path?query", git, as, body, status, at }`. */
    requests,
    /**
     * Spoils the next `times` requests whose line matches, after letting `skip` through. It answers with `status`,
     * `message` and `headers`, `after` doing the work if that is set. `rewrite` alters the real answer's text, and
     * `answer` is a text to give with no work done.
     * `before` runs first. `times` can be set to 0 on what is returned, to end it.
     */
    fault(match, how) {
      faults.push({ match, times: 1, skip: 0, ...how });
      return faults.at(-1);
    },
    revokeTokens: () => tokens.clear(),
    stop: () => server.stop(true),
  };
}
