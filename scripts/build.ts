import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { builtInPrompts } from "./base/settings/built-in-prompts.ts";
import { parseAhead } from "./base/settings/front-matter.ts";
import { sourceStamp } from "./core/jobs/runner/source-stamp.ts";
import { LINKS } from "./links.ts";

const root = resolve(import.meta.dir, "..");
const { values } = parseArgs({
  options: { target: { type: "string" }, out: { type: "string", default: join(root, "dist") } },
});
const out = resolve(values.out);
const RUNTIMES: Record<string, string> = {
  "linux-x64": "@oven/bun-linux-x64",
  "linux-arm64": "@oven/bun-linux-aarch64",
};

/** The flags for another machine's runtime, which comes from npm like this machine's. */
async function crossFlags(target: string): Promise<string[]> {
  const runtime = RUNTIMES[target];
  if (!runtime) {
    console.error(`There is no target ${target}. Choose ${Object.keys(RUNTIMES).join(" or ")}.`);
    process.exit(2);
  }
  const folder = join(root, "node_modules", ".cache", `${target}-${Bun.version}`);
  const program = join(folder, "package", "bin", "bun");
  if (!(await Bun.file(program).exists())) {
    mkdirSync(folder, { recursive: true });
    const tarball = (await $`npm pack --silent ${runtime}@${Bun.version}`.cwd(folder).text()).trim();
    await $`tar -xzf ${tarball} && rm ${tarball}`.cwd(folder);
  }
  return [`--target=bun-${target}`, `--compile-executable-path=${program}`];
}

const cross =
  values.target && values.target !== `${process.platform}-${process.arch}` ? await crossFlags(values.target) : [];
// Without the last two, the binary would read .env and bunfig.toml from whatever folder it is started in.
const flags = [
  "--compile",
  "--minify",
  "--bytecode",
  "--format=esm",
  "--splitting",
  // Each chunk costs a tick more to link than a few unused functions do.
  "--min-chunk-size=200000",
  `--define=PARSED_AT_BUILD=${JSON.stringify(parseAhead(Object.values(builtInPrompts())))}`,
  `--define=SOURCE_STAMP=${JSON.stringify(sourceStamp())}`,
  // Most ticks end before compiled code could pay for itself: compiling was a quarter of their CPU time.
  "--compile-jit-policy=100",
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];
const [entry, binary] = [join(root, "scripts", "heartbeat.ts"), join(out, "heartbeat")];
const built = await $`${process.execPath} build ${entry} ${flags} ${cross} --outfile ${binary}`.quiet().nothrow();
if (built.exitCode !== 0) {
  console.error(`The build failed.\n${built.stderr}`);
  process.exit(1);
}

for (const link of LINKS.keys()) {
  rmSync(join(out, link), { force: true });
  symlinkSync("heartbeat", join(out, link));
}
console.log(`Built ${binary}, and beside it a link for tick and for each act.`);
