import { shortSha } from "../../../base/text/text.ts";
import type { Harness } from "../../../core/harness/harness.ts";
import type { Audience } from "../../../core/views/control/audience.ts";
import { type Box, box, boxLine } from "../../../core/views/control/box.ts";
import type { AddedSection } from "../../../core/views/control/parts.ts";
import { commitOf, type Line } from "../release.ts";
import { allLines } from "../store.ts";
import { type ReleaseView, releaseViews } from "./release-view.ts";

const MARKS = { passed: "✅", current: "⏳", failed: "❌", pending: "⬜" };

function releaseLines(
  audience: Audience,
  { repo, name, state, standing, steps, pull, notes, onQa }: ReleaseView,
): string {
  if (!audience.knows(repo)) return `- A private repository's release: ${state}`;
  const url = notes ?? pull?.url;
  const title = audience.say(`${repo} ${name}`) || "A release";
  const gate = state === "waiting" && !audience.public && audience.say(onQa[0] ?? "");
  return [
    `- ${url ? `[${title}](${url})` : title}: ${audience.public ? state : audience.say(standing, 300)}`,
    `  ${steps.map((step) => `${MARKS[step.state]}&nbsp;${step.name.replace("_", "&nbsp;")}`).join(" ")}`,
    ...(gate ? [`  - ${gate}`] : []),
  ].join("\n");
}

function clear(harness: Harness, audience: Audience, repoId: string, { repo, last }: Line): Box {
  const name = (audience.knows(repoId) && audience.say(repo)) || "a private repository";
  const label = `Let ${name} ship again, after the failed deploy of \`${shortSha((last && commitOf(last)) ?? "")}\``;
  return box(label, ["clear", repoId, last?.name ?? "", last?.endedAt ?? ""], "Cleared a failed deploy", async () =>
    (await import("../decisions.ts")).clearLine(harness, { id: repoId, name: repo }),
  );
}

export function releaseIssue(harness: Harness, audience: Audience): AddedSection[] {
  const boxes = Object.entries(allLines(harness)).flatMap(([id, line]) =>
    line.halted ? [clear(harness, audience, id, line)] : [],
  );
  return [
    { after: "alerts", heading: "Failed deploys", entries: boxes.map(boxLine), boxes },
    { after: "check", heading: "Releases", entries: releaseViews(harness).map((view) => releaseLines(audience, view)) },
  ];
}
