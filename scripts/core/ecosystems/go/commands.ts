import type { Commands } from "../commands.ts";

export const commands: Commands = {
  programs: /^(go|gofmt|gotestsum|golangci-lint|staticcheck)( |$)/,
  installs: /^go (mod download|get|install|env|version)( |$)/,
  testEnv: { GOFLAGS: "-v" },
  fetchesUnasked: true,
  prelude: 'echo "$GOPATH/bin" >>"$GITHUB_PATH"',
};
