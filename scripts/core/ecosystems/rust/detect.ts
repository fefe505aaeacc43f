import type { Tree } from "../../../lib/git/tree.ts";
import { shellLine } from "../../jobs/shell.ts";
import type { Ci, CiCommand } from "../ci.ts";
import { fromJson, fromToml, type Table, table } from "../manifest.ts";
import { commandsFor, type Linter, type Package, type Role, type Step, withDefaults } from "../package.ts";
import { cargoUpdater } from "./update.ts";

const SUBCOMMANDS = new Map<string, Role>([
  ["fmt", "format"],
  ["build", "build"],
  ["check", "build"],
  ["clippy", "lint"],
  ["doc", "lint"],
  ["test", "test"],
  ["nextest", "test"],
]);

/** The first release of each edition: all that a crate without `rust-version` is known to require. */
const EDITIONS: Record<string, string> = { 2021: "1.56", 2024: "1.85" };

/** Without bubblewrap the owner's mirrors are in the home folder, which CARGO_HOME would hide. */
const KEEP_MIRRORS =
  'mkdir -p "$CARGO_HOME" && { cat ~/.cargo/config.toml 2>/dev/null || true; } >"$CARGO_HOME/config.toml"';
/** For scripts that look for `target/debug`. */
const LINK_TARGET = '[ -e target ] || { mkdir -p "$CARGO_TARGET_DIR" && ln -s "$CARGO_TARGET_DIR" target; }';

interface CargoStep extends Step {
  /** Its variables, `cargo`, and its toolchain. */
  cargo: string;
  subcommand: string;
  args: string[];
}

export async function detect(tree: Tree, ci: Ci): Promise<Package | null> {
  const manifest = fromToml(await tree.read("Cargo.toml"));
  const all = manifest.workspace ? " --workspace" : "";
  const fromCi = ci.commands.flatMap(recognise);
  const test: Step = { command: `cargo test${all}`, role: "test" };
  const coversAll = ({ role, args, cargo }: CargoStep): boolean =>
    role === "test" &&
    !cargo.includes("+") &&
    (args.some((arg) => /^--(workspace|all)$/.test(arg)) ||
      (!(all && manifest.package) && !args.some((arg) => /^(-p|--package|--doc|--test|--no-run)\b/.test(arg))));
  const format = fromCi.find(({ role }) => role === "format");
  return {
    label: "rust",
    program: "cargo",
    setup: [KEEP_MIRRORS, "cargo fetch", LINK_TARGET],
    lockfile: "Cargo.lock",
    checks: [
      ...withDefaults(fromCi, [{ command: `cargo build${all}`, role: "build" }]),
      ...(fromCi.some(coversAll) ? [] : [test]),
    ],
    formatter: format && {
      id: "cargo-fmt",
      tool: "rustfmt",
      command: `${format.cargo} ${shellLine(["fmt", ...format.args.filter((arg) => arg !== "--check")])}`.replace(
        / --$/,
        "",
      ),
      enforcedBy: commandsFor("format", fromCi),
    },
    linter: await clippy(
      tree,
      manifest,
      fromCi.find(({ subcommand }) => subcommand === "clippy"),
    ),
    updater: cargoUpdater(tree),
  };
}

function recognise({ words, env, job }: CiCommand): CargoStep[] {
  const [program, ...rest] = words;
  const named = rest[0]?.startsWith("+") ? rest.shift() : undefined;
  const [subcommand = "", ...given] = rest;
  const role = SUBCOMMANDS.get(subcommand);
  if (program !== "cargo" || !role || given.some((arg) => /^--(target(=|$)|target-dir|fix$|open$)/.test(arg)))
    return [];
  if (role === "format" && !given.includes("--check")) return [];
  if (subcommand === "nextest" && given[0] !== "run") return [];
  // Nightly formats and lints differently. Any numbered release is stood in for by the one that is installed.
  const nightly = /nightly(-[\d-]+)?/.exec(
    named ?? (/toolchain@.*nightly.*|rustup (default|override set) nightly.*/.exec(job)?.[0] || ""),
  );
  const cargo = `${env}cargo${nightly ? ` +${nightly[0]}` : ""}`;
  const args = given.filter((arg) => !/^(--verbose|-v+)$/.test(arg));
  const command = `${cargo} ${shellLine([subcommand, ...args])}`;
  return [{ command, role: args.includes("--no-run") ? "build" : role, cargo, subcommand, args }];
}

/** A repository names clippy in its CI, in a settings file, in `[lints]`, or by tuning its lints in the source. */
async function clippy(tree: Tree, manifest: Table, inCi: CargoStep | undefined): Promise<Linter | undefined> {
  const settings = (await tree.read("clippy.toml")) || (await tree.read(".clippy.toml"));
  const named =
    inCi ||
    tree.has("clippy.toml", ".clippy.toml") ||
    table(manifest, "lints").clippy ||
    table(manifest, "workspace", "lints").clippy ||
    (await tree.grep("^[[:space:]]*(#!?\\[.*)?clippy::[a-z_]+", "*.rs")).length > 0;
  if (!named) return undefined;

  const crate = { ...table(manifest, "package"), ...table(manifest, "workspace", "package") };
  const floor = `msrv = "${EDITIONS[String(crate.edition)] ?? "1.31"}"\n${settings}`;
  const prelude =
    inCi || crate["rust-version"] || fromToml(settings).msrv
      ? ""
      : `export CLIPPY_CONF_DIR="$CARGO_TARGET_DIR/clippy" && mkdir -p "$CLIPPY_CONF_DIR" && ${shellLine(["printf", "%s", floor])} >"$CLIPPY_CONF_DIR/clippy.toml" && `;
  const args = (inCi?.args ?? ["--workspace"]).filter((arg) => arg !== "--keep-going");
  // A denied lint stops the build before the other crates are fixed.
  const lenient = [...args, ...(args.includes("--") ? [] : ["--"]), "--cap-lints=warn"];
  const run = (flags: string): string =>
    `${prelude}${inCi?.cargo ?? "cargo"} clippy --keep-going ${flags} ${shellLine(lenient)}`;
  return {
    id: "cargo-clippy",
    tool: "clippy",
    command: run("--fix --allow-dirty"),
    shown: "cargo clippy --fix",
    survey: {
      command: run(`--message-format=json${args.includes("--all-targets") ? "" : " --all-targets"}`),
      rule: (line) => table(fromJson(line), "message", "code").code?.toString(),
    },
  };
}
