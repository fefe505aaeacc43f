import { DAY } from "../../../base/time/time.ts";
import type { Harness } from "../../harness/harness.ts";
import { holds } from "../../schedule/holds.ts";
import { pause, resume } from "../../schedule/pause.ts";
import { askForCycle, cycleIsAsked, schedule } from "../../schedule/schedule.ts";
import { unblockTask } from "../../sources/requests/owner-tasks.ts";
import { labelOf, type Task, titleOf } from "../../task/task.ts";
import type { Overview } from "../status/overview.ts";
import type { Audience } from "./audience.ts";
import { type Box, box } from "./box.ts";
import { type AddedSection, issueSections } from "./parts.ts";

export interface Boxes {
  switches: Box[];
  unblock: (Box & { task: Task })[];
  added: AddedSection[];
}

function switches(harness: Harness, { status }: Overview): Box[] {
  const { pauses } = holds.read(harness);
  if (status.paused) return [box("**Resume**", ["resume", pauses], "Resumed", () => resume(harness))];
  const { asked } = schedule.read(harness).cycles;
  const cycle = box("Run a cycle now", ["cycle", asked], "Asked for a cycle", () => askForCycle(harness));
  return [
    box("Pause until I resume", ["pause", pauses], "Paused", () => pause(harness, null)),
    box("Pause for 24 hours", ["pause", pauses], "Paused for 24 hours", () => pause(harness, DAY)),
    ...(cycleIsAsked(harness) || harness.settings.cadences.sweep === "off" ? [] : [cycle]),
  ];
}

/** Such as `parser#12: Fix the parser`, or as little as these readers may know. */
export function taskText(audience: Audience, task: Task): string {
  const named = audience.sees(task) && audience.say(`${labelOf(task)}: ${titleOf(task)}`);
  return named || `task \`${task.id}\``;
}

/** All that is on offer at this moment, whether or not the issue has room to show it. */
export function boxesFor(outer: Harness, overview: Overview, audience: Audience): Boxes {
  const harness = { ...outer, actor: { ...outer.actor, soul: "owner" } };
  return {
    switches: switches(harness, overview),
    unblock: overview.decide.map((task) => ({
      task,
      ...box(`Unblock ${taskText(audience, task)}`, ["unblock", task.id, task.step], `Unblocked \`${task.id}\``, () =>
        unblockTask(harness, task),
      ),
    })),
    added: issueSections.all().flatMap((sectionsOf) => sectionsOf(harness, audience)),
  };
}

export const boxAt = ({ switches, unblock, added }: Boxes, line: string): Box | undefined =>
  [...switches, ...unblock, ...added.flatMap(({ boxes = [] }) => boxes)].find((each) => each.line === line);
