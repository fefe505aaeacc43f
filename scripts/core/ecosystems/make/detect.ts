import type { Tree } from "../../../lib/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import type { Ci } from "../ci.ts";
import type { Package, Step } from "../package.ts";

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export async function detect(tree: Tree, ci: Ci): Promise<Package | null> {
  const text = await tree.read(MAKEFILES.find((name) => tree.has(name)) ?? "");
  const targets = [...text.matchAll(/^([\w .-]+)::?(?![:=])/gm)].flatMap((rule) => rule[1]?.split(" ") ?? []);
  const step = (target: string, command: string): Step => ({
    command,
    role: target === "test" || (target === "check" && !targets.includes("test")) ? "test" : "lint",
  });
  const fromCi = ci.commands.flatMap(({ words, env }) => {
    const [target = "", ...others] = words.slice(1).filter((word) => !/^-j\d*$|^\w+=/.test(word));
    const known = words[0] === "make" && others.length === 0 && /^(check|test|lint)$/.test(target);
    return known ? [step(target, env + shellLine(words))] : [];
  });
  const usual = ["check", "test"].filter((name) => targets.includes(name)).map((name) => step(name, `make ${name}`));
  const checks = fromCi.length > 0 ? fromCi : usual;
  return checks.length > 0 ? { label: "make", program: "make", setup: [], checks } : null;
}
