import type { XmlElement } from "@rgrove/parse-xml";
import { nested, type TestReport } from "./runner.ts";
import { addResult, emptyReport } from "./tally.ts";

/** Most checks write no report. */
const parser = (): typeof import("@rgrove/parse-xml") => require("@rgrove/parse-xml");

const elementsIn = ({ children }: XmlElement): XmlElement[] =>
  children.filter((each) => each instanceof parser().XmlElement);

function addCases(report: TestReport, element: XmlElement, suites: readonly string[]): void {
  const { name = "", classname = "", status = "" } = element.attributes;
  if (element.name !== "testcase") {
    const within = element.name === "testsuite" ? [...suites, name] : suites;
    for (const child of elementsIn(element)) addCases(report, child, within);
    return;
  }
  const has = (...tags: string[]): boolean => elementsIn(element).some((child) => tags.includes(child.name));
  // A test that is still to do may hold both.
  const skipped = has("skipped") || /^(disabled|notrun)$/.test(status);
  const outcome = skipped ? "skipped" : has("failure", "error") ? "failed" : "passed";
  addResult(report, outcome, nested(...new Set([...suites, classname, name])));
}

/** Null if the text is not a whole JUnit report. */
export function readJUnit(xml: string): TestReport | null {
  const report = emptyReport();
  try {
    // Runners copy a test's output in as it is, and XML forbids most control characters.
    const { root } = parser().parseXml(xml.replace(/[^\P{Cc}\s]/gu, "").trim(), { ignoreUndefinedEntities: true });
    if (!root || !/^testsuites?$/.test(root.name)) return null;
    addCases(report, root, []);
  } catch {
    return null;
  }
  return report;
}
