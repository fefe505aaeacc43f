import conventional from "@commitlint/config-conventional";
import lint from "@commitlint/lint";
import preset from "conventional-changelog-conventionalcommits";

/** The rules that a message breaks, warnings too, by commitlint's conventional config and any further rules. */
export async function commitlint(message, rules = {}) {
  const { parser: parserOpts } = await preset();
  const { errors, warnings } = await lint(message, { ...conventional.rules, ...rules }, { parserOpts });
  return [...errors, ...warnings].map(({ name }) => name);
}
