import { afterEach, describe, expect } from "bun:test";
import { openShell } from "../../../scripts/core/jobs/open-shell.ts";
import { testWith } from "../../support/needs.ts";
import { sandboxOf } from "../../support/sandbox.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const shells = [];
afterEach(() => Promise.all(shells.splice(0).map((shell) => shell.close())));

function open(kind, { settings, place, timeoutMs = 120_000 } = {}) {
  const folder = writeFiles(scratch(), { "a b/file": "", "bin/mine": "#!/bin/sh\necho mine\n" });
  const sandbox = sandboxOf(kind, settings);
  const shell = openShell(sandbox, { folder, cwd: ".", readOnly: [], env: { ALL: "all" }, ...place }, timeoutMs);
  shells.push(shell);
  const run = (script, step) =>
    shell.run({ argv: ["sh", "-c", script], cwd: ".", env: {}, path: [], github: false, timeoutMs: 60_000, ...step });
  return Object.assign(run, { inside: sandbox.inside(folder), close: shell.close });
}

for (const [kind, test] of [
  ["bwrap", testWith("bwrap")],
  ["none", testWith()],
])
  describe(kind, () => {
    test("each step has its own output, status, folder, variables and PATH, and no input", async () => {
      const run = open(kind);
      const lines = [];
      const step = { cwd: "a b", env: { ONE: "it's\n$x" }, path: [`${run.inside}/bin`], onLine: (l) => lines.push(l) };
      const first = await run('cat; ls; mine; echo "$ALL $ONE" >/dev/stderr; printf end; exit 3', step);
      expect(first).toEqual({ ended: "exited", exit: 3, output: "file\nmine\nall it's\n$x\nend", refusedHosts: [] });
      expect(lines).toEqual(["file", "mine", "all it's", "$x", "end"]);
      expect(await run('echo "[$ONE]"; command -v mine || :')).toMatchObject({ exit: 0, output: "[]\n" });
      expect((await run("", { argv: ["no-such-program"] })).exit).toBe(127);
      expect((await run(":", { cwd: "nowhere" })).exit).toBe(126);
      expect((await run("kill -INT $$; echo ignored")).exit).toBe(130);
    });

    test("home and a background process last, and its output neither hangs a step nor joins the next", async () => {
      const run = open(kind);
      await run("echo kept >~/note; (while :; do echo noise; echo >>~/beats; sleep 0.01; done) &");
      const next = await run("rm -f ~/beats; until [ -s ~/beats ]; do sleep 0.01; done; cat ~/note");
      expect(next).toMatchObject({ exit: 0, output: "kept\n" });
    });

    test("a timeout ends the sandbox with what was printed, and the next step gets a new one", async () => {
      const run = open(kind);
      await run("touch ~/old");
      const late = await run("printf dots; sleep 600", { timeoutMs: 1500 });
      expect(late).toMatchObject({ ended: "timeout", exit: null, output: "dots\n" });
      expect((await run("test ! -e ~/old")).exit).toBe(0);
    });

    test("a step that kills the shell fails, and so does not end the job", async () => {
      const run = open(kind);
      expect((await run("kill -KILL $PPID")).exit).toBe(137);
      expect((await run(":")).exit).toBe(0);
    });

    test("no step runs after the shell's own deadline", async () => {
      const run = open(kind, { timeoutMs: 300 });
      expect([(await run("sleep 600")).ended, (await run(":")).ended]).toEqual(["timeout", "timeout"]);
    });

    test("a kill for memory is reported in its step", async () => {
      const run = open(kind, { settings: { memoryBytes: 80 * 2 ** 20 } });
      const ran = await run("{ head -c 150000000 /dev/zero; sleep 600; } | tail");
      expect(ran).toMatchObject({ exit: 137, overMemory: expect.stringContaining("SANDBOX_MEMORY") });
      expect((await run(":")).exit).toBe(0);
    });
  });

testWith("bwrap", "curl")("GitHub is open only during a step that asks, and refusals are each step's own", async () => {
  const asked = [];
  // The owner's proxy stands in for the whole outside.
  using outside = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: ({ url }) => new Response(asked.push(url)) });
  const proxy = { HTTPS_PROXY: outside.url.origin, NO_PROXY: [] };
  const run = open("bwrap", { settings: { proxy }, place: { hosts: ["fonts.example"] } });
  const refused = async (host, step) => (await run(`curl -s http://${host}/`, step)).refusedHosts;
  expect(await refused("github.com", { github: true })).toEqual([]);
  expect(await refused("github.com")).toEqual(["github.com"]);
  expect(await refused("fonts.example")).toEqual([]);
  expect(await refused("other.example")).toEqual(["other.example"]);
  expect(asked).toEqual(["http://github.com/", "http://fonts.example/"]);
});
