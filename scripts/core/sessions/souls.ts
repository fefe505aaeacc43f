import type { Soul } from "../../base/settings/souls.ts";
import type { Tier } from "../agents/agent.ts";
import type { Configured, Harness } from "../harness/harness.ts";
import { pathsOf, type Task, titleOf } from "../task/task.ts";
import { chooseSoul, suits, type TaskOutline } from "./choose-soul.ts";
import { agentOf } from "./gate.ts";
import { ledger } from "./ledger.ts";

export interface SoulCriteria {
  task?: Task;
  /** Preferred, where the role has souls of several tiers. */
  tier?: Tier;
  /** Left out, as long as anyone else has the role. */
  not?: readonly (string | null)[];
  /** Souls that were just given other work, and so count as busier. */
  busy?: readonly string[];
}

const outlineOf = (task: Task | undefined): TaskOutline =>
  task ? { kind: task.kind, title: titleOf(task), paths: pathsOf(task) } : { kind: "", title: "", paths: [] };

/** The soul of a role that suits a task best. Loading the settings has made sure that each needed role has one. */
export function soulFor(
  harness: Configured,
  role: string,
  { task, tier, not = [], busy = [] }: SoulCriteria = {},
): Soul {
  const narrowed = (souls: Soul[], test: (soul: Soul) => boolean): Soul[] =>
    souls.some(test) ? souls.filter(test) : souls;
  const all = harness.settings.souls.filter((soul) => soul.role === role);
  const suited = narrowed(
    narrowed(all, (soul) => !not.includes(soul.name)),
    (soul) => !tier || soul.tier === tier,
  );
  const recent = [...ledger.read(harness).sessions.map((session) => session.soul), ...busy];
  // `agent: none` switches a specialist off, and its topics go to the others.
  const present = narrowed(suited, (soul) => soul.domains.length === 0 || soul.agent !== "none");
  const soul = chooseSoul(present, outlineOf(task), (name) => recent.filter((each) => each === name).length);
  if (!soul) throw new Error(`no soul has the role ${role}`);
  return soul;
}

export const hasAgentFor = (harness: Configured, role: string): boolean =>
  agentOf(harness.settings, soulFor(harness, role)) !== "none";

/** Every soul of a role that suits a task and has an agent. */
export const soulsFor = ({ settings }: Harness, role: string, task: Task): Soul[] =>
  settings.souls.filter(
    (soul) => soul.role === role && agentOf(settings, soul) !== "none" && suits(soul, outlineOf(task)),
  );

/** The worker who built a task, or began to, unless the owner has since removed that soul or switched it off. */
export const builderOf = ({ settings }: Configured, task: Task): Soul | undefined =>
  settings.souls.find(({ name, role, agent }) => name === task.builder && role === "worker" && agent !== "none");

/** The soul that the running act belongs to, else one of this role. */
export const actingSoul = (harness: Harness, role: string): Soul =>
  harness.settings.souls.find((soul) => soul.name === harness.actor.soul) ?? soulFor(harness, role);
