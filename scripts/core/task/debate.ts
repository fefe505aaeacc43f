import { isRetry, MAX_ATTEMPTS } from "./ladder.ts";
import { isRequest, type Task } from "./task.ts";

/** Whether this attempt is worth three more sessions: the ladder's other approach, or a large request with no plan. */
export function needsDebate(task: Task): boolean {
  if (task.fixer) return false;
  if (task.failures.length === MAX_ATTEMPTS - 1) return true;
  return task.size === "large" && isRequest(task) && !(isRetry(task) && task.plan);
}
