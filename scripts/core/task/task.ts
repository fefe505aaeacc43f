import { z } from "zod";
import { Attempt, SessionRef } from "./attempt.ts";
import { Kind } from "./kind.ts";
import { Phase } from "./phase.ts";
import { Pull, Review } from "./pull.ts";
import { LaterStep, placeInSeries, Series } from "./series.ts";
import { SIZES, Size } from "./size.ts";

export { Kind, SIZES, Size };

const Time = z.iso.datetime();

/** How a model flags a topic or a finding that must not be published unasked. */
export const Vulnerability = z
  .boolean()
  .nullish()
  .describe("True if it lets someone attack the project's users, and is not publicly known yet");

/** What the owner has to settle before a topic is built. The first option is the one that its finder would take. */
export const Decision = z.object({ question: z.string(), options: z.array(z.string()) });
export type Decision = z.infer<typeof Decision>;

/** Who put a topic in the backlog, and the commit and the time that its evidence is of. */
export const Found = z.object({ by: z.enum(["sweep", "worker", "reviewer"]), commit: z.string(), at: Time });
export type Found = z.infer<typeof Found>;

/** The checks that are red on the default branch, by the names that the forge's CI or the recipe has for them. */
export const Breakage = z.object({ by: z.enum(["ci", "recipe"]), checks: z.array(z.string()) });
export type Breakage = z.infer<typeof Breakage>;

/** An update bot's pull request, and its red checks. `subject` is the same for later releases of that major version. */
const Update = z.object({ number: z.number(), head: z.string(), subject: z.string(), checks: z.array(z.string()) });

/** What a task is about. It is all that the slate knows of one. */
export const Topic = z.object({
  repoId: z.string(),
  repo: z.string(),
  private: z.boolean(),
  title: z.string(),
  why: z.string(),
  size: Size,
  kind: Kind,
  paths: z.array(z.string()),
  source: z.enum([
    "sweep",
    "fixer",
    "command",
    "issue",
    "tasks-file",
    "retry",
    "adopted",
    "theirs",
    "pin",
    "proposal",
    "red-branch",
    "update-bot",
  ]),
  fixer: z.string().nullable().default(null),
  issue: z.number().nullable().default(null),
  /** When `/heartbeat fix` asked for the issue, which then needs no label. */
  commandAt: Time.optional(),
  /** The `at` of the triage whose test it may start from. */
  triagedAt: Time.optional(),
  series: Series.optional(),
  /** The request over many repositories that it belongs to. Its `id` is that of its first task. */
  campaign: z.object({ id: z.string(), glob: z.string(), title: z.string() }).optional(),
  vulnerability: Vulnerability,
  /** The `focusStamp` of the owner's focus that it was found for. */
  focus: z.string().optional(),
  decision: Decision.optional(),
  /** The task that the owner closed with a reason which asks for this. */
  insteadOf: z.string().optional(),
  /** What it is to mend. */
  breakage: Breakage.optional(),
  /** What it is to replace. */
  update: Update.optional(),
});
export type Topic = z.infer<typeof Topic>;

/** What came of a debate. If the planner did not settle it, `text` holds the directors' cases. */
export const Plan = z.object({
  text: z.string(),
  routine: z.array(z.string()),
  settled: z.boolean(),
  next: z.array(LaterStep).optional(),
});
export type Plan = z.infer<typeof Plan>;

export const TaskId = z.string().regex(/^[a-z0-9]+$/);

/** What a task has at every stage. */
export const TaskRecord = Topic.extend({
  id: TaskId,
  createdAt: Time,
  movedAt: Time,
  /** Its place on its slate. */
  rank: z.number().default(0),
  /** Why the slate picked it. */
  picked: z.string().nullable().default(null),
  /** The tenant, or `qa`, that proposed it, and its own name for the finding. */
  proposal: z.object({ by: z.string(), key: z.string() }).nullable().default(null),
  found: Found.optional(),
  /** What its finder or its worker left to the owner. It is never posted, and the task only goes on as the owner's request. */
  finding: z.string().nullable().default(null),
  /** What the owner said on letting it go on. */
  answer: z.string().nullable().default(null),
  /** The owner lets it change tests to mend a red branch. */
  editsTests: z.boolean().optional(),
  /** The reason for the last block that the owner lifted. */
  overruled: z.string().nullable().default(null),

  /** Counts the finished steps. The journal of one step is void in the next. */
  step: z.number().default(0),
  /** Starts of the present step that never ended, counted beforehand. */
  unfinished: z.number().default(0),
  /** What is being done to it at this moment. A kill leaves it standing until the next tick. */
  phase: z.object({ is: Phase, since: Time }).nullable().default(null),
  /** The causes of the failed attempts since it last made progress. */
  failures: z.array(z.string()).default([]),
  /** Its latest failed attempts, oldest first. Unlike `failures`, they outlast progress. */
  attempts: z.array(Attempt).optional(),
  /** The sessions that have ended in the present step. */
  stepSessions: z.array(SessionRef).optional(),
  /** The commit that the last attempt was built on. */
  base: z.string().nullable().default(null),
  plan: Plan.nullable().default(null),
  builder: z.string().nullable().default(null),

  usd: z.number().default(0),
  sessions: z.number().default(0),
  /** How many of its sessions ran out of time. */
  timeouts: z.number().default(0),
  refusedHosts: z.array(z.string()).default([]),
});
export type TaskRecord = z.infer<typeof TaskRecord>;

const ForOwner = z.object({ kind: z.literal("human"), reason: z.string() });
export type ForOwner = z.infer<typeof ForOwner>;
const Block = z.object({ kind: z.enum(["rework", "human"]), reason: z.string() });
export type Block = z.infer<typeof Block>;

const Closed = z.object({ by: z.enum(["owner", "reviewer", "declined", "obsolete"]), reason: z.string(), at: Time });
export type Closed = z.infer<typeof Closed>;

/** What a stage does not have is null, so any task can be asked for it, and the answer narrows the union. */
const none = z.null().default(null);
const Blank = TaskRecord.extend({ pull: none, blocked: none, merged: none, shippedAt: none, closed: none });
const open = { pull: Pull, blocked: Block.nullable().default(null) };
const approved = { ...open, pull: Pull.extend({ review: Review }) };
const shipped = { pull: Pull, merged: z.literal("main"), shippedAt: Time };
const closed = { pull: Pull.nullable().default(null), closed: Closed };

/** `merged` says where its code is: on a release candidate, or on the default branch. Only `next` moves it. */
export const Task = z.discriminatedUnion("stage", [
  Blank.extend({ stage: z.enum(["proposed", "ready"]), blocked: ForOwner.nullable().default(null) }),
  Blank.extend({ stage: z.literal("building") }),
  Blank.extend({ stage: z.literal("submitted"), ...open }),
  Blank.extend({ stage: z.literal("reviewed"), ...approved, merged: z.literal("release").nullable().default(null) }),
  Blank.extend({ stage: z.literal("assembled"), ...approved, merged: z.enum(["release", "main"]) }),
  Blank.extend({ stage: z.literal("shipped"), ...shipped }),
  Blank.extend({ stage: z.literal("closed"), ...closed }),
  z.discriminatedUnion("merged", [
    Blank.extend({ stage: z.literal("archived"), ...shipped }),
    Blank.extend({ stage: z.literal("archived"), ...closed, merged: z.null() }),
  ]),
]);
export type Task = z.infer<typeof Task>;
export type Stage = Task["stage"];

export type Submitted = Extract<Task, { stage: "submitted" }>;
/** A task whose pull request is open. */
export type OpenTask = Extract<Task, { stage: "submitted" | "reviewed" | "assembled" }>;
/** A task that has a pull request, in any state. Once it has one, it keeps it. */
export type PublishedTask = Task & { pull: Pull };

export const hasPull = (task: Task): task is PublishedTask => task.pull !== null;

export const isFinished = (task: Task): boolean => ["shipped", "archived", "closed"].includes(task.stage);

export const hasOpenPull = (task: Task): task is OpenTask => hasPull(task) && !isFinished(task);

/** Waiting for a worker, or in the hands of one. */
export const isUnbuilt = (task: Task): boolean => ["ready", "building"].includes(task.stage) && !task.blocked;

/** In the backlog, since a sweep or a session found more than could be built. The owner is not told of each. */
export const isSpare = (task: Task): task is Task & { found: Found } =>
  task.stage === "proposed" && !task.blocked && task.found !== undefined;

/** Taken out of the backlog with nobody having said no to it. */
export const wasDropped = ({ found, pull, closed }: Task): boolean =>
  Boolean(found) && !pull && closed?.by === "obsolete";

/** A person's own pull request, which heartbeat only reviews. */
export const isTheirs = (topic: Topic): boolean => topic.source === "theirs";

/** Whether it holds its paths, and counts against the caps on open pull requests. */
export const isInFlight = (task: Task): boolean => (hasOpenPull(task) && !isTheirs(task)) || isUnbuilt(task);

export const isRequest = (topic: Topic & { finding?: string | null }): boolean =>
  Boolean(topic.finding) || ["command", "issue", "tasks-file", "retry", "pin"].includes(topic.source);

/** Whether its pull request would announce a vulnerability, so that it has to wait for the owner. */
export const wouldAnnounce = (topic: Pick<Topic, "vulnerability" | "private">): boolean =>
  Boolean(topic.vulnerability) && !topic.private;

/** Work that was waiting on the forge. Like a request, it takes no place on a slate, and waits for what holds its paths. */
export const isChore = ({ breakage, update }: Topic): boolean => Boolean(breakage ?? update);

/** A request or a red branch: the owner is waiting to hear how it ends. */
export const isAwaited = (task: Task): boolean => isRequest(task) || Boolean(task.breakage);

/** A request or a chore, which no sweep has picked and no later slate takes up. */
export const isOffSlate = (task: Task): boolean => isRequest(task) || isChore(task);

/**
 * Only the owner can say that a test, and not the code, is what has to change for a red branch. Once the pull
 * request is open, a comment of theirs may ask for that, and one that is flagged for such an edit may keep it.
 */
export const mayEditTests = ({ editsTests, pull }: Task): boolean =>
  Boolean(editsTests || pull?.change?.proof.oldTestsFailing || pull?.feedback.some(({ from }) => from === "owner"));

/** How the reason for a block opens when the rest of it is a worker's question, whole and in markdown. */
export const WORKER_ASKS = "The worker asks you: ";

export const hasQuestion = ({ blocked }: Task): boolean => blocked?.reason.startsWith(WORKER_ASKS) === true;

/** The block that a topic which needs a decision gets from its slate. */
export function askedFirst({ decision }: Topic): ForOwner | null {
  if (!decision) return null;
  return { kind: "human", reason: [decision.question, ...optionsOf(decision)].join("\n") };
}

export const optionsOf = ({ options }: Decision): string[] =>
  options.map((option, at) => `Option ${at + 1}: ${option}`);

export const titleOf = (task: Task): string => task.pull?.change?.title ?? task.title;

/** What it turned out to be, once its worker has said. */
export const kindOf = (task: Task): Kind => task.pull?.change?.kind ?? task.kind;

/** The files that it changed, once that is known. Until then, the ones that it expects to. */
export const pathsOf = (task: Task): string[] => task.pull?.change?.paths ?? task.paths;

/** Such as `parser#12`, or `parser` while there is no pull request. */
export const placeOf = (task: Task): string => `${task.repo}${task.pull ? `#${task.pull.number}` : ""}`;

/** The step that this one still waits for, if any. */
export const stepBefore = ({ series }: Topic, tasks: readonly Task[]): Task | undefined =>
  series?.after ? tasks.find((task) => task.id === series.after && !isFinished(task)) : undefined;

/** Its place, and which step it is: `parser#12 (2 of 4)`. */
export const labelOf = (task: Task): string => `${placeOf(task)}${task.series ? ` (${placeInSeries(task)})` : ""}`;

/** A branch that was handed over is never pushed to, but the owner's questions on it are still answered. */
export const needsRework = (task: Task): boolean =>
  hasOpenPull(task) &&
  (task.pull.handedOver ? task.pull.feedback.some(({ from }) => from === "owner") : task.blocked?.kind === "rework");

export const isMergeable = (task: Task): boolean => ["reviewed", "assembled"].includes(task.stage) && !task.blocked;
