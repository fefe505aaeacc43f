import type { Ecosystem } from "../ecosystem.ts";
import { looksLikeTest, OTHER_CODE } from "../test-files.ts";
import { commands, MAKEFILES } from "./commands.ts";
import { detect } from "./detect.ts";

export const make: Ecosystem = {
  name: "make",
  manifests: MAKEFILES,
  lockfiles: [],
  sources: /$^/,
  env: () => ({}),
  commands,
  detect,
  tools: async () => ["make"],
  hasTests: async (tree) => tree.files.some((path) => OTHER_CODE.test(path) && looksLikeTest(path)),
  programs: ["make"],
  didNotBuild: /No rule to make target/,
  checkSettings: { files: /(^|\/)(GNUm|[Mm])akefile$/ },
};
