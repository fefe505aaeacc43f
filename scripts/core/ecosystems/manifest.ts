import { parse as parseToml } from "smol-toml";

export type Table = Record<string, unknown>;

/** The table under these keys, or an empty one: a repository's files can have any shape. */
export function table(value: unknown, ...keys: string[]): Table {
  const here = typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Table) : {};
  const [key, ...rest] = keys;
  return key === undefined ? here : table(here[key], ...rest);
}

export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A file that does not parse reads as empty. The ecosystem's own tool then says what is wrong with it. */
const lenient =
  (parse: (text: string) => unknown) =>
  (text: string): Table => {
    try {
      return table(parse(text));
    } catch {
      return {};
    }
  };

export const fromJson = lenient(JSON.parse);
export const fromToml = lenient(parseToml);
export const fromYaml = lenient((text) => {
  // Loaded here, since a quiet tick reads no workflow.
  const { parse }: typeof import("yaml") = require("yaml");
  return parse(text, { logLevel: "error", merge: true });
});
