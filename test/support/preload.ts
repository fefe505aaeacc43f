import "../../scripts/install-features.ts";
import { afterAll } from "bun:test";
import { PARSED_AT_BUILD } from "./as-built.ts";
import { removeScratch } from "./scratch.ts";

Object.assign(globalThis, { PARSED_AT_BUILD });

if (!process.env.HEARTBEAT_TEST_ROOT) afterAll(removeScratch);
