// The cases that a probe prints, and how those of two commits differ.
import type { Comparison, Difference } from "../task/proof.ts";

/** Each input's result. */
export type Cases = ReadonlyMap<string, string>;

export interface Printed {
  cases: Cases;
  last: string | undefined;
  trailer: string;
}

/** A runner sends more than is shown, so that the guards see a credential whole where the table would cut it. */
const MAX_SENT_CHARS = 4000;

/** An input whose own tabs are within quotes or parentheses. */
const WHOLE_INPUT = /^(?:[^\t"(]|"[^"]*"|\([^)]*\))*(?=\t)/;

/**
 * Parts a probe's lines after its last case. What follows may be the rest of that result, or a test runner's summary.
 * `last` is that case's input.
 */
export function readPrinted(lines: readonly string[]): Printed {
  const end = lines.findLastIndex((line) => line.includes("\t")) + 1;
  const [last] = readCases(lines.slice(end - 1, end)).keys();
  return { cases: readCases(lines.slice(0, end)), last, trailer: lines.slice(end).join("\n") };
}

/** Whether the last case looks unchanged, but what follows it differs. */
export const isLastInDoubt = (base: Printed, head: Printed, unstable: ReadonlySet<string>): boolean =>
  base.last !== undefined &&
  base.trailer !== head.trailer &&
  !unstable.has(base.last) &&
  base.cases.get(base.last) === head.cases.get(base.last) &&
  !`${base.last}${base.cases.get(base.last)}`.includes("\uFFFD");

/**
 * A line with no tab goes on with the result above it. Before the first case it is noise, such as a build's.
 * An input that gave several results has them all, in order.
 */
export function readCases(lines: readonly string[]): Cases {
  const results = new Map<string, string[]>();
  let latest: string[] = [];
  for (const line of lines) {
    const tab = WHOLE_INPUT.exec(line)?.[0].length ?? line.indexOf("\t");
    if (tab >= 0) {
      latest = results.getOrInsert(line.slice(0, tab), []);
      latest.push(line.slice(tab + 1));
    } else if (latest.length > 0) latest[latest.length - 1] += `\n${line}`;
  }
  return new Map(
    [...results].map(([input, all]) => [input, (new Set(all).size > 1 ? all : all.slice(0, 1)).join("\n")]),
  );
}

/** The inputs on which two runs disagree, which includes those that only one of them printed. */
export const disagreements = (a: Cases, b: Cases): string[] =>
  [...new Set([...a.keys(), ...b.keys()])].filter((input) => a.get(input) !== b.get(input));

/** The inputs that vary on the base. What follows a first line may be a runner's timing, which hides no change to that line. */
export function unstableIn(base: Cases, again: Cases, head: Cases): string[] {
  return disagreements(base, again).filter((input) => {
    const [first, second, changed] = [base, again, head].map((cases) => cases.get(input)?.split("\n", 1)[0]);
    return first !== second || first === changed;
  });
}

/** The result that several stable cases all give on both sides, if they do. A property that holds throughout is none. */
export function soleResult(base: Cases, head: Cases, unstable: ReadonlySet<string>): string | undefined {
  const inputs = [...new Set([...base.keys(), ...head.keys()]).difference(unstable)];
  const results = new Set(inputs.flatMap((input) => [base.get(input), head.get(input)]));
  const [sole] = inputs.length > 1 && results.size === 1 ? results : [];
  return /^(true|ok)$/i.test(sole ?? "") ? undefined : sole;
}

/** Cuts a long case down to where its results begin to differ. */
export function shortened({ input, before, after }: Difference, most: number): Difference {
  let same = 0;
  while (before && same < before.length && before[same] === after?.[same]) same++;
  const cut = (text: string, from: number): string =>
    `${from > 0 ? "…" : ""}${text.slice(from, from + most).replace(/\p{Cs}/gu, "")}${text.length > from + most ? "…" : ""}`;
  const from = Math.max(before?.length ?? 0, after?.length ?? 0) > most ? Math.max(0, same - most / 2) : 0;
  return { input: cut(input, 0), before: before && cut(before, from), after: after && cut(after, from) };
}

const ERROR = /\w*(error|exception|panic)\w*|\b(err|throws?|threw|raise[sd]?|invalid)\b/i;
const CONSTANT = /^(true|false|null|nil|none|undefined|nan|-?inf(inity)?|ok|-?0|\[\]|\{\}|""|)$/i;

/** The broad sort of a result: none, an error by its name, a constant, a number by its sign, or text. */
function sortOf(result: string | null): string | null {
  if (result === null) return null;
  const text = result.slice(0, 200).trim();
  const named = ERROR.exec(text) ?? CONSTANT.exec(text);
  return named?.[0] ?? (Number.isNaN(Number(text)) ? "text" : `number ${Math.sign(Number(text))}`);
}

/** Text with each word and number reduced to one sign. */
const shapeOf = (text: string | null): string =>
  (text ?? "")
    .slice(0, 200)
    .replace(/\p{Lu}+/gu, "A")
    .replace(/[\p{Ll}\p{Lo}]+/gu, "a")
    .replace(/\d+/g, "0");

/** The signs that one result has and the other lacks, and which of the two is longer. */
function editOf({ before, after }: Difference): unknown[] {
  const [was, is] = [new Set(shapeOf(before)), new Set(shapeOf(after))];
  const longer = Math.sign((after?.length ?? 0) - (before?.length ?? 0));
  return [[...was.difference(is)].sort(), [...is.difference(was)].sort(), longer];
}

/** An input's words outside quotes, which mostly say what was called. */
const namesIn = ({ input }: Difference): unknown =>
  input
    .slice(0, 200)
    .replace(/".*?"|'.*?'/g, "")
    .match(/\p{L}{3,}/gu);

/** Ways to tell differences apart, from the broadest to the finest. Each adds rows until the table has its `most`. */
const SORTINGS: readonly { most: number; by: (each: Difference) => unknown }[] = [
  { most: 10, by: ({ before, after }) => [before, after].map((result) => result && ERROR.test(result.slice(0, 200))) },
  { most: 10, by: ({ before, after }) => [sortOf(before), sortOf(after)] },
  // The words may be generated ones, which must not crowd out the other sorts.
  { most: 6, by: namesIn },
  { most: 10, by: (each) => [sortOf(each.before), sortOf(each.after), editOf(each)] },
  // These are more of the same, so they only fill a short table.
  { most: 5, by: ({ input, before, after }) => [input, before, after].map(shapeOf) },
  { most: 5, by: ({ input }) => input },
];

/** The shortest case of each sort, so that one odd difference is not lost among a thousand that are alike. */
function examplesOf(differences: readonly Difference[]): Difference[] {
  const shortestFirst = differences.toSorted((a, b) => a.input.length - b.input.length);
  const chosen = new Set<Difference>();
  for (const { most, by } of SORTINGS) {
    const keyOf = (each: Difference): string => JSON.stringify([by(each)]);
    const shown = new Set([...chosen].map(keyOf));
    for (const each of shortestFirst) {
      if (chosen.size >= most) break;
      const key = keyOf(each);
      if (!shown.has(key)) chosen.add(each);
      shown.add(key);
    }
  }
  return differences.filter((each) => chosen.has(each));
}

/** Compares all cases but the `unstable` ones. One that only one side printed is a difference, unless it `isKnown`. */
export function compareCases(
  base: Cases,
  head: Cases,
  unstable: ReadonlySet<string>,
  isKnown: (each: Difference) => boolean = () => false,
): Comparison {
  const differences = disagreements(base, head)
    .filter((input) => !unstable.has(input))
    .map((input) => ({ input, before: base.get(input) ?? null, after: head.get(input) ?? null }))
    .filter((each) => !isKnown(each));
  const dropped = [...base.keys()].filter((input) => unstable.has(input)).length;
  // Any bytes that are not UTF-8 are read as U+FFFD, so results that look alike with it may not be.
  const unreadable = [...base].filter(
    ([input, result]) => !unstable.has(input) && head.get(input) === result && `${input}${result}`.includes("\uFFFD"),
  ).length;
  return {
    cases: new Set([...base.keys(), ...head.keys()]).difference(unstable).size - unreadable,
    changed: differences.length,
    rows: examplesOf(differences).map((each) => shortened(each, MAX_SENT_CHARS)),
    ...(dropped > 0 && { unstable: dropped }),
    ...(unreadable > 0 && { unreadable }),
  };
}
