import { afterAll, expect } from "bun:test";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { MAX_REFUSED_HOSTS } from "../../../../scripts/core/jobs/sandbox/proxy.ts";
import { testWith } from "../../../support/needs.ts";
import { sandboxOnRunner } from "../../../support/runner.ts";
import { CRON, sandboxOf, shell } from "../../../support/sandbox.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";

const test = testWith("bwrap", "curl");

function serve(respond) {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: respond });
  afterAll(() => server.stop(true));
  return `127.0.0.1:${server.port}`;
}
const [model, mirror, listed, other] = ["model", "mirror", "listed", "other"].map((name) =>
  serve(() => new Response(`${name} `)),
);
const echo = serve(async (request) => new Response(await request.bytes()));
const asked = [];
const registry = serve((request) => {
  asked.push([new URL(request.url).pathname, request.headers.get("authorization")]);
  if (request.url.endsWith("config.json")) return Response.json({ dl: `http://${registry}/dl` });
  if (request.url.includes("/index/"))
    return Response.json({ name: "thing", vers: "1.2.3", deps: [], cksum: "0".repeat(64), features: {} });
  return Response.json({
    name: "thing",
    "dist-tags": { latest: "1.2.3" },
    versions: { "1.2.3": { name: "thing", version: "1.2.3" } },
  });
});

test("of this machine's services, a command reaches only those that its network names", async () => {
  const ownerHome = writeFiles(scratch(), { ".npmrc": `registry=http://${mirror}/` });
  const sandbox = sandboxOf("bwrap", { ownerHome, hosts: [listed.replace("127.0.0.1", "localhost")] });
  const reached = async (network) =>
    (await shell(sandbox, 'for a; do curl -fs "http://$a/"; done', { args: [model, mirror, listed, other], network }))
      .output;
  expect(await reached({ registries: false })).toBe("");
  expect(await reached({ registries: true })).toBe("mirror listed ");
  expect(await reached({ registries: false, model: `http://${model}/v1` })).toBe("model ");
});

test("on a runner, a command reaches that machine's mirror and the hosts that the tick lists, and no other", async () => {
  const ownerHome = writeFiles(scratch(), { ".npmrc": `registry=http://${mirror}/` });
  const sandbox = sandboxOnRunner({ ownerHome, hosts: [listed] });
  const ran = await shell(sandbox, 'for a; do curl -fs "http://$a/"; done', { args: [model, mirror, listed, other] });
  expect(ran.output).toBe("mirror listed ");
});

test("with nothing allowed there is no proxy and no bridge", async () => {
  const look = (registries) =>
    shell(sandboxOf("bwrap"), 'echo "$HTTPS_PROXY"; cat /proc/[0-9]*/comm', { network: { registries } });
  expect((await look(true)).output).toMatch(/^http:.*^bridge$/ms);
  expect((await look(false)).output).not.toMatch(/http|bridge/);
});

test("large bodies pass unchanged through a forwarded port, a plain request and a tunnel", async () => {
  const script = `head -c 20000000 /dev/urandom > /tmp/sent
    send() { curl -fsS "$@" -H Expect: --data-binary @/tmp/sent "http://${echo}/" | cmp - /tmp/sent && echo same; }
    send; send --noproxy ''; send --noproxy '' --proxytunnel`;
  const ran = await shell(sandboxOf("bwrap", { hosts: [echo] }), script, { network: { registries: true } });
  expect(ran.output).toBe("same\nsame\nsame\n");
});

testWith("bwrap", "node")("a slow reader that has stopped sending still gets the whole answer", async () => {
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    socket.resume().on("end", () => socket.end(Buffer.alloc(8e6))),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const script = `const socket = require("net").connect(${port}, "127.0.0.1").end("ask");
    let bytes = 0;
    socket.on("data", (chunk) => { bytes += chunk.length; socket.pause(); setTimeout(() => socket.resume(), 1); });
    socket.on("end", () => console.log(bytes));`;
  const sandbox = sandboxOf("bwrap", { hosts: [`127.0.0.1:${port}`] }, process.env);
  const ran = await shell(sandbox, 'node -e "$1"', { args: [script], network: { registries: true } });
  server.close();
  expect(ran.output).toBe("8000000\n");
});

test("refused hosts are named, once each and only so many", async () => {
  const script = `curl -s http://a.invalid/; curl -s https://A.invalid/; curl -s https://b.test:8443/
    curl -s --noproxy '' -o /dev/null http://${other}/; curl -s -o /dev/null 'https://n[1-30].invalid/'`;
  const { output, refusedHosts } = await shell(sandboxOf("bwrap"), script, { network: { registries: true } });
  expect(output).toBe("The sandbox refuses a.invalid. SANDBOX_HOSTS can allow it.\n");
  expect(refusedHosts.slice(0, 4)).toEqual(["a.invalid", "b.test:8443", other, "n1.invalid"]);
  expect(refusedHosts).toHaveLength(MAX_REFUSED_HOSTS);
});

testWith("bwrap", "npm")("npm uses the owner's mirror without its token", async () => {
  const ownerHome = writeFiles(scratch(), {
    ".npmrc": `registry=http://pat:SECRET@${registry}/npm/\n//${registry}/npm/:_authToken=SECRET\n`,
  });
  const sandbox = sandboxOf("bwrap", { ownerHome });
  const ran = await shell(sandbox, "HOME=$PWD npm view thing version", { network: { registries: true } });
  expect(ran.output).toBe("1.2.3\n");
  expect(asked).toContainEqual(["/npm/thing", null]);
});

testWith("bwrap", "cargo")("cargo uses the owner's mirror, wherever CARGO_HOME is", async () => {
  const config = `[source.crates-io]\nreplace-with = "near"\n[source.near]\nregistry = "sparse+http://${registry}/index/"`;
  const sandbox = sandboxOf("bwrap", { ownerHome: writeFiles(scratch(), { ".cargo/config.toml": config }) });
  const manifest = '[package]\nname = "a"\nversion = "0.1.0"\n[dependencies]\nthing = "1"';
  const folder = writeFiles(scratch(), { "a/Cargo.toml": manifest, "a/src/lib.rs": "" });
  const env = { CARGO_HOME: join(sandbox.inside(folder), "cargo") };
  const ran = await shell(sandbox, "cargo generate-lockfile && cat Cargo.lock", {
    folder,
    cwd: "a",
    env,
    network: { registries: true },
  });
  expect(ran.output).toContain('name = "thing"\nversion = "1.2.3"');
});

test("the bridge works from a compiled binary, and loads nothing from the command's folder", async () => {
  const source = `import { openSandbox } from ${JSON.stringify(join(import.meta.dir, "../../../../scripts/core/jobs/sandbox/open-sandbox.ts"))};
    const [folder, model] = process.argv.slice(2);
    const sandbox = openSandbox({ kind: "bwrap", ownerHome: folder, scratch: folder, registries: () => [], tools: () => [], path: undefined, mounts: [], env: {}, hosts: [], hidden: [] });
    const argv = ["sh", "-c", 'curl -s "$0"; echo "$BUN_BE_BUN"', model];
    console.log((await sandbox.run({ argv, folder, network: { registries: false, model }, timeoutMs: 60000 })).output);`;
  const build = writeFiles(scratch(), { "main.ts": source });
  execFileSync(process.execPath, ["build", "--compile", "main.ts", "--outfile", "main"], { cwd: build, stdio: "pipe" });
  const folder = writeFiles(scratch(), { "bunfig.toml": 'preload = ["./missing.js"]' });
  const child = Bun.spawn([join(build, "main"), folder, `http://${model}/`], {
    env: CRON,
  });
  expect(await child.stdout.text()).toBe("model \n\n");
});

test("a deploy's command has this machine's network and its writable paths, and what is hidden in those stays so", async () => {
  const site = writeFiles(scratch(), { "config.env": "SECRET", "index.html": "old" });
  const sandbox = sandboxOf("bwrap", { hidden: [join(site, "config.env")] });
  const script = `curl -fs http://${other}/ >"$1/index.html"; cat "$1/config.env" 2>/dev/null; echo "$HTTPS_PROXY."`;
  const deploy = (writable) =>
    shell(sandbox, script, { args: [site], writable, network: { registries: true, open: true } });
  expect([(await deploy([site])).output, await Bun.file(join(site, "index.html")).text()]).toEqual([".\n", "other "]);
  await expect(deploy([join(site, "config.env")])).rejects.toThrow("is never shown in the sandbox");
  await expect(deploy([join(site, "gone")])).rejects.toThrow("is missing");
});
