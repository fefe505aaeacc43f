import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dir, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const SOURCES = Object.fromEntries(
  [...new Bun.Glob("**/*.{ts,js}").scanSync(join(ROOT, "scripts"))].map((path) => [path, read(`scripts/${path}`)]),
);

/** From top to bottom, as the first column of the table under "Layout" has them. */
const LAYERS = [
  .../^## Layout\n[\s\S]*?^## /m
    .exec(read("docs/architecture.md"))[0]
    .replace(/^(?:\|([^|]*).*|.*)$/gm, "$1")
    .matchAll(/`([^`]+)`/g),
].flatMap(([, layer]) => (layer === "scripts/" ? [] : layer));
const depthOf = (path) => LAYERS.findIndex((layer) => path.startsWith(layer));

/** Types and lazy imports count too. */
const importsIn = (source) =>
  [...source.matchAll(/(?:^import |(?<!["\w])from |\b(?:import|require)\()"([^"\s]+)"/gm)].map(([, name]) => name);

function wrongImports(sources) {
  return Object.entries(sources).flatMap(([path, source]) => {
    if (depthOf(path) < 0) return path.endsWith(".d.ts") ? [] : `${path} is in no layer`;
    return importsIn(source)
      .map((name) => join(dirname(path), name))
      .filter((target) => target in sources)
      .filter((target) => {
        const isAnotherAct = path !== "acts/load.ts" && [path, target].every((each) => each.startsWith("acts/"));
        return isAnotherAct || depthOf(target) < depthOf(path);
      })
      .map((target) => `${path} imports ${target}`);
  });
}

const PURE_IMPORT =
  /^(\.\/.*|zod|d3-(array|random)|mdast-util-from-markdown|micromark(-extension-gfm)?|minisearch|node:querystring|parse5|picomatch|semver|stemmer)$/;
const IMPURE =
  /\b(Date\.now|Date\(\)|new Date\b(?!\()|Math\.random|randomLcg\(\)|import\.meta|(fetch|setTimeout|setInterval)\(|(process|performance|crypto|console|globalThis|Temporal)\.\w+|Bun\.(?!deepEquals|hash|stripANSI|wrapAnsi)\S\w*)/g;

const impurities = (sources) =>
  Object.entries(sources)
    .filter(([path]) => path.startsWith("lib/rules/"))
    .flatMap(([path, source]) =>
      [...importsIn(source).filter((name) => !PURE_IMPORT.test(name)), ...(source.match(IMPURE) ?? [])].map(
        (what) => `${path} uses ${what}`,
      ),
    );

test("imports go down the table in docs/architecture.md, and no act imports another", () => {
  expect(wrongImports(SOURCES)).toEqual([]);
  expect(LAYERS.filter((layer) => !Object.keys(SOURCES).some((path) => path.startsWith(layer)))).toEqual([]);
});

test("the rules do no I/O, and read no clock and no randomness", () => {
  expect(impurities(SOURCES)).toEqual([]);
});

test("both checks find what breaks them", () => {
  const broken = {
    "acts/one.ts": 'import { run } from "./two.ts";',
    "acts/two.ts": 'import { a } from "../lib/state/a.ts";',
    "lib/state/a.ts": 'import type {\n  B,\n} from "../cycle/b.ts";',
    "lib/cycle/b.ts": 'await import("../../acts/one.ts");',
    "lib/other/c.ts": "",
    "lib/rules/d.ts": 'import { rm } from "node:fs";\nnew Date(at) < new Date() && Math.random() && Bun.file(name);',
  };
  expect(wrongImports(broken)).toEqual([
    "acts/one.ts imports acts/two.ts",
    "lib/state/a.ts imports lib/cycle/b.ts",
    "lib/cycle/b.ts imports acts/one.ts",
    "lib/other/c.ts is in no layer",
  ]);
  expect(impurities(broken)).toEqual(
    ["node:fs", "Date()", "Math.random", "Bun.file"].map((what) => `lib/rules/d.ts uses ${what}`),
  );
});
