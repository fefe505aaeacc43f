/** Comments, strings and characters: all that may hold a brace which is not one. */
const LITERAL =
  /\/\/.*|\/\*[\s\S]*?\*\/|\b[bc]?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[^u]|\\x..|\\u\{\w+\})'/gu;
const FOR_TESTS = /^\s*(?:#\[[^\]]*\]\s*)*?#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)/;

/** A Rust file's top-level items, parted into those that only tests compile and the rest. */
function split(source: string): { code: string; tests: string } {
  const masked = source.replace(LITERAL, (literal) => " ".repeat(literal.length));
  const parts = { code: "", tests: "" };
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of masked.matchAll(/\}\s*;|[{}[\]();]/g)) {
    if ("{[(".includes(mark)) depth++;
    else if (mark !== ";") depth--;
    const innerAttribute = mark === "]" && /^\s*#!/.test(masked.slice(start, index));
    if (depth > 0 || !(/[};]/.test(mark) || innerAttribute)) continue;
    const end = index + mark.length;
    parts[FOR_TESTS.test(masked.slice(start, end)) ? "tests" : "code"] += source.slice(start, end);
    start = end;
  }
  return { code: parts.code + source.slice(start), tests: parts.tests };
}

/** The base's code with the head's tests, or null if the tests did not change. */
export function withTestsOf(head: string, base: string): string | null {
  const [before, after] = [split(base), split(head)];
  return before.tests.trim() === after.tests.trim() ? null : `${before.code.trimEnd()}\n${after.tests}\n`;
}
