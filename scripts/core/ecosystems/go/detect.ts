import type { Tree } from "../../../lib/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import type { Ci } from "../ci.ts";
import { type Package, type Role, type Step, withDefaults } from "../package.ts";
import { goUpdater } from "./update.ts";

const CHECKS: [RegExp, Role][] = [
  [/^go build( |$)/, "build"],
  [/^(go vet|staticcheck|golangci-lint run)( (?!.*--fix)|$)/, "lint"],
  [/^go test( (?!.*-(bench|fuzz))|$)/, "test"],
];

const OWN_FILES = "git ls-files -z | grep -z '\\.go$' | grep -zvE '(^|/)(vendor|testdata)/' | xargs -0";

export async function detect(tree: Tree, ci: Ci): Promise<Package | null> {
  const fromCi = ci.commands.flatMap(({ words, env }): Step[] => {
    const role = CHECKS.find(([pattern]) => pattern.test(words.join(" ")))?.[1];
    return role && !/\bGO(OS|ARCH)=/.test(env)
      ? [{ command: env + shellLine(words.filter((word) => word !== "-v")), role }]
      : [];
  });
  const gofmt = /gofmt.* -s\b/.test(ci.text) ? "gofmt -s" : "gofmt";
  // `gofmt -l` exits 0 whatever it lists, so every CI wraps it in a script of its own.
  const enforced = /\bgofmt\b|\bgo fmt\b[\s\S]*git diff/.test(ci.text);
  const format: Step = { command: `! ${gofmt} -l . | grep -vE '(^|/)(vendor|testdata)/'`, role: "format" };
  return {
    label: "go",
    program: "go",
    setup: tree.has("vendor/modules.txt") ? [] : ["go mod download"],
    checks: withDefaults(enforced ? [format, ...fromCi] : fromCi, [
      { command: "go build ./...", role: "build" },
      { command: "go test ./...", role: "test" },
    ]),
    formatter: enforced
      ? {
          id: "gofmt",
          tool: "gofmt",
          command: `${OWN_FILES} ${gofmt} -w`,
          shown: `${gofmt} -w`,
          enforcedBy: [format.command],
        }
      : undefined,
    updater: tree.has("vendor/modules.txt") ? undefined : goUpdater(tree),
  };
}
