export const LOG_LENGTH = 8000;
/** Of that, what goes to the lines round the first error, where the last one is far from it. */
const FIRST_ERROR = 3000;
const GAP = "\n[…]\n";

/**
 * The part of an Actions log that says what went wrong. The runner marks errors, and after the last come thousands of
 * characters of clean-up. It is read as a stream, since a log can be larger than the machine's memory.
 */
export async function aroundErrors(log: ReadableStream<Uint8Array>): Promise<string> {
  const [{ createInterface }, { Readable }] = await Promise.all([import("node:readline"), import("node:stream")]);
  const input = Readable.from(log);
  let [recent, aroundFirst, upToLast] = ["", "", ""];
  let [sinceFirst, firstToLast] = [0, 0];
  for await (const raw of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
    const line = `${raw.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /, "")}\n`;
    if (upToLast && /^(Post job cleanup|##\[group\]Stop containers|Print service container logs)/.test(line)) break;
    recent = `${recent.length > 4 * LOG_LENGTH ? recent.slice(-LOG_LENGTH) : recent}${line}`;
    if (aroundFirst) sinceFirst += line.length;
    if (aroundFirst && aroundFirst.length < FIRST_ERROR) aroundFirst += line;
    if (!line.startsWith("##[error]")) continue;
    aroundFirst ||= recent.slice(-FIRST_ERROR / 2);
    [upToLast, firstToLast] = [recent, sinceFirst];
  }
  input.destroy();
  if (firstToLast <= LOG_LENGTH - FIRST_ERROR / 2) return (upToLast || recent).slice(-LOG_LENGTH);
  return `${aroundFirst.slice(0, FIRST_ERROR)}${GAP}${upToLast.slice(FIRST_ERROR + GAP.length - LOG_LENGTH)}`;
}
