import { expect, test } from "bun:test";
import { builtInPrompts } from "../../../scripts/base/settings/built-in-prompts.ts";
import { readConfig } from "../../../scripts/base/settings/config.ts";
import { loadSettings } from "../../../scripts/base/settings/settings.ts";
import { PARSED_AT_BUILD } from "../../support/as-built.ts";
import { writeConfig } from "../../support/cli.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

test("the build's reading of each built-in soul and tenant gives what an owner's edited copies would", () => {
  const read = (files) => {
    const { souls, tenants } = loadSettings(readConfig(writeConfig(writeFiles(scratch(), files), { WORKSPACE: "." })));
    return [...souls, ...tenants].map(({ file: _, ...rest }) => rest);
  };
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => Object.assign(globalThis, { PARSED_AT_BUILD }));
  delete globalThis.PARSED_AT_BUILD;
  const copies = Object.entries(builtInPrompts()).map(([name, text]) => [`prompts/${name}.md`, `${text}\n`]);
  const fromCopies = read(Object.fromEntries(copies));

  const parsed = JSON.parse(JSON.stringify(PARSED_AT_BUILD));
  const found = [];
  globalThis.PARSED_AT_BUILD = new Proxy(parsed, {
    get(all, head) {
      found.push(head in all);
      return all[head];
    },
  });
  expect(read({})).toEqual(fromCopies);
  // One that is not found would load the YAML parser at every tick.
  expect(found).toEqual(fromCopies.map(() => true));
});
