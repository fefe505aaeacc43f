import { errorLine } from "../../../base/text/error-line.ts";
import { clip, tail } from "../../../base/text/text.ts";

/** Room for the largest result, which an agent's last line holds twice. */
export const MAX_LINE_BYTES = 4 * 2 ** 20;
export const MAX_OUTPUT_BYTES = 64 * 2 ** 10;

const NEWLINE = 10;

/** Splits chunks into lines. A line over the limit is dropped as it comes, and `onLongLine` is told at its end. */
export function lineSplitter(
  onLine: (line: string) => void,
  onLongLine?: () => void,
): { write(chunk: Buffer): void; end(): void } {
  // It grows in place and gives its memory back at once, so a long line is held once, and no chunk is held at all.
  const held = new ArrayBuffer(0, { maxByteLength: MAX_LINE_BYTES });
  let bytes = 0;
  const add = (part: Buffer): void => {
    bytes += part.length;
    held.resize(bytes > MAX_LINE_BYTES ? 0 : bytes);
    if (bytes <= MAX_LINE_BYTES) new Uint8Array(held).set(part, bytes - part.length);
  };
  function lineEndingIn(last: Buffer): string | null {
    if (bytes === 0 && last.length <= MAX_LINE_BYTES) return last.toString();
    add(last);
    const line = bytes > MAX_LINE_BYTES ? null : Buffer.from(held, 0, bytes).toString();
    held.resize(0);
    bytes = 0;
    return line;
  }
  const finish = (last: Buffer): void => {
    const line = lineEndingIn(last);
    if (line === null) onLongLine?.();
    else onLine(line);
  };
  return {
    write(chunk: Buffer): void {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        finish(chunk.subarray(start, end));
        start = end + 1;
      }
      add(chunk.subarray(start));
    },
    end(): void {
      if (bytes > 0) finish(Buffer.alloc(0));
    },
  };
}

/** Keeps the last bytes that were written. */
export function outputTail(): { write(chunk: Buffer): void; text(): string } {
  const kept = Buffer.alloc(2 * MAX_OUTPUT_BYTES);
  let length = 0;
  return {
    write(chunk: Buffer): void {
      const part = chunk.subarray(-MAX_OUTPUT_BYTES);
      if (length + part.length > kept.length) length = kept.copy(kept, 0, length - MAX_OUTPUT_BYTES, length);
      length += part.copy(kept, length);
    },
    text: (): string => kept.toString("utf8", Math.max(0, length - MAX_OUTPUT_BYTES), length),
  };
}

const COLLECT_EVERY_BYTES = 2 * 2 ** 20;

/** Bun lets about 100 MB of chunks that have been read pile up before it frees them, so a flood prompts it to. */
export function chunkCollector(): (chunk: Buffer) => void {
  let bytes = 0;
  return ({ length }) => {
    bytes += length;
    if (bytes < COLLECT_EVERY_BYTES) return;
    bytes = 0;
    Bun.gc(true);
  };
}

const CAUSE_CHARS = 300;

/** A command's output on one line, for a cause. If that is long: from the error line of a crash, or else its end. */
export function lastOutput(output: string): string {
  const joined = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const text = Bun.stripANSI(output);
  const error = joined(text).length > CAUSE_CHARS && errorLine(text);
  if (error) return clip(joined(text.slice(text.lastIndexOf(error))), CAUSE_CHARS);
  return tail(joined(text), CAUSE_CHARS) || "it printed nothing";
}
