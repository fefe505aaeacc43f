import type { Ecosystem } from "../ecosystem.ts";
import { detect } from "./detect.ts";
import { trimTarget } from "./target.ts";

export const rust: Ecosystem = {
  name: "rust",
  manifests: ["Cargo.toml"],
  lockfiles: ["Cargo.lock"],
  sources: /\.rs$|(^|\/)Cargo\.(toml|lock)$/,
  env: (cache) => ({
    CARGO_HOME: `${cache}/cargo`,
    CARGO_TARGET_DIR: `${cache}/target`,
    CARGO_INCREMENTAL: "0",
    // Only git itself follows the redirects to siblings.
    CARGO_NET_GIT_FETCH_WITH_CLI: "true",
  }),
  trim: trimTarget,
  detect,
};
