import { statSync, utimesSync } from "node:fs";
import { messageOf, Wait } from "../../base/problem.ts";
import type { Settings } from "../../base/settings/settings.ts";
import { lockPath, tryLock } from "../../base/state/kernel-lock.ts";
import { iso, MINUTE } from "../../base/time/time.ts";
import type { Harness } from "../harness/harness.ts";
import type { Lane } from "../schedule/acts.ts";
import { type Alert, endAlert, raiseAlert } from "../schedule/alerts.ts";
import { alertMail } from "../views/mail/alert-mail.ts";
import { mailbox } from "../views/mail/mailbox.ts";
import { compose } from "../views/mail/outbox.ts";
import { DISK_REMEDY, LAST_BYTES, lowDisk, readDisks, shortage } from "./machine.ts";

/** Throws a Wait unless the disk has space for a clone, a build or a session. */
export function requireFreeDisk({ settings, clock }: Harness): void {
  const low = lowDisk(settings);
  if (low) throw new Wait(`${low} No new work starts below MIN_FREE_DISK.`, clock.now() + 15 * MINUTE);
}

const isFull = (settings: Settings): boolean =>
  readDisks({ ...settings, CACHE_DIR: settings.STATE_DIR }).some((disk) => shortage(disk, LAST_BYTES));

const fullText = ({ STATE_DIR }: Settings): string =>
  `The disk is full, so heartbeat has stopped: nothing can be written to ${STATE_DIR}.`;

/** What the disk is short of at this moment. A full one can hold no alert that would say so. */
export function diskTrouble(settings: Settings): { message: string; remedy: string } | null {
  const low = lowDisk(settings);
  const message = isFull(settings) ? fullText(settings) : low && `${low} No new work starts below MIN_FREE_DISK.`;
  return message ? { message, remedy: DISK_REMEDY } : null;
}

const fullAlert = ({ settings }: Harness, since: number): Alert => ({
  code: "disk-full",
  subject: "",
  message: fullText(settings),
  remedy: DISK_REMEDY,
  since: iso(since),
  endsWith: null,
});

/**
 * A full disk takes no new byte but does take new dates. So a lock file that was last changed in 1970 says that the
 * mail is out, and its time of access says when.
 */
const markFile = (harness: Harness): string => lockPath(harness, "watch");

function mailedAt(harness: Harness): number | null {
  const mark = statSync(markFile(harness), { throwIfNoEntry: false });
  return mark?.mtimeMs === 0 ? mark.atimeMs : null;
}

/** Mails straight to the server, since the outbox is on the full disk. If that fails, it gives the cause. */
async function mailFullDisk(harness: Harness): Promise<string | null> {
  const { settings, clock } = harness;
  const mail = alertMail({ started: [fullAlert(harness, clock.now())], ended: [], told: [] });
  if (!mail || !settings.NOTIFY_TO || mailedAt(harness) !== null) return null;
  try {
    await (await import("../views/mail/deliver.ts")).deliver(settings, await compose(harness, settings, mail));
    utimesSync(markFile(harness), new Date(clock.now()), 0);
    return null;
  } catch (error) {
    return harness.secrets.mask(`The alert could not be mailed: ${messageOf(error)}`);
  }
}

/** Puts on record what the owner was told, so that they also hear of its end. */
async function noteFullDiskIsOver(harness: Harness): Promise<void> {
  const since = mailedAt(harness);
  if (since === null) return;
  await mailbox.edit(harness, (box) => {
    box.told = [...box.told.filter(({ code }) => code !== "disk-full"), fullAlert(harness, since)];
  });
  utimesSync(markFile(harness), 1, 1);
}

/**
 * For the holder of a lane, before it writes anything. On a low disk, caches are given up. On one that is full even so,
 * the owner is told, and it gives the lines that say why the lane cannot run.
 */
export async function freeDiskSpace(harness: Harness, lane: Lane): Promise<string[] | null> {
  const { settings } = harness;
  if (lowDisk(settings) || isFull(settings)) {
    using work = lane === "work" ? null : tryLock(harness, "work");
    // Nothing that goes wrong here may keep the alert from going out.
    if (lane === "work" || work) await (await import("./make-room.ts")).giveUpCaches(harness).catch(() => {});
    if (isFull(settings)) {
      const unsent = await mailFullDisk(harness);
      return [fullAlert(harness, 0).message, DISK_REMEDY, ...(unsent ? [unsent] : [])];
    }
  }
  await noteFullDiskIsOver(harness);
  // Work must never stop in silence, even where the act that would say so is off.
  const low = settings.cadences.health === "off" && lowDisk(settings);
  await (low
    ? raiseAlert(harness, { code: "disk-low", message: low, remedy: DISK_REMEDY })
    : endAlert(harness, "disk-low"));
  return null;
}
