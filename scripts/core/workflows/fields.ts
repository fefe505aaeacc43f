import { Template, type Value } from "./expressions.ts";

export type Fields = Record<string, Value>;

export const fields = (value: Value | undefined): Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Template) ? value : {};

/** Many keys take one item or a list of them. */
export const items = (value: Value | undefined): Value[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
