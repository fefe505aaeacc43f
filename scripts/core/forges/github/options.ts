import { z } from "zod";
import type { Settings } from "../../../base/settings/settings.ts";
import { readState, writeState } from "../../../base/state/state-file.ts";
import type { Store } from "../../../base/state/store.ts";
import { readBothApps } from "./app-keys.ts";
import type { GitHubOptions } from "./client.ts";

const Stored = z.object({ known: z.unknown() });

/** Refuses a missing or broken key file. */
export function githubOptions(settings: Settings, store: Store): GitHubOptions {
  const { GITHUB_ORG: org = "", GITHUB_API_URL: apiUrl } = settings;
  const apps = readBothApps(settings.HEARTBEAT_HOME);
  for (const { privateKey } of Object.values(apps)) store.secrets.add(privateKey);
  const storage = {
    read: (): unknown => readState(store, "github.json", Stored)?.known,
    write: (known: unknown): void => (store.readOnly ? undefined : writeState(store, "github.json", { known })),
  };
  const formerBot = { name: settings.BOT_NAME, email: settings.BOT_EMAIL };
  return { org, storage, formerBot, apiUrl, proxy: settings, apps, clock: store.clock, onSecret: store.secrets.add };
}
