import { Wait } from "../../../base/problem.ts";
import { MINUTE } from "../../../base/time/time.ts";
import { weakenedTests } from "../../proof/guards.ts";
import { isRed } from "../../task/proof.ts";
import { mayEditTests } from "../../task/task.ts";
import type { TaskRules } from "../source.ts";
import { lookAtBranch } from "./look.ts";
import { lastSeen } from "./memory.ts";

export const rules: TaskRules = {
  follow: async (harness, repo, task) => task.pull || lookAtBranch(harness, repo, "fresh"),

  keepsRecipe: true,

  expectNeeded(harness, task, { results }) {
    const { watched, standing } = lastSeen(harness, task.repoId);
    const mayBeMended =
      watched?.settled === false && standing.some((each) => each.task === task.id && each.head !== watched.head);
    if (mayBeMended && !results.some(({ status }) => isRed(status)))
      throw new Wait(
        `a later commit may have mended ${task.repo}, and its CI has not ended`,
        harness.clock.now() + 10 * MINUTE,
      );
  },

  async refusal(task, _base, _revision, files) {
    const weakened = mayEditTests(task) ? [] : weakenedTests(files);
    return weakened.length > 0 ? `no test may be weakened to mend a red branch. ${weakened.join(" ")}` : null;
  },

  // The branch stays red, so the owner has to hear why.
  leftToOwner: ({ defaultBranch }, reason) => `${defaultBranch} is red, and the worker left it to you: ${reason}`,
};
