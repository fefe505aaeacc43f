export * from "../../core/proof/working-copy.ts";
