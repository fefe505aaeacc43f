import { expect, test } from "bun:test";
import { chmodSync, chownSync, existsSync } from "node:fs";
import { join } from "node:path";
import { compiled, heartbeat, run } from "../support/cli.ts";
import { snapshot, zero } from "../support/damage.ts";
import { testWith } from "../support/needs.ts";
import { startSmtp } from "../support/smtp.ts";
import { openStory } from "../support/story.ts";

const IDLE = { AGENT: "none", EVERY_SWEEP: "off" };
/** Only root can give a file away. */
const asRoot = test.if(process.getuid() === 0);

asRoot("`sudo heartbeat pause` is refused, and leaves nothing behind", async () => {
  await using story = openStory("local", { env: IDLE });
  const pause = (env) => heartbeat(["pause", "--config", story.config], { env });
  const refusal = { exit: 2, stderr: expect.stringContaining("without sudo") };
  chownSync(story.config, 1000, 1000);
  expect(await pause({ SUDO_UID: "1000" })).toMatchObject(refusal);
  expect(existsSync(story.org.stateDir)).toBe(false);

  // Where root is the one who ticks, it may pause too.
  await story.tick();
  expect(await pause({ SUDO_UID: "1000" })).toMatchObject({ exit: 0 });

  chownSync(join(story.org.stateDir, "schedule.json"), 1000, 1000);
  const before = snapshot(story.org.stateDir);
  expect(await pause({})).toMatchObject(refusal);
  expect(snapshot(story.org.stateDir)).toEqual(before);
});

testWith("bwrap")(
  "state that a tick may not read is mailed once, with its remedy, and so is the end of that",
  async () => {
    await using smtp = await startSmtp();
    await using story = openStory("local", { env: { ...IDLE, ...smtp.env } });
    // Root can read anything.
    const asUser = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/", join(compiled(), "heartbeat")];
    const tick = async () => (await run([...asUser, "tick", "--now", "--config", story.config])).exit;
    await story.cli("pause");
    const holds = join(story.org.stateDir, "holds.json");

    chmodSync(holds, 0);
    expect([await tick(), await tick()]).toEqual([1, 1]);
    expect(smtp.mails).toMatchObject([
      { subject: "heartbeat: alert: No tick can run", text: expect.stringMatching(/holds\.json[\s\S]*chown/) },
    ]);

    chmodSync(holds, 0o600);
    expect([await tick(), await tick()]).toEqual([0, 0]);
    expect(smtp.mails.slice(1)).toMatchObject([{ subject: "heartbeat: over: No tick can run" }]);
  },
);

test("a zeroed repos.toml stops every tick, and is mailed", async () => {
  await using smtp = await startSmtp();
  await using story = openStory("local", { env: { ...IDLE, ...smtp.env } });
  zero(join(story.org.home, "repos.toml"));

  expect((await story.cli("tick", "--dry-run")).exit).toBe(2);
  expect(smtp.mails).toEqual([]);
  expect((await story.cli("tick")).exit).toBe(2);
  expect(smtp.mails).toMatchObject([{ text: expect.stringContaining("repos.toml") }]);
});
