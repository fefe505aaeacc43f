// `npm test`: builds the binary once, and runs the test files side by side. Its arguments go to `bun test`.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { compiled } from "./support/cli.ts";
import { removeScratch, SCRATCH_ROOT } from "./support/scratch.ts";

process.on("exit", removeScratch);
// Ctrl-C reaches the tests too, and this process stays to clear up after them.
process.on("SIGINT", () => {});
compiled();

const flags = [
  // One worker more than there are cores, since each spends some of its time waiting.
  `--parallel=${Math.min(8, availableParallelism() + 1)}`,
  // Long files start first, so that no core idles at the end. `npm test -- --update-timings` measures them again.
  `--timings=${join(import.meta.dir, "timings.json")}`,
  "--no-isolate",
  "--timeout=300000",
];
const tests = Bun.spawn([process.execPath, "test", ...flags, ...process.argv.slice(2)], {
  env: { ...process.env, HEARTBEAT_TEST_ROOT: SCRATCH_ROOT },
  stdio: ["ignore", "inherit", "inherit"],
});
process.exit(await tests.exited);
