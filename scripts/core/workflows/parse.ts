// Loaded on first use, since its libraries are large and a cached recipe needs none of them.
import {
  isBasicExpression,
  isLiteral,
  isMapping,
  isSequence,
  NoOperationTraceWriter,
  parseWorkflow,
} from "@actions/workflow-parser";
import { parseAction } from "@actions/workflow-parser/actions/action-parser";
import type { BasicExpressionToken } from "@actions/workflow-parser/templates/tokens/basic-expression-token";
import type { TemplateToken } from "@actions/workflow-parser/templates/tokens/template-token";
import { parse as parseYaml } from "yaml";
import { Template, type Text, type Value } from "./expressions.ts";
import { type Fields, fields } from "./fields.ts";

/** The parser turns text with expressions in it into one call of `format`, which this takes apart again. */
function partsOf({ expression, originalExpressions }: BasicExpressionToken): Text {
  if (!originalExpressions) return [{ expression }];
  const format = /^format\('((?:[^']|'')*)'/.exec(expression)?.[1] ?? "";
  return [...format.matchAll(/\{(\d+)\}|(?:[^{]|\{\{)+/g)].map(([text, index]) =>
    index ? { expression: originalExpressions[Number(index)]?.expression ?? "null" } : text.replace(/(['{}])\1/g, "$1"),
  );
}

function plainValue(token: TemplateToken): Value {
  if (isMapping(token))
    return Object.fromEntries([...token].map(({ key, value }) => [key.toString(), plainValue(value)]));
  if (isSequence(token)) return [...token].map(plainValue);
  if (isBasicExpression(token)) return new Template(partsOf(token));
  return isLiteral(token) && "value" in token ? (token.value as Value) : null;
}

/** Throws with the parser's own words if GitHub would refuse the file. */
export function parseFile(kind: "workflow" | "action", name: string, yaml: string): Fields {
  // The parser reads a block that holds an expression from its source, indented and unfolded. JSON has no blocks.
  const content = JSON.stringify(parseYaml(yaml, { logLevel: "error", merge: true }));
  const { value, context } = (kind === "workflow" ? parseWorkflow : parseAction)(
    { name, content },
    new NoOperationTraceWriter(),
  );
  // A key that is newer than the parser, or an action's missing description, does not change what is run.
  const error = context.errors
    .getErrors()
    .find(({ rawMessage }) => !/^(Unexpected value|Required property is missing: (name|description))/.test(rawMessage));
  if (error || !value) throw new Error(error?.rawMessage ?? "it is empty");
  return fields(plainValue(value));
}
