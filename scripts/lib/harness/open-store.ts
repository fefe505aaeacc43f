import { knownSecrets } from "../rules/secrets.ts";
import type { Clock } from "../rules/time.ts";
import type { Settings } from "../settings/settings.ts";
import type { Store } from "../state/store.ts";

export const systemClock: Clock = { now: () => Date.now(), sleep: (ms) => Bun.sleep(ms) };

/** The state folder alone, for the owner's commands that need no forge. */
export function openStore(settings: Settings, clock: Clock = systemClock): Store {
  return {
    stateDir: settings.STATE_DIR,
    clock,
    secrets: knownSecrets(settings.credentials),
    actor: { act: "command", soul: "owner" },
    damaged: new Map(),
  };
}
