import { expect, test } from "bun:test";
import { publicApiChange } from "../../../scripts/core/proof/public-api.ts";
import { changeTo, crate, packageJson, prepared, workshop } from "./bench.ts";

async function sentences(files, ...changes) {
  const shop = workshop({ without: ["cargo-semver-checks"] });
  const { base, project } = await prepared(files, { shop, overrides: { setup: [], checks: [], test: "true" } });
  return Promise.all(changes.map((change) => publicApiChange(shop, base, changeTo(project, change))));
}

const altered = (name) => `The public API may change: the diff removes or alters \`${name}\`.`;

test.each([
  [
    "src/lib.rs",
    { "Cargo.toml": crate("w") },
    "pub fn f(a: u8) {}",
    "pub fn f(\n  a: u8,\n) { 1 }\npub fn g() {}",
    "pub fn f(a: u8) -> u8 {}",
  ],
  [
    "index.js",
    packageJson({}),
    "export function f(a) {}",
    "export function f(a) { 1 }\nexport const g = 1",
    "export function f(a, b) {}",
  ],
  ["w.go", { "go.mod": "module w" }, "func F(a int) {}\nfunc g() {}", "func F(a int) { h() }", "func F(a uint) {}"],
  ["w.py", { "pyproject.toml": '[project]\nname = "w"' }, "def f(a): 1\ndef _g(): 1", "def f(a): 2", "def g(a): 1"],
])(
  "in %s a changed signature is named, and a new body or item is not",
  async (path, manifest, before, harmless, breaking) => {
    expect(await sentences({ ...manifest, [path]: before }, { [path]: harmless }, { [path]: breaking })).toEqual([
      null,
      altered(path === "w.go" ? "F" : "f"),
    ]);
  },
);

test("a program has no public API", async () => {
  const files = { "Cargo.toml": crate("w"), "src/main.rs": "", "src/a.rs": "pub fn f() {}" };
  expect(await sentences(files, { "src/a.rs": "" })).toEqual([null]);
});
