import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import type { FunctionDefinition } from "@actions/expressions/funcs/info";
import { type Token, TokenType } from "@actions/expressions/lexer";
import picomatch from "picomatch";

/** Literal text, and the expressions between it. */
export type Text = (string | { expression: string })[];

/** A workflow's string that holds `${{ }}`. */
export class Template {
  constructor(readonly parts: Text) {}
  toJSON(): string {
    return shown(this.parts);
  }
}

export type Value = string | number | boolean | null | Template | Value[] | { [key: string]: Value };

/** What each context stands for while a workflow is read. A function answers for any name below it. */
export type Binding = Value | undefined | ((name: string) => Binding) | { [key: string]: Binding };

export interface Scope {
  contexts: Record<string, Binding>;
  /** The repository's files, for `hashFiles`. */
  files: readonly string[];
}

/**
 * Reading a workflow settles every context but these. `steps` and `env` are filled as the job runs. `secrets` stays
 * empty, and `unknown` stands for the output of something that is not run.
 */
const LATER = ["steps", "env", "secrets", "unknown"];

/** A value that only the run can give. */
export const later = (expression: string): Template => new Template([{ expression }]);

export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const shown = (text: Text): string =>
  text.map((part) => (typeof part === "string" ? part : `\${{ ${part.expression} }}`)).join("");

/** The text, if nothing in it waits for the run. */
export const settled = (text: Text): string | null =>
  text.every((part) => typeof part === "string") ? shown(text) : null;

export function textOf(value: Value | undefined): Text {
  if (value instanceof Template) return value.parts;
  return [typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "")];
}

export const mentions = (text: Text, context: string): boolean =>
  text.some(
    (part) =>
      typeof part !== "string" &&
      new RegExp(`(?<![\\w.-])${context}[.[]`).test(part.expression.replace(/'[^']*'/g, "")),
  );

/** A step that fails does not stop the ones after it, so to a condition the job has always gone well. */
const STATUS = { success: true, always: true, failure: false, cancelled: false };

function functionsFor(files: readonly string[]): FunctionDefinition[] {
  const hashFiles = (...globs: data.ExpressionData[]): data.ExpressionData => {
    const wanted = globs.map((glob) => glob.coerceString().replace(/^\.\//, "")).filter((glob) => /^[^!]/.test(glob));
    const found = files.filter((path) => picomatch.isMatch(path, wanted, { dot: true }));
    return new data.StringData(found.length > 0 ? Bun.hash(found.join()).toString(16) : "");
  };
  return [
    { name: "hashfiles", minArgs: 1, maxArgs: 255, call: hashFiles },
    ...Object.entries(STATUS).map(([name, holds]) => ({
      name,
      minArgs: 0,
      maxArgs: 255,
      call: () => new data.BooleanData(holds),
    })),
  ];
}

function run(expression: string, contexts: data.Dictionary, files: readonly string[]): Value {
  const functions = functionsFor(files);
  const tree = new Parser(new Lexer(expression).lex().tokens, LATER, functions).parse();
  const result = new Evaluator(tree, contexts, new Map(functions.map((each) => [each.name, each]))).evaluate();
  return JSON.parse(JSON.stringify(result, data.replacer));
}

/** Evaluates an expression that `resolve` left for the run. */
export function evaluate(
  expression: string,
  contexts: Record<string, unknown> = {},
  files: readonly string[] = [],
): Value {
  const all = { ...Object.fromEntries(LATER.map((name) => [name, {}])), ...contexts };
  return run(expression, JSON.parse(JSON.stringify(all), data.reviver), files);
}

export const render = (text: Text, contexts?: Record<string, unknown>, files?: readonly string[]): string =>
  text
    .map((part) => (typeof part === "string" ? part : shown(textOf(evaluate(part.expression, contexts, files)))))
    .join("");

class NotYetKnown extends data.Dictionary {
  wasAsked = false;
  override get(): data.ExpressionData {
    this.wasAsked = true;
    throw new Error("only the run can tell");
  }
}

export function expressionOf(value: Value | undefined): string {
  if (!(value instanceof Template))
    return typeof value === "string" ? literal(value) : `fromJSON(${literal(JSON.stringify(value ?? null))})`;
  const parts = value.parts.map((part) => (typeof part === "string" ? literal(part) : part.expression));
  return parts.length === 1
    ? String(parts[0])
    : `format('${parts.map((_, at) => `{${at}}`).join("")}', ${parts.join(", ")})`;
}

/** The name in `.name` or `['name']` at this place, and how many tokens it takes. */
function accessorAt(tokens: readonly Token[], at: number): [string, number] | null {
  const [first, second, third] = tokens.slice(at, at + 3);
  if (first?.type === TokenType.DOT && second?.type === TokenType.IDENTIFIER) return [second.lexeme, 2];
  const indexed = first?.type === TokenType.LEFT_BRACKET && third?.type === TokenType.RIGHT_BRACKET;
  return indexed && second?.type === TokenType.STRING ? [String(second.value), 3] : null;
}

/** Names in contexts ignore case. */
export const valueUnder = <T>(table: Record<string, T>, name: string): T | undefined =>
  Object.entries(table).findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];

const hasNames = (
  binding: Binding,
): binding is Exclude<Binding, string | number | boolean | null | undefined | Template | Value[]> =>
  typeof binding === "function" ||
  (typeof binding === "object" && binding !== null && !Array.isArray(binding) && !(binding instanceof Template));

/** Puts in what each context stands for, so that the expression means the same outside its workflow or action. */
function substitute(expression: string, contexts: Scope["contexts"]): string {
  const { tokens } = new Lexer(expression).lex();
  let result = "";
  for (let at = 0; at < tokens.length - 1; ) {
    const token = tokens[at++] as Token;
    const isContext =
      token.type === TokenType.IDENTIFIER &&
      tokens[at - 2]?.type !== TokenType.DOT &&
      tokens[at]?.type !== TokenType.LEFT_PAREN;
    if (!isContext) {
      result += token.lexeme;
      continue;
    }
    let binding = valueUnder(contexts, token.lexeme);
    for (let next = accessorAt(tokens, at); next && hasNames(binding); next = accessorAt(tokens, at)) {
      binding = typeof binding === "function" ? binding(next[0]) : valueUnder<Binding>(binding, next[0]);
      at += next[1];
    }
    result += `(${expressionOf(typeof binding === "function" ? {} : (binding as Value))})`;
  }
  return result;
}

function resolveExpression(expression: string, { contexts, files }: Scope): Value {
  const closed = substitute(expression, contexts);
  const pending = new NotYetKnown();
  try {
    return run(closed, pending, files);
  } catch (error) {
    if (pending.wasAsked) return later(closed.replace(/^\(([^()]*)\)$/, "$1"));
    throw error;
  }
}

/** Evaluates all that is known before the run. What is not stays a `Template`. */
export function resolve(value: Value | undefined, scope: Scope): Value {
  if (Array.isArray(value)) return value.map((item) => resolve(item, scope));
  if (typeof value !== "object" || value === null) return value ?? null;
  if (!(value instanceof Template))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item, scope)]));
  const values = value.parts.map((part) =>
    typeof part === "string" ? part : resolveExpression(part.expression, scope),
  );
  if (values.length === 1) return values[0] ?? null;
  const parts = values.flatMap(textOf);
  return settled(parts) ?? new Template(parts);
}

/** An `if`, which is an expression with or without `${{ }}`. A `Template` if only the run can tell. */
export function resolveCondition(condition: Value | undefined, scope: Scope): boolean | Template {
  if (condition === undefined || condition === null || condition === "") return true;
  const value = resolve(typeof condition === "string" ? later(condition) : condition, scope);
  return value instanceof Template ? value : Boolean(value);
}
