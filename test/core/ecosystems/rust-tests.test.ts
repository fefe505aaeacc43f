import { expect, test } from "bun:test";
import { withTestsOf } from "../../../scripts/core/ecosystems/rust/inline-tests.ts";

const code = (value) => `#![deny(warnings)]
use std::{fmt, io};
// #[cfg(test)] mod no {
fn f<'a>(_: &'a str, _: [u8; 2]) -> (char, &'a str, u8) { ('{', r#"}"{"#, ${value}) }
`;
const tests = (name) =>
  `#[allow(unused)]\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn ${name}() { let _ = "}\\""; }\n}\n`;

test("only the tests go onto the base, whatever follows them and whatever braces the literals hold", () => {
  const result = withTestsOf(
    `${code(2)}${tests("new")}fn after() { 2 }\n`,
    `${code(1)}${tests("old")}fn after() { 1 }\n`,
  );
  expect(result.replace(/\n+/g, "\n")).toBe(`${code(1)}fn after() { 1 }\n${tests("new")}`);
});

test("a declaration of a test module in its own file goes too", () => {
  expect(withTestsOf(`${code(2)}#[cfg(test)]\nmod tests;\n`, code(1))).toBe(`${code(1)}\n#[cfg(test)]\nmod tests;\n`);
});

test("a file whose tests did not change holds no test change", () => {
  expect(withTestsOf(`${code(2)}#[cfg(not(test))]\nfn g() {}\n${tests("old")}`, code(1) + tests("old"))).toBeNull();
});
