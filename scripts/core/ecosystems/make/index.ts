import type { Ecosystem } from "../ecosystem.ts";
import { detect, MAKEFILES } from "./detect.ts";

export const make: Ecosystem = {
  name: "make",
  manifests: MAKEFILES,
  lockfiles: [],
  sources: /$^/,
  env: () => ({}),
  detect,
};
