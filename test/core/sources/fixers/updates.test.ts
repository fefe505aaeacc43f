import { afterAll, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, iso } from "../../../../scripts/base/time/time.ts";
import { npmUpdater } from "../../../../scripts/core/ecosystems/node/update.ts";
import { prove } from "../../../../scripts/core/proof/proof.ts";
import { findFixes } from "../../../../scripts/core/sources/fixers/find-fixes.ts";
import { testWith } from "../../../support/needs.ts";
import { shell } from "../../../support/sandbox.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";
import { crate, fixesOn, NOW, packageJson, prepared, textAt, workshop } from "../../proof/bench.ts";

/** Each package has 1.0.0, and a 1.0.1 of this many days' age. Null is a registry that does not say. */
const AGES = { ripe: 10, fresh: 1, undated: null, tool: 10 };
const VERSIONS = ["1.0.0", "1.0.1"];
const timeOf = (name, version) =>
  AGES[name] === null ? undefined : iso(NOW - (version === "1.0.0" ? 400 : AGES[name]) * DAY);

const archives = new Map();
function archive(root, files) {
  const key = JSON.stringify(files);
  const named = Object.fromEntries(Object.entries(files).map(([path, text]) => [`${root}/${path}`, text]));
  if (!archives.has(key)) archives.set(key, execFileSync("tar", ["cz", root], { cwd: writeFiles(scratch(), named) }));
  return archives.get(key);
}
const tarball = (name, version) => archive("package", { "package.json": JSON.stringify({ name, version }) });
const crateFile = (name, version) =>
  archive(`${name}-${version}`, { "Cargo.toml": crate(name).replace("0.1.0", version), "src/lib.rs": "" });
const hash = (algorithm, bytes, encoding) => new Bun.CryptoHasher(algorithm).update(bytes).digest(encoding);

const npmVersion = (name, version, registry) => ({
  name,
  version,
  dist: {
    tarball: `${registry}/${name}/-/${name}-${version}.tgz`,
    integrity: `sha512-${hash("sha512", tarball(name, version), "base64")}`,
  },
});
const indexLine = (name, vers) =>
  JSON.stringify({
    name,
    vers,
    deps: [],
    features: {},
    cksum: hash("sha256", crateFile(name, vers), "hex"),
    pubtime: timeOf(name, vers),
  });

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  routes: {
    "/npm/:name": ({ params: { name } }) =>
      Response.json({
        name,
        "dist-tags": { latest: "1.0.1" },
        versions: Object.fromEntries(VERSIONS.map((version) => [version, npmVersion(name, version, `${mirror}/npm`)])),
        time: Object.fromEntries(VERSIONS.map((version) => [version, timeOf(name, version)])),
      }),
    "/npm/:name/-/:file": ({ params }) => new Response(tarball(params.name, /\d\.\d\.\d/.exec(params.file)[0])),
    "/index/config.json": () => Response.json({ dl: `${mirror}/crates` }),
    "/index/:a/:b/:name": ({ params }) =>
      new Response(VERSIONS.map((version) => indexLine(params.name, version)).join("\n")),
    "/crates/:name/:version/download": ({ params }) => new Response(crateFile(params.name, params.version)),
  },
  fetch: () => new Response(null, { status: 404 }),
});
const mirror = server.url.origin;
afterAll(() => server.stop(true));

const mirrored = (settings = {}) =>
  workshop({
    kind: "none",
    ownerHome: writeFiles(scratch(), {
      ".npmrc": `registry=${mirror}/npm/`,
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+${mirror}/index/"`,
    }),
    ...settings,
  });

const ranges = (names) => Object.fromEntries(names.map((name) => [name, "^1.0.0"]));

function npmFiles(production) {
  const declared = { dependencies: ranges(production), devDependencies: ranges(["tool"]) };
  const entry = (name) => {
    const { tarball, integrity } = npmVersion(name, "1.0.0", "https://registry.npmjs.org").dist;
    return [
      `node_modules/${name}`,
      { version: "1.0.0", resolved: tarball, integrity, dev: name === "tool" || undefined },
    ];
  };
  const packages = {
    "": { name: "widget", version: "1.0.0", ...declared },
    ...Object.fromEntries([...production, "tool"].sort().map(entry)),
  };
  const lock = { name: "widget", version: "1.0.0", lockfileVersion: 3, requires: true, packages };
  return { ...packageJson({ test: "true" }, declared), "package-lock.json": `${JSON.stringify(lock, null, 2)}\n` };
}

test("npm moves only production dependencies, to releases known to be three days old, and hides the mirror", async () => {
  const files = npmFiles(["ripe", "fresh", "undated"]);
  const { shop, base } = await prepared(files, { shop: mirrored() });
  const [fix] = await fixesOn(shop, base);
  expect(fix).toMatchObject({ kind: "deps", title: "Update ripe to 1.0.1", paths: ["package-lock.json"] });
  const changed = textAt(fix.revision, "package-lock.json")
    .split("\n")
    .filter((line) => !files["package-lock.json"].includes(line));
  expect(changed.map((line) => line.trim().slice(0, 70))).toEqual([
    '"version": "1.0.1",',
    '"resolved": "https://registry.npmjs.org/ripe/-/ripe-1.0.1.tgz",',
    expect.stringContaining("integrity"),
  ]);

  shop.time += 5 * DAY;
  expect((await findFixes(shop, base))[0].title).toBe("Update fresh to 1.0.1 and ripe to 1.0.1");
});

test("what comes from no registry is not offered for an update", async () => {
  const wanted = {
    a: "^1.0.0",
    b: "npm:@x/y@1",
    c: "file:c.tgz",
    d: "acme/d#v1",
    e: "https://x.example/e",
    f: "f.tgz",
  };
  const read = async () => JSON.stringify({ packages: { "": { dependencies: wanted } } });
  expect(await npmUpdater({ read }).production()).toEqual(["a", "b"]);
});

test("updates are left to Dependabot where it is set up", async () => {
  const { shop, base } = await prepared({ ...npmFiles(["ripe"]), ".github/dependabot.yml": "" }, { shop: mirrored() });
  expect(await findFixes(shop, base)).toEqual([]);
});

test("pnpm installs, and updates its lockfile alone", async () => {
  const shop = mirrored({
    path: join(import.meta.dir, "../../../node_modules/.bin"),
    env: { pnpm_config_update_notifier: "false" },
  });
  const manifest = (range) =>
    packageJson({ test: "test -d node_modules/ripe" }, { dependencies: { ripe: range, fresh: range } });
  const folder = writeFiles(scratch(), manifest("1.0.0"));
  await shell(shop.sandbox, "pnpm install --lockfile-only", { folder });
  const lock = readFileSync(join(folder, "pnpm-lock.yaml"), "utf8").replaceAll("specifier: ", "specifier: ^");
  const { base } = await prepared({ ...manifest("^1.0.0"), "pnpm-lock.yaml": lock }, { shop });
  const [fix] = await fixesOn(shop, base);
  expect(fix).toMatchObject({ title: "Update ripe to 1.0.1", paths: ["pnpm-lock.yaml"] });
  expect((await prove(shop, base, { ...fix, tests: [] })).outcome).toBe("passed");
});

testWith("cargo")("cargo updates by the index's publish times, and its dependencies are built only once", async () => {
  const shop = mirrored();
  const manifest = (op) =>
    crate(
      "widget",
      `[dependencies]\n${["ripe", "fresh", "undated"].map((name) => `${name} = "${op}1.0.0"\n`).join("")}[dev-dependencies]\ntool = "${op}1.0.0"`,
    );
  const folder = writeFiles(scratch(), { "Cargo.toml": manifest("="), "src/lib.rs": "" });
  await shell(shop.sandbox, "cargo generate-lockfile", { folder });
  const files = {
    "Cargo.toml": manifest("^"),
    "src/lib.rs": "",
    "Cargo.lock": readFileSync(join(folder, "Cargo.lock"), "utf8"),
  };
  const { base, proofOf } = await prepared(files, { shop });
  expect(await findFixes(shop, base)).toMatchObject([{ title: "Update ripe to 1.0.1", paths: ["Cargo.lock"] }]);

  const { detail } = (await proofOf({ "src/lib.rs": "broken" })).checks[0];
  expect(detail.match(/Compiling \w+/g)).toEqual(["Compiling widget"]);
});

testWith("go", "python3")("go updates what the code imports, by the proxy's publish times", async () => {
  const proxy = scratch();
  for (const name of ["ripe", "fresh", "tool"])
    for (const version of VERSIONS) {
      const [module, at] = [`example.org/${name}`, `example.org/${name}/@v/v${version}`];
      const source = writeFiles(scratch(), { [`${module}@v${version}/p.go`]: `package ${name}\n` });
      writeFiles(proxy, {
        [`${module}/@v/list`]: "v1.0.0\nv1.0.1\n",
        [`${at}.mod`]: `module ${module}\n`,
        [`${at}.info`]: JSON.stringify({ Version: `v${version}`, Time: timeOf(name, version) }),
      });
      const zip = "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w') as z: z.write(sys.argv[2])";
      execFileSync("python3", ["-c", zip, join(proxy, `${at}.zip`), `${module}@v${version}/p.go`], { cwd: source });
    }
  const shop = mirrored({ env: { GOPROXY: Bun.pathToFileURL(proxy).href, GOSUMDB: "off" } });
  const files = {
    "go.mod":
      "module w\n\ngo 1.19\n\nrequire (\n\texample.org/fresh v1.0.0\n\texample.org/ripe v1.0.0\n\texample.org/tool v1.0.0\n)\n",
    "w.go": 'package w\n\nimport _ "example.org/ripe"\nimport _ "example.org/fresh"\n',
    "w_test.go": 'package w\n\nimport _ "example.org/tool"\n',
  };
  const folder = writeFiles(scratch(), files);
  await shell(shop.sandbox, "go mod tidy -modcacherw", { folder });
  const { base } = await prepared({ ...files, "go.sum": readFileSync(join(folder, "go.sum"), "utf8") }, { shop });
  expect(await findFixes(shop, base)).toMatchObject([
    { title: "Update example.org/ripe to v1.0.1", paths: ["go.mod", "go.sum"] },
  ]);
});
