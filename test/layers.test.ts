import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AGENTS } from "../scripts/core/agents/agents.ts";
import * as forges from "../scripts/core/forges/index.ts";

const SCRIPTS = join(import.meta.dir, "../scripts");
const SOURCES = Object.fromEntries(
  [...new Bun.Glob("**/*.{ts,js}").scanSync(SCRIPTS)].map((path) => [path, readFileSync(join(SCRIPTS, path), "utf8")]),
);

/** Types and lazy imports count too. */
const importsIn = (source) =>
  [...source.matchAll(/(?:^import |(?<!["\w])from |\b(?:import|require)\()"([^"\s]+)"/gm)].map(([, name]) => name);

const featureOf = (path) => /^features\/[^/]+\//.exec(path)?.[0];

/** The folder of one agent, forge, forge's set-up or ecosystem. `reports` serves every ecosystem. */
const memberOf = (path) =>
  /^(core\/(agents|forges|ecosystems)|features\/setup\/forges)\/(?!reports\/)[^/]+\//.exec(path)?.[0];

const LISTS = [
  "core/agents/index.ts",
  "core/forges/index.ts",
  "core/ecosystems/list.ts",
  "features/setup/forges/index.ts",
];

/** A forge's set-up counts as inside that forge. */
const isInside = (path, member) => [member, member.replace("core/", "features/setup/")].includes(memberOf(path));

function mayImport(path, target) {
  const member = memberOf(target);
  const isItsList = (list) => path === list && target === `${member}index.ts` && dirname(list) === dirname(member);
  if (member && !isInside(path, member) && !LISTS.some(isItsList)) return false;
  if (featureOf(target)) return path === "features/index.ts" || featureOf(path) === featureOf(target);
  if (path.startsWith("acts/") && target.startsWith("acts/")) return path === "acts/index.ts";
  if (path.startsWith("base/")) return target.startsWith("base/");
  if (/^(core|features)\//.test(path)) return /^(base|core)\//.test(target);
  return target !== "features/index.ts" || path === "install-features.ts";
}

const wrongImports = (sources) =>
  Object.entries(sources).flatMap(([path, source]) =>
    importsIn(source)
      .map((name) => join(dirname(path), name))
      .filter((target) => target in sources && !mayImport(path, target))
      .map((target) => `${path} imports ${target}`),
  );

test("base imports only base, the core no feature, no feature or act another, and only its list an agent, a forge or an ecosystem", () => {
  expect(wrongImports(SOURCES)).toEqual([]);
});

test("the check finds each wrong import", () => {
  const broken = {
    "acts/one.ts": 'import { run } from "./two.ts";',
    "acts/two.ts": 'import { a } from "../base/a.ts";',
    "base/a.ts": 'import type {\n  B,\n} from "../core/b.ts";',
    "core/b.ts": 'await import("../features/c/c.ts");',
    "features/c/c.ts": 'import { d } from "../d/d.ts";\nimport { b } from "../../core/b.ts";',
    "features/d/d.ts": 'import { run } from "../../acts/two.ts";',
  };
  expect(wrongImports(broken)).toEqual([
    "acts/one.ts imports acts/two.ts",
    "base/a.ts imports core/b.ts",
    "core/b.ts imports features/c/c.ts",
    "features/c/c.ts imports features/d/d.ts",
    "features/d/d.ts imports acts/two.ts",
  ]);
});

test("the check finds each import that goes round a list", () => {
  const sources = {
    "core/agents/index.ts": 'export { a } from "./a/index.ts";\nimport { run } from "./a/run.ts";',
    "core/agents/a/index.ts": 'await import("./run.ts");',
    "core/agents/a/run.ts": 'import { f } from "../../forges/f/index.ts";',
    "core/ecosystems/e/index.ts": "",
    "core/forges/f/index.ts": "",
    "core/proof/p.ts": 'import type { E } from "../ecosystems/e/index.ts";',
    "features/setup/forges/f/index.ts": 'import { f } from "../../../../core/forges/f/index.ts";',
    "features/setup/forges/g/index.ts": 'import { f } from "../../../../core/forges/f/index.ts";',
  };
  expect(wrongImports(sources)).toEqual([
    "core/agents/index.ts imports core/agents/a/run.ts",
    "core/agents/a/run.ts imports core/forges/f/index.ts",
    "core/proof/p.ts imports core/ecosystems/e/index.ts",
    "features/setup/forges/g/index.ts imports core/forges/f/index.ts",
  ]);
});

test("only an agent or a forge reads its own keys of config.env", () => {
  const owners = [
    ...Object.entries(AGENTS).map(([name, { keys }]) => [`core/agents/${name}/`, keys]),
    ...Object.entries(forges).map(([name, { keys = {} }]) => [`core/forges/${name}/`, keys]),
  ];
  const readers = (key) =>
    Object.keys(SOURCES).filter((path) => new RegExp(`(\\.|[{,] )${key}\\b`).test(SOURCES[path]));
  const strangers = owners.flatMap(([member, keys]) =>
    Object.keys(keys).flatMap((key) =>
      readers(key).flatMap((path) => (isInside(path, member) ? [] : `${path} reads ${key}`)),
    ),
  );
  expect(readers("GITHUB_API_URL")).toContain("core/forges/github/token-command.ts");
  expect(strangers).toEqual([]);
});

test("every path that the architecture page names is there", () => {
  const page = readFileSync(join(SCRIPTS, "../docs/architecture.md"), "utf8");
  const paths = [...page.matchAll(/`((?:acts|base|commands|core|features|test)\/[\w/.-]*)`/g)].map(([, path]) => path);
  // The board is the page's example of a feature that can be deleted.
  const lasting = paths.filter((path) => !/NAME|board/.test(path));
  expect(lasting.length).toBeGreaterThan(30);
  expect(lasting.filter((path) => !existsSync(join(SCRIPTS, path.startsWith("test/") ? ".." : "", path)))).toEqual([]);
});

test("a quiet tick loads few libraries, and no task's schema", () => {
  const loaded = new Set(["heartbeat.ts", "commands/tick.ts", "features/watch/acts/health.ts"]);
  const transpiler = new Bun.Transpiler({ loader: "ts" });
  for (const path of loaded)
    for (const { kind, path: name } of transpiler.scanImports((SOURCES[path] ?? "").replace(/^#!.*/, "")))
      if (kind === "import-statement") loaded.add(name.startsWith(".") ? join(dirname(path), name) : name);
  const libraries = [...loaded].filter((name) => !/^(node|bun):|\.\w+$/.test(name));
  expect(libraries.sort()).toEqual(["p-limit", "shell-quote", "smol-toml", "zod"]);
  expect(loaded).not.toContain("core/task/task.ts");
});
