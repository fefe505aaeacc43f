import { afterAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { REGISTRIES } from "../../../../scripts/core/ecosystems/index.ts";
import { knownTools } from "../../../../scripts/core/harness/open-harness.ts";
import { allowList, entryFor, ownersHosts } from "../../../../scripts/core/jobs/sandbox/allow-list.ts";
import { openGateway, PROXY } from "../../../../scripts/core/jobs/sandbox/proxy.ts";
import { isPublic } from "../../../../scripts/core/jobs/sandbox/public-address.ts";
import { startOwnersProxy } from "../../../support/owners-proxy.ts";

const mirrorAt = (url) => ({ hosts: REGISTRIES.flatMap(({ hosts }) => hosts), urls: [url] });

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: (request) => new Response(`served ${request.url}`),
});
afterAll(() => server.stop(true));
const { port } = server;

/** One request to a proxy for which every name leads to the test's own server. */
async function ask(list, request, owners) {
  const lookups = [];
  const gateway = await openGateway(list, owners, async (host) => {
    lookups.push(host);
    return [{ address: "127.0.0.1", family: 4 }];
  });
  const socket = connect(join(gateway.folder, `${PROXY.host}:${PROXY.port}`));
  socket.write(request);
  const answer = await text(socket);
  gateway.close();
  expect(existsSync(gateway.folder)).toBe(false);
  return { answer, lookups, refused: [...gateway.refusedHosts] };
}
const get = (host) => `GET http://${host}:${port}/a?b HTTP/1.1\r\nHost: other.test\r\n\r\n`;

test("a host that the owner named may be on their own network", async () => {
  const list = ownersHosts([`nas.test:${port}`]);
  expect((await ask(list, get("nas.test"))).answer).toEndWith(`served http://nas.test:${port}/a?b`);
  const early = `CONNECT nas.test:${port} HTTP/1.1\r\n\r\nGET /c HTTP/1.1\r\nHost: nas.test\r\nConnection: close\r\n\r\n`;
  expect((await ask(list, early)).answer).toEndWith("served http://nas.test/c");
});

test("a built-in name or a wildcard that resolves to this machine is refused", async () => {
  for (const list of [[{ host: "registry.test", port, local: false }], ownersHosts([`*.test:${port}`])]) {
    const { answer, refused } = await ask(list, get("registry.test"));
    expect(answer).toStartWith("HTTP/1.1 403");
    expect(refused).toEqual([`registry.test:${port}`]);
  }
});

test("a name that is not listed is never looked up, and only a plain name is reported", async () => {
  expect(await ask([], get("a.invalid"))).toMatchObject({ lookups: [], refused: [`a.invalid:${port}`] });
  for (const host of ["`a`*.invalid", `${"a.".repeat(99)}invalid`])
    expect((await ask([], get(host))).refused).toEqual(["(not a host name)"]);
});

test("a host in NO_PROXY is reached directly, and any other is left to the owner's proxy to look up", async () => {
  using proxy = await startOwnersProxy(port);
  const list = ownersHosts([`nas.test:${port}`, `far.test:${port}`]);
  for (const [host, lookups] of Object.entries({ "nas.test": ["nas.test"], "far.test": [] })) {
    const asked = await ask(list, get(host), { ...proxy.settings, NO_PROXY: ["nas.test"] });
    expect(asked).toMatchObject({ answer: expect.stringContaining("served"), lookups });
  }
  expect(proxy.asked).toEqual([`GET http://far.test:${port}/a?b`]);
});

test("a connection serves one request", async () => {
  const { answer, lookups } = await ask(
    ownersHosts([`a.test:${port}`, `b.test:${port}`]),
    get("a.test") + get("b.test"),
  );
  expect([answer.match(/served \S+/g), lookups]).toEqual([[`served http://a.test:${port}/a?b`], ["a.test"]]);
});

test("an answer is passed on as it comes, until its host is no longer allowed", async () => {
  const endless = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue("first event") }));
  await using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: endless });
  const host = `127.0.0.1:${site.port}`;
  const plain = `GET http://${host}/ HTTP/1.1\r\nHost: ${host}\r\n\r\n`;
  for (const request of [plain, `CONNECT ${host} HTTP/1.1\r\n\r\n${plain}`]) {
    const gateway = await openGateway(ownersHosts([host]));
    const socket = connect(join(gateway.folder, `${PROXY.host}:${PROXY.port}`));
    socket.write(request);
    let answer = "";
    for await (const chunk of socket) {
      answer += chunk;
      if (answer.includes("first event")) gateway.allow([]);
    }
    gateway.close();
    expect(answer).toContain("first event");
  }
  site.stop(true);
});

test("what is no proxy request gets a 400", async () => {
  for (const request of ["GET / HTTP/1.1\r\n\r\n", "GET\r\n\r\n", "x".repeat(70_000), `GET\t/\n${get("a.test")}`])
    expect((await ask([], request)).answer).toStartWith("HTTP/1.1 400");
});

test("the list holds registries, GitHub and the model only when they are asked for", () => {
  const hosts = ownersHosts(["Docs.Example.test", "db.test:5432", "*.cdn.test"]);
  const names = [
    "registry.npmjs.org",
    "github.com",
    "api.anthropic.com",
    "mirror.test",
    "docs.example.test",
    "a.b.cdn.test",
  ];
  const never = ["cdn.test", "notcdn.test", "db.test", "api.github.com", "registry.npmjs.org.test"];
  const allowed = (network) =>
    [...names, ...never].filter((host) =>
      entryFor(allowList(network, mirrorAt("https://mirror.test"), hosts, []), { host, port: 443 }),
    );
  expect(allowed({ registries: false })).toEqual([]);
  expect(allowed({ registries: true })).toEqual(["registry.npmjs.org", ...names.slice(3)]);
  expect(allowed({ registries: false, github: true })).toEqual(["github.com"]);
  expect(allowed({ registries: false, model: "https://api.anthropic.com" })).toEqual(["api.anthropic.com"]);
  expect(entryFor(hosts, { host: "docs.example.test", port: 22 })).toBeUndefined();
});

test("a built-in name stays public though a setting repeats it", () => {
  const list = allowList(
    { registries: true, model: "https://api.anthropic.com" },
    mirrorAt("https://registry.npmjs.org"),
    [],
    knownTools().flatMap(({ publicHosts = [] }) => publicHosts),
  );
  expect(list.filter((entry) => entry.local)).toEqual([]);
});

test("private, loopback and link-local addresses, and this machine's subnets, are not public", () => {
  const own = ["2001:db8:1::5/64", "198.51.100.7/24"];
  const nearby = ["127.0.0.2", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.1.1", "100.100.1.1"];
  const nearby6 = ["::", "::1", "::ffff:192.168.1.1", "::ffff:7f00:1", "fd00::1", "fe80::1", "2001:db8:1::9"];
  const outside = ["192.0.2.1", "2001:db8:2::1"];
  expect([...nearby, ...nearby6, "198.51.100.9", ...outside].filter((address) => isPublic(address, own))).toEqual(
    outside,
  );
});
