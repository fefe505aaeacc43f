import type { Ecosystem } from "../ecosystem.ts";
import { detect } from "./detect.ts";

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
  detect,
};
