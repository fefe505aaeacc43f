/** What is known of a tool beyond the rule that its name is that of its program and of its conda-forge package. */
export interface KnownTool {
  /** Its programs. The first tells whether the machine has it. */
  programs?: string[];
  versionArgument?: string;
  /** A glob for where Debian keeps the first program, off PATH. */
  elsewhere?: string;
  /** conda-forge's packages, which all carry its version. */
  packages?: string[];
  /** Packages that come with it in any version, and whose programs count as its own. */
  brings?: string[];
  /** It comes from npm. */
  npm?: true;
  /** A minor version is a line of its own, for which no other stands in. */
  minorLines?: true;
  /** Lines of `sh` that run before each start of the program that has its name. */
  before?: string;
  env?: (prefix: string) => Record<string, string>;
}

const GO_HOST = `linux/${process.arch === "x64" ? "amd64" : process.arch}`;

const TOOLS = new Map<string, KnownTool>(
  Object.entries({
    nodejs: { programs: ["node", "npm", "npx"] },
    npm: { npm: true },
    corepack: { npm: true },
    pnpm: { programs: ["pnpm", "pnpx"], npm: true },
    yarn: { npm: true },
    bun: { programs: ["bun", "bunx"], npm: true },
    deno: {},
    python: { programs: ["python3", "python", "pip", "pip3"], brings: ["pip"], minorLines: true },
    uv: { programs: ["uv", "uvx"] },
    // conda-forge's Go names a C compiler of its own, and has cgo always on or always off. The official one, which CI
    // has, turns it on for this machine alone.
    go: {
      programs: ["go", "gofmt"],
      versionArgument: "version",
      minorLines: true,
      before: `case \${GOOS:-linux}/$GOARCH in linux/ | ${GO_HOST}) command -v cc >/dev/null ;; *) false ;; esac && cgo=1
export CGO_ENABLED=\${CGO_ENABLED:-\${cgo:-0}}`,
      env: () => ({ CC: "cc", CXX: "c++" }),
    },
    rust: { programs: ["rustc", "cargo", "rustfmt", "rustdoc", "cargo-clippy"], minorLines: true },
    ruby: { programs: ["ruby", "bundle", "bundler", "gem", "rake"], minorLines: true },
    php: { minorLines: true },
    openjdk: {
      programs: ["javac", "java", "jar"],
      versionArgument: "-version",
      env: (prefix) => ({ JAVA_HOME: `${prefix}/lib/jvm` }),
    },
    // Each minor version brings rules that older code breaks.
    "golangci-lint": { minorLines: true },
    maven: { programs: ["mvn"] },
    cmake: { programs: ["cmake", "ctest", "cpack"] },
    autoconf: { programs: ["autoconf", "autoreconf"] },
    bats: { packages: ["bats-core"] },
    protobuf: { programs: ["protoc"], packages: ["libprotobuf"] },
    "go-task": { programs: ["task"] },
    ripgrep: { programs: ["rg"] },
    sqlite: { programs: ["sqlite3"] },
    graphviz: { programs: ["dot"], versionArgument: "-V" },
    postgresql: {
      programs: ["postgres", "psql", "pg_isready", "pg_dump", "pg_restore", "pg_config", "createdb", "dropdb"],
      elsewhere: "/usr/lib/postgresql/*/bin/postgres",
      brings: ["libpq"],
    },
    postgis: { brings: ["postgresql", "libpq"] },
    pgvector: { brings: ["postgresql", "libpq"] },
    mysql: { programs: ["mysqld", "mysql", "mysqladmin", "mysqldump"], packages: ["mysql-server", "mysql-client"] },
    "redis-server": { programs: ["redis-server", "redis-cli"] },
  } satisfies Record<string, KnownTool>),
);

const PLAIN = `make ninja meson automake libtool pkg-config bison flex clang clang-format just tox nox poetry pdm hatch pipenv
  pre-commit ruff gotestsum cargo-nextest cargo-deny gradle shellcheck actionlint jq zsh pandoc doxygen`;
for (const name of PLAIN.split(/\s+/)) TOOLS.set(name, {});

/** What repositories and owners also call them. */
const OTHER_NAMES = new Map(
  Object.entries({
    node: "nodejs",
    python3: "python",
    golang: "go",
    java: "openjdk",
    postgres: "postgresql",
    redis: "redis-server",
    "bats-core": "bats",
  }),
);

export const usualName = (name: string): string => OTHER_NAMES.get(name) ?? name;

export const knownTool = (name: string): KnownTool => TOOLS.get(name) ?? {};

/** The tool that provides a program, such as `cmake` for `ctest`. */
export const toolsFor = (program: string): string | null =>
  [...TOOLS].find(([name, { programs = [name] }]) => programs.includes(program))?.[0] ?? null;

/** Debian's packages whose name on conda-forge no rule gives. Null where that name is something else there. */
const FROM_APT: [RegExp, string | null][] = [
  [/^ninja-build$/, "ninja"],
  [/^pkgconf$/, "pkg-config"],
  [/^protobuf-compiler$/, "protobuf"],
  [/^sqlite3$/, "sqlite"],
  [/^xz-utils$/, "xz"],
  [/^golang-go$/, "go"],
  [/^(rustc|cargo)$/, "rust"],
  [/^ruby-(full|dev)$/, "ruby"],
  [/^python3-(dev|pip|venv)$/, "python"],
  [/^(default|openjdk-\d+)-j(dk|re)(-headless)?$/, "openjdk"],
  [/^postgresql(-client|-contrib)?(-\d+)?$/, "postgresql"],
  [/^redis(-tools)?$/, "redis-server"],
  [/^(default-)?(mysql|mariadb)-(server|client)$/, "mysql"],
  [/^libssl-dev$/, "openssl"],
  [/^zlib1g-dev$/, "zlib"],
  [/^libbz2-dev$/, "bzip2"],
  [/^libsqlite3-dev$/, "libsqlite"],
  [/^libcurl4-\w+-dev$/, "libcurl"],
  [/^libboost-.*dev$/, "libboost-devel"],
  [/^libuv1-dev$/, "libuv"],
  [/^libncursesw?5?-dev$/, "ncurses"],
  // The machine's own interpreter would not find another's modules.
  [/^(python3?|ruby|node|php[\d.]*)-|^(docker|mariadb|build-essential)$/, null],
];

/** The names that conda-forge may have for a Debian package, the likeliest first. */
export function namesForApt(name: string): string[] {
  const listed = FROM_APT.find(([pattern]) => pattern.test(name));
  if (listed) return listed[1] ? [listed[1]] : [];
  const [, library] = /^lib(\w.*)-dev$/.exec(name) ?? [];
  if (library) return [`lib${library}-devel`, `lib${library}`, library];
  // A program that is built already looks for its libraries in the system's folders alone.
  return /^lib(?!tool$)/.test(name) ? [] : [usualName(name)];
}
