// What a runner gives back came from beside a repository's code, so none of it is used before it has fitted its shape.
import { z } from "zod";
import type { Recipe } from "../../proof/recipe.ts";
import { Probed, Proof } from "../../task/proof.ts";
import type { JobKind, JobResult } from "../job.ts";

const Texts = z.array(z.string());
const Nothing = z.null();

/** For a large type, of which the parts that the tick walks through are checked. */
const resembling = <T>(outline: z.ZodType): z.ZodType<T> => z.custom<T>((value) => outline.safeParse(value).success);

const Bundled = z.union([z.object({ bundle: z.string() }), z.object({ cause: z.string() })]);

type CheckResult = JobResult<"checks">["results"][number];

const Checks = z.looseObject({
  results: z.array(
    resembling<CheckResult>(
      z.object({
        key: z.string(),
        command: z.string(),
        role: z.string(),
        status: Proof.shape.checks.element.shape.head,
        detail: z.string(),
        refusedHosts: Texts,
        suites: Texts,
      }),
    ),
  ),
  missingTools: z.array(z.looseObject({ tool: z.string(), reason: z.string(), job: z.string() })),
  products: Texts,
});

const Needs = z.object({ setup: z.array(Texts), tools: Texts, services: z.array(z.object({})) });
const Step = z.object({ key: z.string(), command: z.string(), role: z.string(), calls: z.array(z.object({})) });

const Examined = Checks.extend({
  checkedAt: z.number(),
  machine: z.string(),
  recipe: resembling<Recipe>(
    z.object({
      jobs: z.array(z.object({ name: z.string(), steps: z.array(Step), tools: Texts })),
      leftOut: z.array(z.object({ reason: z.string() })),
      suites: z.array(z.object({ id: z.string() })),
      copy: Needs,
      agentsCopy: Needs,
      notes: Texts,
      ecosystems: Texts,
      lockfiles: Texts,
    }),
  ),
});

const Written = z.looseObject({
  tools: Texts,
  services: Texts,
  setup: Texts,
  test: z.string(),
  suites: Texts,
  replaces: Texts,
});

const Ending = z.discriminatedUnion("ended", [
  z.object({ ended: z.literal("result"), result: z.unknown() }),
  z.object({ ended: z.enum(["failed", "timeout"]), cause: z.string() }),
  z.object({
    ended: z.literal("unavailable"),
    why: z.enum(["limit", "quota", "login", "account", "refused", "outage", "incompatible"]),
    cause: z.string(),
    until: z.number().optional(),
    remedy: z.string().optional(),
  }),
]);

const Usage = z.object({
  usd: z.number().nonnegative().nullable(),
  quota: z.array(z.object({ name: z.string(), usedPercent: z.number(), resetsAt: z.number() })).max(20),
  overage: z.boolean(),
  refusedHosts: Texts,
  fallback: z.object({ from: z.string(), to: z.string() }).optional(),
});

const Session = z.object({ outcome: Ending.and(Usage), ms: z.number().nonnegative(), change: Bundled.optional() });

export const RESULTS: { [K in JobKind]: z.ZodType<JobResult<K>> } = {
  base: z.discriminatedUnion("usable", [
    Examined.extend({ usable: z.literal(true) }),
    Examined.extend({ usable: z.literal(false), cause: z.string(), remedy: z.string() }),
  ]),
  checks: Checks,
  proof: Proof,
  probe: Probed,
  "public-api": z.string().nullable(),
  replay: z.object({
    stamp: z.string(),
    replay: z.union([z.object({ accepted: Written }), z.object({ refused: z.string(), hosts: Texts })]).nullable(),
  }),
  fixers: z.array(
    z.looseObject({
      fixer: z.string(),
      kind: z.enum(["lint", "deps"]),
      title: z.string(),
      summary: z.string(),
      paths: Texts,
      bundle: z.string(),
    }),
  ),
  relock: Bundled,
  ready: Nothing,
  "lay-out": z.string().nullable(),
  session: Session,
  collect: Session.nullable(),
  command: z.object({
    ended: z.enum(["exited", "timeout", "stopped"]),
    exit: z.number().nullable(),
    output: z.string(),
    refusedHosts: Texts,
    overMemory: z.string().optional(),
  }),
  read: z.record(z.string(), z.string().nullable()),
  change: Bundled,
  discard: Nothing,
  feature: z.unknown(),
};
