export type * from "../../core/proof/context.ts";
