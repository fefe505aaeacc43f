import type { Task } from "./task.ts";

/** The retry ladder: a first attempt, a retry, another approach, and then the owner. */
export const MAX_ATTEMPTS = 3;
/** Rounds of rework on the reviewers' word, and as many for CI. */
export const MAX_ROUNDS = 2;
/** Answers to one account on one pull request. It may be a machine, which would answer each in turn. */
export const MAX_ANSWERS = 6;

/** The second attempt carries on from the first: the same worker, base, plan and working copy. */
export const isRetry = (task: Task): boolean => task.failures.length === 1;
