import type { Commands } from "../commands.ts";

export const commands: Commands = {
  programs: /^(go|gofmt|gotestsum|golangci-lint|staticcheck)( |$)/,
  installs: /^go (mod download|get|install|env|version)( |$)/,
  // It names a package once its tests are over.
  startsTests: (line, { dir }) => /^ok\s+(\S+)/.exec(line)?.[1]?.endsWith(`/${dir}`) ?? false,
  testEnv: { GOFLAGS: "-v" },
  runnerOnly: /^GO(PATH|CACHE|MODCACHE|PROXY)$/,
  versionCall: (line) => (line.startsWith("go ") ? "go version" : undefined),
  fetchesUnasked: true,
  prelude: 'echo "$GOPATH/bin" >>"$GITHUB_PATH"',
};
