import { expect, test } from "bun:test";
import { linkSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { folderBytes } from "../../../scripts/base/files/folders.ts";
import { namesIn, readableBytes } from "../../../scripts/base/files/survey.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

test("a survey counts as du does, and leaves no access time", async () => {
  const folder = writeFiles(scratch(), { "in/ä b": "a".repeat(50_000), "in/deep/c": "c" });
  const [inner, link] = [join(folder, "in"), join(scratch(), "link")];
  linkSync(join(inner, "ä b"), join(folder, "second"));
  symlinkSync(inner, join(folder, "again"));
  symlinkSync(folder, link);
  utimesSync(inner, 1, 2);

  expect(namesIn(inner).sort()).toEqual(["deep", "ä b"]);
  expect(["again", "second", "gone"].flatMap((name) => namesIn(join(folder, name)))).toEqual([]);
  const bytes = await readableBytes(link);
  expect(statSync(inner).atimeMs).toBe(1000);
  expect([bytes, await readableBytes(join(folder, "gone"))]).toEqual([await folderBytes(folder), 0]);
});
