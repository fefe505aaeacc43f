import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { zero } from "../support/damage.ts";
import { maybeGit } from "../support/github/world.ts";
import { scratch } from "../support/scratch.ts";
import { dice } from "./dice.ts";

/** What a bad card and a restored backup do to heartbeat's files, and what no program could know after that. */
export function openStorage(soak) {
  const { disk, model } = soak;
  const draw = dice(soak.seed, "storage");
  const filesIn = (folder, pattern) =>
    (existsSync(folder) ? [...new Bun.Glob("**").scanSync(folder)] : [])
      .filter((name) => new Bun.Glob(pattern).match(name))
      .sort();
  const read = (folder, name) => {
    try {
      return JSON.parse(readFileSync(join(folder, name), "utf8"));
    } catch {
      return {};
    }
  };

  /** A task that has no pull request yet is on record nowhere else, and nor are a task's later steps. */
  function noteLoss(name, restored = {}) {
    const { title, pull, series } = read(disk.state, name);
    if (title && !pull && !restored.title) storage.lostTitles.add(title);
    if (!restored.series) for (const step of series?.next ?? []) storage.lostTitles.add(step.title);
  }

  const storage = {
    lostTitles: new Set(),

    /** Zeroes one file of STATE_DIR that matches, if there is one. */
    zeroState(pattern, what) {
      const name = draw.pick(filesIn(disk.state, pattern));
      if (!name) return;
      noteLoss(name);
      zero(join(disk.state, name));
      soak.upsets++;
      soak.log(`ZEROED ${name}`);
      soak.met(what);
    },

    /** In the text of a file, which a fetch never looks at and every checkout needs. */
    zeroMirror() {
      const mirror = draw.pick(filesIn(disk.cache, "mirrors/*/HEAD").map((head) => join(disk.cache, dirname(head))));
      const blob = mirror && maybeGit(mirror, "rev-parse", "HEAD:README.md");
      for (const index of blob ? filesIn(mirror, "objects/pack/pack-*.idx") : []) {
        const rows = Bun.spawnSync(["git", "show-index"], { cwd: mirror, stdin: readFileSync(join(mirror, index)) });
        const offset = Number(new RegExp(`^(\\d+) ${blob}`, "m").exec(rows.stdout)?.[1]);
        if (!offset) continue;
        zero(join(mirror, index.replace(/idx$/, "pack")), offset + 3, offset + 11);
        soak.met("a zeroed block in a mirror");
      }
    },

    /** Takes a backup, and gives what restores it. */
    backUp() {
      const [backup, sessions, mails] = [scratch(), model.meter.length, soak.smtp.mails.length];
      if (existsSync(disk.state)) cpSync(disk.state, backup, { recursive: true, preserveTimestamps: true });
      return () => {
        for (const name of filesIn(disk.state, "tasks/*.json")) noteLoss(name, read(backup, name));
        for (const session of model.meter.slice(sessions)) session.forgotten = true;
        for (const mail of soak.smtp.mails.slice(mails)) mail.forgotten = true;
        for (const name of read(backup, "mail.json").outbox ?? [])
          soak.checks.mayComeAgain(readFileSync(join(backup, "mail", name), "utf8"));
        rmSync(disk.state, { recursive: true, force: true });
        cpSync(backup, disk.state, { recursive: true, preserveTimestamps: true });
        rmSync(backup, { recursive: true });
        soak.upsets++;
        soak.met("a restored backup");
        soak.terminal.afterRestoring();
      };
    },
  };
  return storage;
}
