import { Template, type Value } from "./expressions.ts";
import { type Fields, fields, items } from "./fields.ts";

/** GitHub refuses a larger matrix. */
const MAX_ROWS = 256;

const isTable = (value: Value | undefined): boolean => fields(value) === value;

/** An `exclude` may name only some keys of a row, at any depth. */
const isPartOf = (part: Value | undefined, whole: Value | undefined): boolean =>
  isTable(part)
    ? Object.entries(fields(part)).every(([key, value]) => isPartOf(value, fields(whole)[key]))
    : String(part) === String(whole);

/** The rows of a resolved `strategy.matrix`. Null if it comes from another job's output. */
export function matrixRows(matrix: Value | undefined): Fields[] | null {
  if (matrix instanceof Template || Object.values(fields(matrix)).some((value) => value instanceof Template))
    return null;
  const { include, exclude, ...axes } = fields(matrix);
  let rows: Fields[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    rows = rows.flatMap((row) => items(values).map((value) => ({ ...row, [key]: value })));
    if (rows.length > 16 * MAX_ROWS) throw new Error(`its matrix has more than ${MAX_ROWS} rows`);
  }
  rows = rows.filter((row) => !items(exclude).some((part) => isPartOf(part, row)));
  const added: Fields[] = [];
  for (const extra of items(include).map(fields)) {
    const fitting = rows.filter((row) =>
      Object.entries(extra).every(([key, value]) => !(key in axes) || isPartOf(value, row[key])),
    );
    for (const row of fitting) Object.assign(row, extra);
    if (fitting.length === 0) added.push(extra);
  }
  return rows.length + added.length > 0 ? [...rows, ...added] : [{}];
}
