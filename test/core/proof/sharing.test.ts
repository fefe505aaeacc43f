import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openTree } from "../../../scripts/base/git/tree.ts";
import { DAY } from "../../../scripts/base/time/time.ts";
import { sharedInstall } from "../../../scripts/core/ecosystems/node/shared-install.ts";
import { COMMANDS_SHELL, openPair } from "../../../scripts/core/jobs/sandbox/pair.ts";
import { cloneAt, removeCopy } from "../../../scripts/core/jobs/spare-trees.ts";
import { prepareBase } from "../../../scripts/core/proof/base.ts";
import { openWorkingCopy, workingCopyAt } from "../../../scripts/core/proof/lay-out.ts";
import { runChecks } from "../../../scripts/core/proof/run-checks.ts";
import { buildLeftovers } from "../../../scripts/core/upkeep/caches.ts";
import { testWith } from "../../support/needs.ts";
import { manyFiles, withPackedDependencies } from "../../support/packed.ts";
import { commitFiles, makeRepository, ownerGit } from "../../support/repository.ts";
import { shell } from "../../support/sandbox.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { changeTo, ci, headOf, prepared, workshop } from "./bench.ts";

const filesIn = (folder) => [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })].sort();

/** A workshop whose system has overlays if this one does, or has none. */
function shopWith(overlays) {
  const shop = workshop();
  if (!overlays) shop.sandbox.hasLayers = async () => false;
  return shop;
}

async function copyOf({ shop, base, project }, revision = project.revision) {
  const copy = await openWorkingCopy(shop, base, revision, join(scratch(), "task"));
  const run = async (script) =>
    (await shell(shop.sandbox, script, await workingCopyAt(shop, base, copy.folder))).output;
  return { folder: copy.folder, run };
}

async function checked({ shop, base, project }, files) {
  const request = { revision: changeTo(project, files), since: project.revision.sha, timeoutMs: 120_000, of: "change" };
  const { results } = await runChecks(shop, { ...base, ...request });
  return [...new Set(results.filter(({ role }) => role !== "setup").map(({ status }) => status))].join();
}

testWith("bwrap")("a command reads its own history alone, and can change none of it", async () => {
  const ready = await prepared({ a: "" }, { overrides: { test: "true" } });
  const { gitDir } = ready.project.revision;
  const later = commitFiles(gitDir, { a: "unpushed" });
  const { run } = await copyOf(ready);
  const objects = join(gitDir, ".git/lent");
  const before = filesIn(objects);

  const said = await run(`shared=$(cat .git/objects/info/alternates); git rev-list --count HEAD
    touch "$shared/planted" 2>/dev/null || echo refused; test -e "$shared/../config" || echo hidden
    git cat-file -e ${later} || test -e "$shared/../../../objects" || echo alone
    git commit -q --allow-empty -m mine && git gc -q --prune=now && git rev-list --count HEAD`);

  expect(said).toBe("1\nrefused\nhidden\nalone\n2\n");
  expect(filesIn(objects)).toEqual(before);
});

for (const overlays of [true, false]) {
  const how = overlays ? "with overlays" : "with plain copies";

  testWith("bwrap")(`${how}, only a base changes the warm cache, and never under a session`, async () => {
    const fill = "cd ../../cache; head -c 1M /dev/zero >big; mkdir -p again gone kept; touch again/old gone/a kept/old";
    const ready = await prepared({ step: fill }, { overrides: { test: "sh step" }, shop: shopWith(overlays) });
    const { shop, project, warm } = ready;
    const [first, second] = [await copyOf(ready), await copyOf(ready)];

    await first.run("cd ../../cache; echo planted | tee kept/old >planted; rm big");
    expect(await checked(ready, { step: "echo planted >../../cache/kept/old" })).toBe("passed");

    const look = "cd ../../cache; ls; cat kept/old";
    expect(await first.run(look)).toBe("again\ngone\nkept\nplanted\nplanted\n");
    expect(await second.run(look)).toBe("again\nbig\ngone\nkept\n");
    expect(filesIn(join(second.folder, "cache")).length === 0).toBe(await shop.sandbox.hasLayers());

    const step = "cd ../../cache; rm -r again gone; mkdir again; touch again/new kept/new; echo next >kept/old";
    await prepareBase(shop, { ...project, revision: changeTo(project, { step }) });
    expect(filesIn(warm)).toEqual(["again/new", "big", "kept/new", "kept/old"]);
    expect(readFileSync(join(warm, "kept/old"), "utf8")).toBe("next\n");
    const setAside = buildLeftovers(shop.cacheDir).map((old) => [filesIn(old), statSync(join(old, "kept/old")).size]);
    expect(setAside).toEqual((await shop.sandbox.hasLayers()) ? [[["again/old", "big", "gone/a", "kept/old"], 0]] : []);
  });

  testWith("bwrap", "npm")(`${how}, dependencies are unpacked once, and nothing stale or planted passes`, async () => {
    const library = (word) => ({ files: { ...manyFiles(150), word } });
    const dependencies = (word) => withPackedDependencies({}, { library: library(word) });
    const check = 'test "$(cat node_modules/library/word)" = "$(cat wanted)" && rm -r node_modules';
    const files = { ...dependencies("one"), wanted: "one", ...ci("npm ci", check) };
    const ready = await prepared(files, { shop: shopWith(overlays) });
    const { folder, run } = await copyOf(ready);

    await run("printf two >node_modules/library/word; echo '{}' >package.json");
    expect(await run("cat node_modules/library/word; ls node_modules/library/lib | wc -l")).toBe("two8\n");
    const own = filesIn(join(folder, "src/widget/node_modules"));
    expect(own.length === 1).toBe(await ready.shop.sandbox.hasLayers());

    expect(await checked(ready, { wanted: "two" })).toBe("failed");
    expect(ready.shop.commands.filter(({ argv }) => argv.join().includes("--ignore-scripts"))).toHaveLength(1);
    // Only a check that is given the shared files can see this.
    const installs = join(ready.shop.cacheDir, "builds/widget/installs");
    writeFiles(join(installs, readdirSync(installs)[0]), { "node_modules/library/word": "shared" });
    expect(await checked(ready, { wanted: "shared" })).toBe("passed");
    if (!overlays) return;
    // A change's own dependencies are installed for it alone.
    expect(await checked(ready, { ...dependencies("two"), wanted: "two" })).toBe("passed");
    expect(readdirSync(installs)).toHaveLength(1);
  });
}

testWith("bwrap", "npm")(
  "install scripts run again for each commit, on dependencies that none has touched",
  async () => {
    const generator = { scripts: { postinstall: 'cat "$INIT_CWD/schema" >>generated' }, files: manyFiles(150) };
    const files = { ...withPackedDependencies({ prepare: "cat schema >>built" }, { generator }), schema: "old" };
    const check = "cmp schema node_modules/generator/generated && cmp schema built";
    const ready = await prepared(files, { overrides: { test: check } });

    expect(await checked(ready, { schema: "new" })).toBe("passed");
    expect(readdirSync(join(ready.shop.cacheDir, "builds/widget/installs"))).toHaveLength(1);
  },
);

for (const [manager, lockfile] of [
  ["pnpm", "pnpm-lock.yaml"],
  ["yarn", "yarn.lock"],
])
  testWith("bwrap")(
    `${manager}'s packages are shared too, and their scripts run and can fail for each commit`,
    async () => {
      const shop = workshop({ path: realpathSync(join(import.meta.dir, "../../node_modules/.bin")) });
      const generator = { scripts: { postinstall: 'cat "$INIT_CWD/schema" >>generated' }, files: manyFiles(150) };
      const { "package-lock.json": _, ...files } = withPackedDependencies({}, { generator });
      Object.assign(files, { schema: "old", "pnpm-workspace.yaml": "dangerouslyAllowAllBuilds: true" });
      const folder = writeFiles(scratch(), files);
      await shell(shop.sandbox, `${manager} install --ignore-scripts`, { folder });
      files[lockfile] = readFileSync(join(folder, lockfile));
      const test = "cmp schema node_modules/generator/generated";
      const ready = await prepared(files, { shop, overrides: { test } });

      expect(await checked(ready, { schema: "new" })).toBe("passed");
      const installs = join(shop.cacheDir, "builds/widget/installs");
      expect(readdirSync(installs).map((name) => readdirSync(join(installs, name)))).toEqual([["node_modules"]]);
      if (manager === "yarn") return;
      const broken = await prepareBase(shop, { ...ready.project, revision: changeTo(ready.project, { schema: null }) });
      expect(broken.results[0]).toMatchObject({ role: "setup", status: "failed" });
    },
  );

testWith("bwrap", "npm")("with no lockfile, bases share one week's versions", async () => {
  const { "package-lock.json": _, ...files } = withPackedDependencies({}, { library: { files: { word: "packed" } } });
  const test = "cmp wanted node_modules/library/word && test -e package-lock.json";
  const { shop, project } = await prepared({ ...files, wanted: "packed" }, { overrides: { test } });
  const installs = join(shop.cacheDir, "builds/widget/installs");
  writeFiles(join(installs, readdirSync(installs)[0]), { "node_modules/library/word": "shared" });
  const next = { ...project, revision: changeTo(project, { wanted: "shared" }) };
  const statusOfNext = async () => (await prepareBase(shop, next)).results.at(-1).status;

  expect(await statusOfNext()).toBe("passed");
  shop.time += 7 * DAY;
  expect(await statusOfNext()).toBe("failed");
});

test("an install is shared only where manifests and lockfile decide what is unpacked", async () => {
  const locked = (packages) => ({ "package.json": "{}", "package-lock.json": JSON.stringify({ packages }) });
  const plain = locked({ "node_modules/a": { resolved: "https://registry.example/a.tgz" } });
  const cases = {
    plain,
    workspace: locked({ "node_modules/w": { link: true }, "w/node_modules/a/node_modules/b": {} }),
    git: locked({ "node_modules/a": { resolved: "git+ssh://git@example.org/a.git#1" } }),
    sibling: locked({ "../a": {}, "node_modules/a": { link: true } }),
    folder: locked({ "node_modules/a": { resolved: "file:a" } }),
    tracked: { ...plain, "node_modules/a/index.js": "" },
    unlocked: { "package.json": '{"devDependencies":{"a":"1"}}', ".npmrc": "package-lock=false" },
    pnpm: { "package.json": "{}", "pnpm-lock.yaml": "a: {resolution: {integrity: sha512-a}}" },
    pnpmGit: { "pnpm-lock.yaml": "a: {resolution: {tarball: https://codeload.example/a/tar.gz/1}}" },
    pnpmPatch: { "pnpm-lock.yaml": "patchedDependencies: {a: 1}" },
    pnpmHook: { "pnpm-lock.yaml": "a:", ".pnpmfile.cjs": "" },
    pnpmScript: { "pnpm-lock.yaml": "a:", "m/package.json": '{"scripts":{"prepublish":"a"}}' },
    yarnGit: { "yarn.lock": '# yarn lockfile v1\na:\n  resolved "git+https://example.org/a.git#1"' },
    berry: { "yarn.lock": "__metadata:" },
  };
  const files = Object.entries(cases).flatMap(([dir, each]) =>
    Object.entries(each).map(([path, text]) => [`${dir}/${path}`, text]),
  );
  const tree = await openTree(headOf(makeRepository(Object.fromEntries(files))));
  const split = (dir, command = "npm ci", variables = []) => sharedInstall(command, tree.under(dir), variables);

  expect(await split("plain")).toMatchObject({ folders: ["node_modules"], finish: "true" });
  expect(await split("workspace")).toMatchObject({
    folders: ["node_modules", "w/node_modules"],
    finish: "npm rebuild",
  });
  for (const dir of Object.keys(cases).slice(2)) expect(await split(dir)).toBeNull();
  expect([await split("plain", "npm install left-pad"), await split("plain", "npm ci", ["NODE_ENV"])]).toEqual([
    null,
    null,
  ]);
  const others = Object.keys(cases).flatMap((dir) => ["pnpm install", "yarn"].map((command) => [dir, command]));
  const halves = await Array.fromAsync(others, ([dir, command]) => split(dir, command));
  expect(others.filter((_, at) => halves[at])).toEqual([["pnpm", "pnpm install"]]);
  const { isWhole } = (await split("unlocked", "npm install")).unpinned;
  const unpacked = [plain, cases.git, cases.sibling, {}].map((each) => isWhole(() => each["package-lock.json"] ?? ""));
  expect(unpacked).toEqual([true, false, false, false]);
});

testWith("bwrap")("a link in a layer's place leads no write out of the folder", async () => {
  const [folder, shared, outside] = [scratch(), writeFiles(scratch(), { a: "" }), scratch()];
  symlinkSync(outside, join(folder, "cache"));
  await shell(workshop().sandbox, "touch cache/planted", { folder, layers: [{ at: "cache", shared: [shared] }] });
  expect([filesIn(outside), filesIn(shared)]).toEqual([[], ["a"]]);
});

test("a clone takes from the last only the files that are still exactly git's", async () => {
  const texts = { edited: "good", linked: "good", second: "good", mode: "good", "dir/a": "good", "crlf.bat": "a\n" };
  const gitDir = makeRepository({ ...manyFiles(150), ...texts, changes: "old", ".gitattributes": "*.bat eol=crlf\n" });
  const [cacheDir, outside] = [scratch(), writeFiles(scratch(), { a: "good" })];
  const [used, next] = ["used", "next"].map((name) => join(cacheDir, name, "src/widget"));
  await cloneAt(cacheDir, headOf(gitDir), used);
  const born = (clone, path) => ["ino", "birthtimeMs"].map((key) => statSync(join(clone, path))[key]).join();
  const [untouched, withSecondName, mode] = [
    born(used, "lib/0/0.js"),
    born(used, "second"),
    statSync(join(used, "mode")).mode,
  ];

  writeFiles(used, { edited: "evil", "crlf.bat": "a\n", "planted/a": "", ".git/hooks/pre-commit": "" });
  for (const path of ["dir", "linked"]) rmSync(join(used, path), { recursive: true });
  symlinkSync(outside, join(used, "dir"));
  symlinkSync(join(outside, "a"), join(used, "linked"));
  Bun.spawnSync(["sh", "-c", `chmod 4777 mode; ln second "$0/second"`, outside], { cwd: used });
  await removeCopy(cacheDir, join(cacheDir, "used"));
  await cloneAt(cacheDir, { gitDir, sha: commitFiles(gitDir, { changes: "new" }) }, next);

  expect(born(next, "lib/0/0.js")).toBe(untouched);
  expect(born(next, "second")).not.toBe(withSecondName);
  const read = (path) => readFileSync(join(next, path), "utf8");
  expect(["edited", "linked", "dir/a", "crlf.bat", "changes"].map(read)).toEqual([
    "good",
    "good",
    "good",
    "a\r\n",
    "new",
  ]);
  expect(statSync(join(next, "mode")).mode).toBe(mode);
  expect([ownerGit(next, "diff-files"), ownerGit(next, "status", "--short", "--ignored")]).toEqual(["", ""]);
  expect([existsSync(join(next, ".git/hooks")), filesIn(outside)]).toEqual([false, ["a", "second"]]);
  expect(readdirSync(join(cacheDir, "next/src"))).toEqual(["widget"]);
});

testWith("bwrap")(
  "an agent's program reads a layer from its own sandbox, while its commands write over it",
  async () => {
    const { sandbox } = workshop();
    if (!(await sandbox.hasLayers())) return;
    const [folder, shared] = [writeFiles(scratch(), { "modules/own": "" }), writeFiles(scratch(), { a: "shared\n" })];
    const place = {
      folder,
      layers: [{ at: "modules", shared: [shared] }],
      network: { registries: false },
      timeoutMs: 60_000,
    };
    await using pair = openPair(sandbox);
    const script = `echo edited >file; ${COMMANDS_SHELL} -c 'cat file >>modules/a; cat modules/a'; cat modules/a`;

    const { output } = await pair.run({ ...place, argv: ["sh", "-c", script] }, (argv) => ({ ...place, argv }));

    expect(output).toBe("shared\nedited\nshared\n");
  },
);
