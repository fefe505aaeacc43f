// A runner that gives no answer is no task's fault. The work waits, and the owner hears of it once if that lasts.

import { type Problem, Wait } from "../../../base/problem.ts";
import { logEvent } from "../../../base/state/events.ts";
import type { Store } from "../../../base/state/store.ts";
import { hashOf } from "../../../base/text/json.ts";
import { oneLine, withFullStop } from "../../../base/text/text.ts";
import { since } from "../../../base/time/appointments.ts";
import { HOUR, iso, MINUTE } from "../../../base/time/time.ts";
import type { Configured } from "../../harness/harness.ts";
import { activeAlerts, endAlerts, raiseAlert, sameAlert } from "../../schedule/alerts.ts";
import { holds } from "../../schedule/holds.ts";
import { runnersIn } from "../place.ts";

export const ALERT_AFTER = HOUR;
/** After this long with no try, a runner that fails again may well have been up meanwhile. */
const FORGOTTEN_AFTER = 6 * HOUR;
/** A little short of cron's five minutes. Tries thin out from there as the trouble lasts. */
const SOONEST_RETRY = 4 * MINUTE;
const LATEST_RETRY = 29 * MINUTE;

export const nameOfRunner = (command: string): string => `The runner \`${oneLine(command, 100)}\``;

interface Trouble extends Pick<Problem, "message" | "remedy"> {
  /** The kind of job that it came in, if the runner got that far. Only such a job shows that it is over. */
  job?: string;
  /** It will not pass by itself, or has lasted already, so the owner is told at once. */
  lasting?: boolean;
}

/** Records the trouble, whose message follows the runner's name, and gives the Wait that ends the step. */
export async function noteOutage(store: Store, command: string, trouble: Trouble): Promise<Wait> {
  const { remedy, job, lasting = false } = trouble;
  const message = store.secrets.mask(withFullStop(`${nameOfRunner(command)} ${trouble.message}`));
  const [now, subject] = [store.clock.now(), hashOf(command)];
  if (store.readOnly) return new Wait(message, now + SOONEST_RETRY, lasting, remedy);
  const lasted = await holds.edit(store, (file) => {
    const earlier = file.runners?.[subject];
    const began = earlier && since(earlier.triedAt, now) < FORGOTTEN_AFTER ? earlier.since : iso(now);
    if (began !== earlier?.since) logEvent(store, { type: "note", text: `${message} Its work waits.` });
    file.runners = { ...file.runners, [subject]: { since: began, triedAt: iso(now), message, remedy, job } };
    return since(began, now);
  });
  if (lasting || lasted >= ALERT_AFTER) await raiseAlert(store, { code: "runner", subject, message, remedy });
  const pause = Math.min(LATEST_RETRY, Math.max(SOONEST_RETRY, lasted / 4));
  return new Wait(message, now + pause, lasting, remedy);
}

async function forget(store: Store, subjects: string[]): Promise<void> {
  if (subjects.length === 0 || store.readOnly) return;
  await endAlerts(store, ({ code, subject }) => code === "runner" && subjects.includes(subject));
  await holds.edit(store, (file) => {
    for (const subject of subjects) delete file.runners?.[subject];
  });
}

/** Work of these kinds has come back from the runner. The job that met the trouble may never be asked for again. */
export async function endOutage(store: Store, command: string, ...kinds: string[]): Promise<void> {
  const subject = hashOf(command);
  const outage = holds.read(store).runners?.[subject];
  if (!outage || store.readOnly) return;
  const isOld = since(outage.triedAt, store.clock.now()) >= FORGOTTEN_AFTER;
  if (!outage.job || kinds.includes(outage.job) || isOld) await forget(store, [subject]);
  else if (!outage.answers)
    await holds.edit(store, (file) => Object.assign(file.runners?.[subject] ?? {}, { answers: true }));
}

/** No job will ever end the trouble of a runner that the settings no longer name. */
export function forgetUnusedRunners(harness: Configured): Promise<void> {
  const used = runnersIn(harness.settings).map(hashOf);
  return forget(
    harness,
    Object.keys(holds.read(harness).runners ?? {}).filter((subject) => !used.includes(subject)),
  );
}

/** The troubles that are no alert yet, for `status`. */
export const youngOutages = (store: Store): { code: string; message: string; remedy: string }[] =>
  Object.entries(holds.read(store).runners ?? {})
    .filter(([, { answers }]) => !answers)
    .filter(([subject]) => !activeAlerts(store).some((alert) => sameAlert(alert, { code: "runner", subject })))
    .map(([, { message, remedy }]) => ({ code: "runner", message: `${message} Its work waits.`, remedy }));
