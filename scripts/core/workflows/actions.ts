/** What stands in for an action from another repository. Its own code is never fetched or run. */
export interface StandIn {
  /** As `provideTools` takes them. */
  tools?: string[];
  /** Images that are started as services, with their variables. */
  services?: { image: string; port?: string; env?: Record<string, string> }[];
  /** A bash script that does the action's work. It gets the action's inputs as `INPUT_NAME`. */
  script?: string;
  /** How the script is named to people. Set for one that only moves files about, and so is no check. */
  chore?: string;
  dir?: string;
  /** Its outputs say what need not be run. All of that is. */
  filters?: true;
  publishes?: true;
}

/** Gives an input, or nothing if it is absent. */
type Input = (name: string) => string;

const tool = (name: string, version: string): string => (version ? `${name}=${version}` : name);

const setsUp =
  (name: string, key = `${name}-version`) =>
  (input: Input): StandIn => ({ tools: [tool(name, input(key).trim().split("\n").at(-1) ?? "")] });

const runs =
  (program: string, usual: string, key = "args") =>
  (input: Input): StandIn => ({
    tools: [tool(program, input("version"))],
    script: `${program} ${usual} ${input(key)}`.replace(/\s+/g, " ").trim(),
    dir: input("working-directory"),
  });

const rust = (input: Input, ref: string): StandIn => ({
  tools: [tool("rust", input("toolchain") || (/^(1\.\d|nightly|beta|stable)/.test(ref) ? ref : ""))],
});

const UPLOAD = `to="$HEARTBEAT_ARTIFACTS/\${INPUT_NAME:-artifact}"; mkdir -p "$to"; shopt -s globstar nullglob; IFS=$'\\n'
set -- $(for path in $INPUT_PATH; do [ ! -e "$path" ] || echo "$path"; done)
if [ $# = 1 ] && [ -d "$1" ]; then cp -a "$1/." "$to"; elif [ $# = 1 ] || [[ $INPUT_PATH != *$'\\n'?* ]]; then
[ $# = 0 ] || cp -a "$@" "$to"; else [ $# = 0 ] || cp -a --parents "$@" "$to"; fi`;

const DOWNLOAD = `to="\${INPUT_PATH:-.}"; mkdir -p "$to"
if [ -n "$INPUT_NAME" ]; then cp -a "$HEARTBEAT_ARTIFACTS/$INPUT_NAME/." "$to"; else
for from in "$HEARTBEAT_ARTIFACTS"/\${INPUT_PATTERN:-*}; do
[ ! -e "$from" ] || cp -a "$from$([ "$INPUT_MERGE_MULTIPLE" != true ] || echo /.)" "$to"; done; fi`;

/** Ruby's own folder is read-only. */
const OWN_GEMS =
  'export GEM_HOME=$HOME/.gem; echo "GEM_HOME=$GEM_HOME" >>"$GITHUB_ENV"; echo "$GEM_HOME/bin" >>"$GITHUB_PATH"';

const INSTALL_BY_LOCKFILE =
  "if [ -e pnpm-lock.yaml ]; then pnpm install --frozen-lockfile; elif [ -e yarn.lock ]; then yarn install --frozen-lockfile; elif [ -e package-lock.json ]; then npm ci; else npm install; fi";

/** The first pattern that matches an action's `owner/name` decides. */
const ACTIONS: [RegExp, (input: Input, ref: string, name: string) => StandIn | null][] = [
  [/^actions\/upload-artifact$/, () => ({ script: UPLOAD, chore: "upload an artifact" })],
  [/^actions\/download-artifact$/, () => ({ script: DOWNLOAD, chore: "download an artifact" })],
  [/\/setup-node$/, setsUp("nodejs", "node-version")],
  [/\/setup-java$/, setsUp("openjdk", "java-version")],
  [
    /^pnpm\/action-setup$/,
    (input) => ({
      tools: [tool("pnpm", input("version"))],
      ...(!/^(false|null|)$/.test(input("run_install")) && { script: "pnpm install" }),
    }),
  ],
  [
    /^pnpm\/setup$/,
    (input) => ({
      tools: [tool("pnpm", input("version")), input("runtime").replace(/^node/, "nodejs").replace("@", "=")].filter(
        Boolean,
      ),
      ...(input("install") !== "false" && { script: "pnpm install" }),
    }),
  ],
  [
    /^ruby\/setup-ruby$/,
    (input) => ({
      tools: [tool("ruby", /^\d/.test(input("ruby-version")) ? input("ruby-version") : "")],
      script: `${OWN_GEMS}${input("bundler-cache") === "true" ? "; bundle install" : ""}`,
      dir: input("working-directory"),
    }),
  ],
  [/\/(setup-)?rust-toolchain$|^actions-rs\/toolchain$/, rust],
  [/^actions-rs\/cargo$/, (input) => ({ script: `cargo ${input("command")} ${input("args")}`.trim() })],
  [/^actions-rs\/clippy-check$/, (input) => ({ script: `cargo clippy ${input("args")}`.trim() })],
  [
    /^taiki-e\/install-action$/,
    (input, ref) => ({
      tools: (input("tool") || ref)
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((name) => name.replace("@", "=").replace(/^nextest/, "cargo-nextest")),
    }),
  ],
  [/^snok\/install-poetry$|^abatilo\/actions-poetry$/, () => ({ tools: ["poetry"] })],
  [/^(lukka\/get-cmake|jwlawson\/actions-setup-cmake)$/, () => ({ tools: ["cmake", "ninja"] })],
  [/^bats-core\/bats-action$/, () => ({ tools: ["bats"] })],
  [
    /^awalsh128\/cache-apt-pkgs-action$/,
    (input) => ({
      tools: input("packages")
        .split(/\s+/)
        .filter(Boolean)
        .map((name) => `apt:${name}`),
    }),
  ],
  [
    /^bahmutov\/npm-install$/,
    (input) => ({ script: input("install-command") || INSTALL_BY_LOCKFILE, dir: input("working-directory") }),
  ],
  [
    /^golangci\/golangci-lint-action$/,
    (input, ref) => ({
      ...runs("golangci-lint", "run")(input),
      // Until its v7 the action knows only the linter's v1, whose settings v2 refuses.
      ...(/^v[1-6]\b/.test(ref) && /^(latest)?$/.test(input("version")) && { tools: ["golangci-lint=1"] }),
    }),
  ],
  [/^dominikh\/staticcheck-action$/, runs("staticcheck", "./...", "none")],
  [
    /^(astral-sh|chartboost)\/ruff-action$/,
    (input) => ({
      tools: [tool("ruff", input("version"))],
      script: `ruff ${input("args") || "check"} ${input("src")}`.trim(),
    }),
  ],
  [
    /^psf\/black$/,
    (input) => ({
      tools: [tool("black", input("version"))],
      script: `black ${input("options") || "--check --diff"} ${input("src") || "."}`,
    }),
  ],
  [
    /^pre-commit\/action$/,
    (input) => ({ tools: ["pre-commit"], script: `pre-commit run ${input("extra_args") || "--all-files"}` }),
  ],
  [/^crate-ci\/typos$/, runs("typos", "", "files")],
  [/^nick-(fields|invision)\/retry$/, (input) => ({ script: input("command") })],
  [
    /^(supercharge\/redis-github-action|shogo82148\/actions-setup-redis)$/,
    (input) => ({ services: [{ image: "redis", port: input("redis-port") }] }),
  ],
  [
    /^ankane\/setup-(postgres|mysql|mariadb)$/,
    (input, _, name) => ({
      services: [
        {
          image: name.replace(/.*setup-/, ""),
          env: {
            POSTGRES_USER: "sandbox",
            POSTGRES_HOST_AUTH_METHOD: "trust",
            POSTGRES_DB: input("database"),
            MYSQL_ALLOW_EMPTY_PASSWORD: "yes",
            MYSQL_DATABASE: input("database"),
          },
        },
      ],
    }),
  ],
  [
    /pypi-publish|npm-publish|deploy|gh-pages|github-pages|release|changesets\/action|create-pull-request|auto-commit|autofix-ci/,
    (input) => (/^(check|build)\b|--snapshot|--dry-run/.test(input("args")) ? null : { publishes: true }),
  ],
  [/paths-filter|changed-files|skip-duplicate/, () => ({ filters: true })],
  // These check nothing.
  [
    /^(codecov|coverallsapp|codacy|dependabot|slackapi|step-security)\/|\/([\w-]+-)?(cache|sccache|ccache|labeler|label|stale|comment|alls-green|auto-?merge|merge-dependabot|notify|test-reporter|junit-report|test-results?|test-summary|problem-matchers?|configure-pages|login|metadata|cancel-workflow|free-disk-space|lite|first-interaction|auto-assign|upload-[\w-]+|setup-(mold|buildx|qemu))(-action)?(\/[\w-]+)?$/,
    () => ({}),
  ],
  [
    /\/setup-([a-z\d-]+)$/,
    (input, _, name) => (input("arguments") ? null : setsUp(name.replace(/.*\/setup-(cached-)?/, ""))(input)),
  ],
];

/** Null for an action that the table does not know. */
export function standInFor(uses: string, input: Input): StandIn | null {
  const [name = "", ref = ""] = uses.toLowerCase().split("@");
  return ACTIONS.find(([pattern]) => pattern.test(name))?.[1](input, ref, name) ?? null;
}
