import "../../scripts/install-features.ts";
import { builtInPrompts } from "../../scripts/base/settings/built-in-prompts.ts";
import { parseAhead } from "../../scripts/base/settings/front-matter.ts";
import { scratch } from "./scratch.ts";

/** The built-in souls' front matter, which the build parses once so that no tick has to. */
export const PARSED_AT_BUILD = parseAhead(Object.values(builtInPrompts()));

/** A program that runs ticks, as bytecode, since it is killed and started again many times. Gives its path. */
export async function buildTicker(entry, more) {
  const { outputs } = await Bun.build({
    entrypoints: [entry],
    outdir: scratch(),
    target: "bun",
    format: "cjs",
    bytecode: true,
    external: ["playwright-core", "axe-core"],
    define: { "import.meta.dir": JSON.stringify(import.meta.dir), PARSED_AT_BUILD: JSON.stringify(PARSED_AT_BUILD) },
    ...more,
  });
  return outputs[0].path;
}
