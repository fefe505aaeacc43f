import { z } from "zod";
import { Verdict } from "../task/pull.ts";
import { Kind, Size, Vulnerability } from "../task/task.ts";

/** How a role's result is asked for, and, where that is more forgiving, how it is read. */
export interface ResultShape<T> {
  asked: z.ZodType;
  read: z.ZodType<T>;
}

export const shape = <T>(schema: z.ZodType<T>): ResultShape<T> => ({ asked: schema, read: schema });

export const jsonSchemaOf = ({ asked }: ResultShape<unknown>): Record<string, unknown> =>
  z.toJSONSchema(asked, { io: "input", target: "draft-7" });

const Offer = z.object({
  repo: z.string().describe("The repository's folder name"),
  title: z.string().trim().min(1).describe("One line, as a pull request would be titled"),
  size: Size.describe("Depth of reasoning, not lines"),
  kind: Kind,
  why: z.string().describe("The evidence, and what done looks like. The worker gets nothing else."),
  paths: z.array(z.string()).default([]).describe("The files to change, relative to the repository"),
  issue: z.number().int().nullish().describe("The open issue that it addresses, if any"),
  inFocus: z.boolean().nullish().describe("Where the owner has given a focus: whether this answers it"),
  vulnerability: Vulnerability,
  decision: z
    .object({
      question: z.string().trim().min(1).describe("One sentence"),
      options: z.array(z.string()).default([]).describe("Two to four, each a line with its cost, your choice first"),
    })
    .nullish()
    .describe("Only for a large topic that the owner has to decide on before it is built"),
  insteadOf: z.string().nullish().describe("The id of the turned-down task whose reason asks for this, if any"),
});
export type Offer = z.infer<typeof Offer>;

const Noticed = Offer.pick({ title: true, why: true, paths: true, vulnerability: true }).extend({
  size: Offer.shape.size.default("medium"),
  kind: Kind.default("bug"),
});
export type Noticed = z.infer<typeof Noticed>;

/** A malformed one costs only itself, and never the session's result. */
const noticed = z
  .preprocess(
    (all) => (Array.isArray(all) ? all.filter((each) => Noticed.safeParse(each).success) : []),
    z.array(Noticed),
  )
  .optional()
  .describe("Other faults that you saw on the way and left alone, best first");

const LaterStep = z.object({
  title: Offer.shape.title,
  why: z.string().catch("").describe("What to do, and what done looks like"),
  size: Size.catch("medium"),
  kind: Kind.optional().catch(undefined),
  paths: z.array(z.string()).catch([]).describe("The files to change, relative to the repository"),
});

/** A step without a title costs only itself. */
const next = z
  .preprocess(
    (all) => (Array.isArray(all) ? all.filter((each) => LaterStep.safeParse(each).success) : null),
    z.array(LaterStep).nullable(),
  )
  .optional()
  .describe("The steps that remain after this pull request, in order, each a pull request of its own");

export const TOPICS: ResultShape<{ topics: Offer[] }> = {
  asked: z.object({ topics: z.array(Offer).describe("Best first") }),
  // One malformed topic costs only itself. If all are malformed, the session has failed.
  read: z.object({
    topics: z.preprocess((topics) => {
      const sound = Array.isArray(topics) ? topics.filter((topic) => Offer.safeParse(topic).success) : [];
      return sound.length > 0 ? sound : topics;
    }, z.array(Offer)),
  }),
};

export const Work = z.object({
  status: z.enum(["done", "declined", "answered"]),
  title: z.string().default("").describe("The title of the commit and of the pull request"),
  summary: z.string().default("").describe("The pull request's description, or why you decline"),
  tests: z.array(z.string()).default([]).describe("The files that hold the tests which prove the change"),
  completes: z.boolean().nullish().describe("Whether this settles the task's issue in full"),
  kind: Kind.nullish().catch(null).describe("What the change turned out to be, if not what the topic says"),
  probe: z.string().nullish().describe("A shell script that prints one `input<TAB>result` line for each case"),
  fault: z
    .string()
    .nullish()
    .describe("A unified diff that breaks the code in the way that the new test guards against"),
  forOwner: z.boolean().nullish().describe("With `declined`: the fault is real, and the owner has to hear of it"),
  reply: z.string().nullish().describe("In rework: your reply on the pull request"),
  noticed,
  next,
});
export type Work = z.infer<typeof Work>;
export const WORK = shape(Work);

const Opinion = z.object({
  verdict: Verdict,
  summary: z.string().describe("What you checked and concluded, in at most three sentences"),
  probe: z
    .string()
    .nullish()
    .describe(
      "For the primary reviewer: a shell script that prints `input<TAB>result` for cases that should not change",
    ),
  findings: z
    .array(
      z.object({
        path: z.string().nullish(),
        line: z.number().int().nullish().describe("In the changed file as it now stands"),
        body: z.string().describe("The fault, and how to see it"),
      }),
    )
    .default([]),
  noticed,
});
export type Opinion = z.infer<typeof Opinion>;
export const OPINION = shape(Opinion);

export const CASE = shape(z.object({ case: z.string().trim().min(1).describe("For the planner, in markdown") }));

export const PLAN = shape(
  z.object({
    plan: z.string().trim().min(1).describe("For the worker, in markdown"),
    routine: z.array(z.string()).nullish().catch(null).describe("Parts of the plan that need no judgement, if any"),
    next,
  }),
);
