import type { Tree } from "../../../lib/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import { type Ecosystem, type Role, type Step, type Updater, withDefaults } from "../ecosystem.ts";
import { fromJson } from "../manifest.ts";

const CHECKS: [RegExp, Role][] = [
  [/^go build( |$)/, "build"],
  [/^(go vet|staticcheck|golangci-lint run)( (?!.*--fix)|$)/, "lint"],
  [/^go test( (?!.*-(bench|fuzz))|$)/, "test"],
];

const OWN_FILES = "git ls-files -z | grep -z '\\.go$' | grep -zvE '(^|/)(vendor|testdata)/' | xargs -0";

export const go: Ecosystem = {
  name: "go",
  manifests: ["go.mod"],
  lockfiles: ["go.mod"],
  sources: /\.go$|(^|\/)go\.(mod|sum)$/,
  env: (cache, siblings) => ({
    GOPATH: `${cache}/go`,
    GOCACHE: `${cache}/go-build`,
    // Builds are cached by content. Test results are cached by file times, so they are not reused.
    GOFLAGS: "-modcacherw -count=1",
    ...(siblings.some(({ org }) => org) && {
      GOPRIVATE: siblings.map(({ org, name }) => `github.com/${org}/${name}`).join(","),
    }),
  }),
  async detect(tree, ci) {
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
  },
};

const required = (goMod: string): { name: string; version: string; direct: boolean }[] =>
  [...goMod.matchAll(/^(?:require)?\s+([\w.~/-]+) (v\S+)( *\/\/ *indirect)?\s*$/gm)].map(
    ([, name = "", version = "", indirect]) => ({
      name,
      version,
      direct: !indirect,
    }),
  );

const goUpdater = (tree: Tree): Updater => ({
  id: "go-update",
  tool: "go get",
  files: ["go.mod", "go.sum"],
  versions: required,
  format: (goMod) => goMod.match(/^(go|toolchain) .*/gm)?.join() ?? "",
  async production() {
    const imported = async (pathspec: string): Promise<string[]> =>
      tree.grep('"[a-z0-9.-]+\\.[a-z]+/[^"]+"$', pathspec);
    const [all, inTests] = await Promise.all([imported("*.go"), imported("*_test.go")]);
    const uses = (imports: string[], name: string): number =>
      imports.filter((path) => `${path.slice(1, -1)}/`.startsWith(`${name}/`)).length;
    return required(await tree.read("go.mod"))
      .filter(({ name, version, direct }) => direct && !version.includes("-") && uses(all, name) > uses(inTests, name))
      .map(({ name }) => name);
  },
  async update(shell, names, goMod) {
    // Below v1 a minor release may break its users.
    const queries = required(goMod)
      .filter(({ name }) => names.includes(name))
      .map(({ name, version }) => `${name}@${version.startsWith("v0.") ? "patch" : "upgrade"}`);
    return (await shell(`go get ${shellLine(queries)} && go mod tidy`)) !== null;
  },
  async published(shell, name, version) {
    const lines = await shell(`go list -m -json ${shellLine([`${name}@${version}`])} 2>/dev/null`);
    return fromJson(lines?.join("\n") ?? "").Time?.toString();
  },
});
