import type { Settings } from "../../base/settings/settings.ts";
import type { Store } from "../../base/state/store.ts";
import { reviewBudgets } from "../cycle/hooks.ts";
import { isInFlight, type Task, type Topic } from "../task/task.ts";

/** The most pull requests that may be open, in all and in one repository. A task that waits to be built counts as one. */
export interface Caps {
  open: number;
  perRepo: number;
}

/** The caps in the settings, which are all that the owner's requests have to meet. */
export const capsOf = (settings: Settings): Caps => ({
  open: settings.MAX_OPEN_PRS,
  perRepo: settings.MAX_OPEN_PRS_PER_REPO,
});

/** The caps that swept topics have to meet. */
export function slateCaps(store: Store, settings: Settings, tasks: readonly Task[]): Caps {
  const caps = capsOf(settings);
  const budgets = reviewBudgets.all().map((budget) => budget(store, settings, tasks.filter(isInFlight)));
  return { ...caps, open: Math.min(caps.open, ...budgets) };
}

/** How many more pull requests the caps allow beside `inFlight`: in all, or in one repository. */
export function pullsLeft(inFlight: readonly Topic[], caps: Caps, repoId?: string): number {
  const inRepo = repoId ? caps.perRepo - inFlight.filter((topic) => topic.repoId === repoId).length : caps.open;
  return Math.max(0, Math.min(caps.open - inFlight.length, inRepo));
}

/** Names the cap that keeps any new topic out beside these live tasks, if one does. */
export function capReached(store: Store, settings: Settings, tasks: readonly Task[]): string | null {
  const inFlight = tasks.filter(isInFlight);
  if (pullsLeft(inFlight, capsOf(settings)) === 0) return `MAX_OPEN_PRS (${settings.MAX_OPEN_PRS}) is reached`;
  const caps = slateCaps(store, settings, tasks);
  return pullsLeft(inFlight, caps) === 0
    ? `the review budget (${caps.open} open, at your recent pace) is reached`
    : null;
}
