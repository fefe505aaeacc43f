import { PROPERTIES } from "./checks.ts";
import { ceilingsAt } from "./soak.ts";

export function reportText({ finished, ticks, met, usage, violations, peaks, sessions, mails, pulls }, options) {
  const most = ceilingsAt(options.cycles);
  const states = Object.entries(pulls).map(([state, count]) => `${count} ${state}`);
  const sampled = [...usage.entries()].filter(([day]) => (day + 1) % 10 === 0 || day === usage.length - 1);
  const verdicts = Object.entries(PROPERTIES).flatMap(([key, name]) => {
    const own = violations.filter(({ property }) => property === key);
    return [
      `${own.length > 0 ? "✗" : finished ? "✓" : "·"} ${name}`,
      ...own.slice(0, 5).map(({ at, text }) => `    ${at} ${text}`),
    ];
  });
  return [
    `Seed ${options.seed}: ${usage.length} days, ${ticks} ticks, ${options.repos} repositories, WORKERS=${options.workers}.`,
    `${sessions} sessions, ${mails} mails. Pull requests: ${states.join(", ")}.`,
    `At most ${peaks.sessions} of ${most.DAILY_SESSIONS} sessions and $${peaks.usd} of $${most.DAILY_USD} in 24 hours, and ${peaks.pulls} of ${most.MAX_OPEN_PRS} pull requests open.`,
    "",
    ...Object.entries(met)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([what, times]) => `${String(times).padStart(5)} × ${what}`),
    "",
    ...sampled.map(([day, { history, rest }]) => `Day ${day + 1}: ${history} kB of history, and ${rest} kB besides`),
    "",
    ...verdicts,
    ...(finished ? [] : ["It stopped at the first violation, so the others are undecided."]),
  ].join("\n");
}
