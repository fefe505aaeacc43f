import type { ForgeKind } from "../forge-kind.ts";
import { TRAITS } from "./traits.ts";

export const local: ForgeKind = {
  ...TRAITS,
  open: async (...given) => (await import("./open.ts")).openLocalForge(...given),
};
