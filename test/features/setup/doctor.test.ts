import { expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeConfig } from "../../support/cli.ts";
import { CLAUDE, CODEX, startModel } from "../../support/model.ts";
import { SANDBOX, testWith } from "../../support/needs.ts";
import { openOrg } from "../../support/org.ts";
import { writeFiles } from "../../support/scratch.ts";
import { startSmtp } from "../../support/smtp.ts";
import { withAppPages } from "./github-apps.ts";
import { newOwner, TOKEN } from "./owner.ts";

const saying = (text, remedy = "", more = {}) => ({
  text: expect.stringContaining(text),
  remedy: expect.stringContaining(remedy),
  ...more,
});

function doctorFor(owner, org, keys) {
  const config = writeConfig(org.home, { ...org.env, SANDBOX, ...keys });
  return (...words) => owner.doctor("--config", config, ...words);
}

test("all that is wrong is told in one run, each with its remedy", async () => {
  await using org = openOrg("github");
  await using smtp = await startSmtp();
  const pages = withAppPages(org.github);
  const { heartbeat, reviewer } = org.github.apps;
  const settingsPage = `${org.env.GITHUB_API_URL}/organizations/acme/settings`;
  org.addRepo("app", { "README.md": "App\n" });
  org.addRepo("empty", null);
  heartbeat.asked = heartbeat.permissions;
  heartbeat.permissions = { ...heartbeat.permissions, issues: "read" };
  Object.assign(reviewer, { permissions: { ...reviewer.permissions, contents: "write" }, unseen: ["app"] });
  pages.date = new Date(Date.now() + 20 * 60_000).toUTCString();
  writeFiles(org.home, { "repos.toml": "[repos.ap]\n" });
  const owner = newOwner();
  owner.write({ "tools/claude": "#!/bin/sh\n", "tools/pace": "#!/bin/sh\necho 1\n" });
  const SMTP_URL = smtp.env.SMTP_URL.replace("mail%23password", "wrong-password");
  const doctor = doctorFor(owner, org, { ...smtp.env, SMTP_URL, USAGE_CHECK_CMD: "pace", MIN_FREE_DISK: "900000G" });

  const { exit, failures, warnings, findings } = await doctor();

  expect(exit).toBe(1);
  expect(failures).toMatchObject([
    saying("USAGE_CHECK_CMD exited with 127", "Cron has no profile"),
    saying("Other users can read", "chmod 600"),
    saying("", "timedatectl", { text: expect.stringMatching(/(19|20)m behind GitHub's/) }),
    saying("The disk is nearly full", "CACHE_DIR"),
    saying('The heartbeat App lacks "Issues: Read and write"', "Accept", {
      links: [`${settingsPage}/installations/${heartbeat.installationId}`],
    }),
    saying("The reviewer App could change code", '"Contents: Read-only"', {
      links: [`${settingsPage}/apps/acme-reviewer/permissions`],
    }),
    saying("The reviewer App cannot see app"),
    saying("claude was not found", `Add ${join(owner.home, "tools")} to PATH`),
    saying("Invalid login", "SMTP_URL"),
    saying("Nothing runs heartbeat", "heartbeat init"),
  ]);
  expect(warnings.filter(({ check }) => check === "toolchains")).toMatchObject([
    saying("[repos.ap]"),
    saying("app: no checks were found"),
  ]);
  expect(JSON.stringify(findings)).not.toMatch(/wrong-password|ghs_/);
  expect([existsSync(org.stateDir), readdirSync(join(org.workspace, ".heartbeat"))]).toEqual([false, []]);

  reviewer.suspended = true;
  writeFiles(org.home, { "heartbeat-installation-id": "7\n" });
  expect((await doctor("--only", "apps", "toolchains")).findings).toMatchObject([
    saying("heartbeat-installation-id holds 7", "heartbeat init"),
    saying("suspended"),
    { status: "note", text: "This cannot be checked without the heartbeat App." },
  ]);
  rmSync(join(org.home, "reviewer-app.pem"));
  expect((await doctor("--only", "clock", "apps")).failures).toMatchObject([
    { check: "clock" },
    saying("reviewer-app.pem is missing"),
  ]);
  expect(await doctorFor(owner, org, { SLATE: "many" })()).toMatchObject({
    exit: 2,
    findings: [saying("SLATE cannot be")],
  });
});

test("a folder that is open to all, one that cannot be written, and a pause are each named once", async () => {
  await using org = openOrg("local");
  const owner = newOwner();
  const CACHE_DIR = join(owner.write({ file: "" }), "file/cache");
  const doctor = doctorFor(owner, org, { AGENT: "none", CACHE_DIR });
  await owner.run("pause", "--config", join(org.home, "config.env"));
  chmodSync(org.home, 0o777);

  const { findings } = await doctor("--only", "files", "disk", "toolchains", "schedule");

  expect(findings).toMatchObject([
    saying("Other users can change", "chmod o-w"),
    saying("cannot be written", "CACHE_DIR"),
    { check: "toolchains", status: "note" },
    saying("is paused", "heartbeat resume"),
    saying("Nothing runs heartbeat"),
  ]);
  const misspelt = await doctorFor(owner, org, { MAX_OPEN_PR: 3 })();
  expect(misspelt.findings[0].text).toEndWith("Did you mean MAX_OPEN_PRS?");
});

testWith("bwrap", "make")("a toolchain has to start in the sandbox, and --build runs its checks", async () => {
  await using org = openOrg("local");
  org.addRepo("crate", { "Cargo.toml": '[package]\nname = "crate"\n', "src/lib.rs": "" });
  org.addRepo("green", { Makefile: "test:\n\ttrue\n" });
  org.addRepo("red", { Makefile: "test:\n\tfalse\n" });
  const owner = newOwner();
  owner.write({ ".cargo/bin/cargo": "#!/bin/sh\necho 'error: no default toolchain is configured'; exit 1\n" });
  const doctor = doctorFor(owner, org, { AGENT: "none" });

  const { findings } = await doctor("--only", "toolchains", "--build");

  expect(findings.slice(0, 3)).toMatchObject([
    saying("`cargo` does not start in the sandbox: error: no default toolchain", "SANDBOX_MOUNTS", {
      status: "failure",
    }),
    { status: "ok", text: "green: it was set up, and passed 1 check." },
    saying("red: `make test` fails on main", "", { status: "warning" }),
  ]);
  expect(existsSync(org.stateDir)).toBe(false);
});

testWith("bwrap")(
  "the agents' flags are tried without their logins, and tokens are spent only when asked",
  async () => {
    await using org = openOrg("local");
    let answer = { result: { ready: true } };
    using model = startModel(() => answer);
    const owner = newOwner();
    const claude = { ...model.env, CLAUDE_BIN: CLAUDE, CLAUDE_EFFORT: "max" };
    const login = JSON.stringify({ tokens: { id_token: "a", access_token: "b", refresh_token: "works-once" } });
    writeFiles(org.home, {
      "codex/auth.json": login,
      "prompts/souls/second.md": "---\nrole: reviewer\nagent: codex\n---\nLook.\n",
    });
    chmodSync(join(org.home, "codex/auth.json"), 0o600);
    const both = { ...claude, ...model.codexEnv, CODEX_BIN: CODEX, PATH: dirname(Bun.which("node")) };

    const looked = await doctorFor(owner, org, both)("--only", "agent");
    expect(looked.failures).toEqual([]);
    expect(JSON.stringify(looked.warnings)).not.toContain("CLAUDE_EFFORT");
    expect(looked.findings.filter(({ text }) => text.includes("takes heartbeat's flags"))).toHaveLength(2);
    expect([model.requests, readdirSync(join(org.home, "codex"))]).toEqual([[], ["auth.json"]]);
    expect(await Bun.file(join(org.home, "codex/auth.json")).text()).toBe(login);

    rmSync(join(org.home, "prompts"), { recursive: true });
    expect((await doctorFor(owner, org, claude)("--only", "agent", "--spend")).findings.slice(1)).toMatchObject([
      { status: "ok", text: expect.stringContaining("cheap tier answered") },
      { status: "ok", text: expect.stringContaining("strong tier answered") },
    ]);
    answer = { status: 401 };
    const refused = await doctorFor(owner, org, { ...claude, CLAUDE_CODE_MAX_RETRIES: 0 })(
      "--only",
      "agent",
      "--spend",
    );
    expect(refused.failures).toMatchObject([saying("gave no answer", "ANTHROPIC_API_KEY")]);

    const mistaken = { ...claude, ANTHROPIC_API_KEY: TOKEN, CLAUDE_EFFORT: "maximum" };
    expect(await doctorFor(owner, org, mistaken)("--only", "agent")).toMatchObject({
      failures: [saying("ANTHROPIC_API_KEY holds a subscription's token", "CLAUDE_CODE_OAUTH_TOKEN")],
      warnings: [saying("CLAUDE_EFFORT is maximum")],
    });

    const old = `#!/bin/sh\ntest "$1" = --version && exec echo 1.0.3\necho "error: unknown option '--json-schema'" >&2; exit 1\n`;
    const CLAUDE_BIN = join(owner.write({ "old/claude": old }), "old/claude");
    const { failures } = await doctorFor(owner, org, { ...claude, CLAUDE_BIN })("--only", "agent");
    expect(failures).toMatchObject([
      { text: expect.stringMatching(/Claude Code 1\.0\.3.*unknown option '--json-schema'/) },
    ]);
  },
);

test("a glob or a tenant's list that matches nothing is not called sound", async () => {
  await using org = openOrg("local");
  for (const name of ["app", "lib"]) org.addRepo(name, { "vendor/a": "" });
  writeFiles(org.home, {
    "repos.toml": '[defaults]\nprotect = "vendor secrets"',
    "prompts/tenants/mine.md": "---\nmay: open-issues\nexcept: app lib\n---\nLook.",
  });
  const { findings } = await doctorFor(newOwner(), org, { AGENT: "none" })("--only", "toolchains");
  expect(findings[0]).toMatchObject(saying("mine.md names app lib, and there is no such repository", "commas"));
  expect(findings.at(-1)).toMatchObject(saying("`vendor secrets` in `protect` under [defaults] matches no file"));
});
