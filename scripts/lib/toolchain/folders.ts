export * from "../sandbox/folders.ts";
