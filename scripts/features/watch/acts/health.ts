import { lockHolder } from "../../../base/state/kernel-lock.ts";
import { count, oneLine } from "../../../base/text/text.ts";
import type { Harness } from "../../../core/harness/harness.ts";
import type { FoundWork, Report } from "../../../core/schedule/act.ts";
import { activeAlerts } from "../../../core/schedule/alerts.ts";
import { schedule } from "../../../core/schedule/schedule.ts";
import { healthParts } from "../../../core/upkeep/hooks.ts";
import { runProbes } from "../conditions.ts";
import { diskReadings, fileReadings, memoryReadings } from "../machine.ts";
import { request } from "../request.ts";
import { type Site, sitesOf, siteUp } from "../targets.ts";
import { LOOKS_FOR, type Reading } from "../troubles.ts";
import { workLaneReadings } from "../work-lane.ts";

/** The alerts under which heartbeat cannot work, or cannot say so, until the owner acts. */
const UNWELL = [
  ...["work-stuck", "work-failing", "crash-loop", "unexpected", "state", "disk-low", "mail", "pause-assumed"],
  ...["key-file", "forge-login", "forge-permission", "sandbox", "usage-command"],
  ...["agent-login", "agent-account", "agent-refused", "agent-incompatible"],
];

/** Why heartbeat is not well, or null. It does not wait for an alert about the work lane: the switch has its own grace. */
function unwell(harness: Harness, work: readonly Reading[]): string | null {
  const running = lockHolder(harness, "work") ? 1 : 0;
  const killed = Object.entries(schedule.read(harness).unfinished).find(([, { runs }]) => runs - running >= 2);
  return (
    work.find(({ well }) => well === false)?.text ??
    activeAlerts(harness).find(({ code }) => UNWELL.includes(code))?.message ??
    (killed ? `${killed[0]} keeps being killed.` : null)
  );
}

/** Calls PING_URL if heartbeat is well. No part of the address is ever shown. */
async function ping(harness: Harness, work: readonly Reading[]): Promise<Reading[]> {
  const { PING_URL, PROBE_TIMEOUT } = harness.settings;
  if (!PING_URL) return [];
  const reading = (well: boolean | null, text: string): Reading[] => [
    { code: "ping-failing", subject: "", well, text },
  ];
  const why = unwell(harness, work);
  if (why) return reading(null, `PING_URL is not called, since heartbeat is not well. ${oneLine(why)}`);
  const answer = await request(PING_URL, { timeoutMs: PROBE_TIMEOUT });
  return "fault" in answer ? reading(false, `PING_URL ${answer.fault}.`) : reading(true, "PING_URL was called.");
}

export async function find({ settings }: Harness): Promise<FoundWork<Site[]>> {
  const sites = sitesOf(settings.repos);
  const lines = [
    `look at the disk, the memory, the files, the lessons, the work lane and ${count(sites.length, "site")}`,
    `reap dead leases${settings.PING_URL ? ", and call PING_URL if all is well" : ""}`,
  ];
  return { work: sites, lines };
}

export async function run(harness: Harness, sites: Site[]): Promise<Report> {
  const { settings } = harness;
  const work = await workLaneReadings(harness);
  const looks = healthParts.all().flatMap(({ look }) => look ?? []);
  const looked = await runProbes(harness, LOOKS_FOR.health, [
    () => [...diskReadings(settings), ...memoryReadings(settings), ...fileReadings(settings)],
    ...looks.map((look) => async () => [{ subject: "", ...(await look(settings)) }]),
    () => work,
    ...sites.map((site) => async () => [siteUp(site, await request(site.url, { timeoutMs: settings.PROBE_TIMEOUT }))]),
  ]);
  const tidied: string[] = [];
  for (const { tidy } of healthParts.all()) if (tidy) tidied.push(await tidy(harness, harness.settings));
  // Last, so that a tick which cannot get this far is missed.
  const pinged = await runProbes(harness, ["ping-failing"], [() => ping(harness, work)]);
  const lines = [...looked.lines, ...pinged.lines];
  // These are news and never a fault, so they are gathered only for someone who is reading.
  if (harness.asked === "act") {
    const { recentCommits } = await import("../commits.ts");
    lines.push(...[await recentCommits(harness), ...tidied.filter(Boolean)].map((line) => `· ${line}`));
  }
  return { lines, lookAgainAt: looked.lookAgainAt };
}
