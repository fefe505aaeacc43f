import { reposUnder } from "../../../base/git/find-repos.ts";
import type { ForgeKind } from "../forge-kind.ts";
import { localForge } from "./local-forge.ts";
import { recognise } from "./recognise.ts";
import { withEarlierRefs } from "./refs.ts";

export const openLocalForge: ForgeKind["open"] = async (settings, store, folders) => {
  const forge = localForge({
    folders: () => folders ?? reposUnder(settings.WORKSPACE),
    stateDir: store.stateDir,
    clock: store.clock,
    bot: { name: settings.BOT_NAME ?? "heartbeat", email: settings.BOT_EMAIL ?? "heartbeat@localhost" },
    owner: settings.variables.OWNER_NAME as string,
    readOnly: store.readOnly,
  });
  return folders ? forge : { ...forge, repos: async () => recognise(store, await withEarlierRefs(store, forge.repos)) };
};
