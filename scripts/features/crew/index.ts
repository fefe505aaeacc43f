import type { Feature } from "../../base/extensions.ts";
import type { Store } from "../../base/state/store.ts";
import { count } from "../../base/text/text.ts";
import { commands } from "../../core/cli/commands.ts";
import { afterTaskStep, workerHooks } from "../../core/cycle/hooks.ts";
import { otherAgents } from "../../core/sessions/other-agents.ts";
import type { Task } from "../../core/task/task.ts";
import { healthParts } from "../../core/upkeep/hooks.ts";
import { dashboardParts } from "../../core/views/dashboard/parts.ts";
import { statusParts } from "../../core/views/status/parts.ts";
import { namesWithRenewals } from "./agents/leases.ts";
import { isFor, messageFile, taskAddress, WorkerMail } from "./messages/store.ts";
import { settings } from "./settings.ts";
import { crewFile } from "./state.ts";

const holders = (): typeof import("./reservations/holders.ts") => require("./reservations/holders.ts");

// A build that has no other agents beside it gets no further into this feature than these two looks.
const anyReserved = (store: Store): boolean => crewFile.read(store).reservations.length > 0;
const anyMailFor = (store: Store, task: Task): boolean =>
  messageFile.read(store).messages.some((message) => isFor(message, taskAddress(task.id), store.clock.now()));

export const crew: Feature = [
  ...settings,
  otherAgents.with({
    names: (store) => crewFile.read(store).agents.map(({ name }) => name),
    reservedIn: (store, repo) =>
      anyReserved(store)
        ? holders()
            .reservedIn(store, repo)
            .map(({ scope }) => scope)
        : [],
    reservedAgainst: (store, work) => (anyReserved(store) ? holders().reservedAgainst(store, work) : null),
  }),
  workerHooks.with({
    resultFields: WorkerMail.shape,
    async before(run) {
      const isAlone = !anyReserved(run.harness) && !anyMailFor(run.harness, run.task);
      return isAlone ? "" : (await import("./messages/worker-mail.ts")).briefWorker(run);
    },
    async after(run, result) {
      const mail = WorkerMail.parse(result ?? {});
      if (mail.messages?.length || anyMailFor(run.harness, run.task))
        await (await import("./messages/worker-mail.ts")).deliverWorkerMail(run, mail);
    },
  }),
  statusParts.later((): typeof import("./views.ts").crewInStatus => require("./views.ts").crewInStatus),
  dashboardParts.later((): typeof import("./views.ts").crewDashboard => require("./views.ts").crewDashboard),
  afterTaskStep.with(async (store) => {
    if (anyReserved(store)) await (await import("./reservations/strays.ts")).tellOfStrays(store);
  }),
  commands.with({
    name: "agent",
    order: 120,
    completions: {
      "--agent": (store) => crewFile.read(store).agents.flatMap(({ name, closedAt }) => (closedAt ? [] : [[name]])),
    },
    load: async () => (await import("./commands/agent.ts")).agentCommand,
  }),
  healthParts.with({
    async tidy(store) {
      const isAlone = !anyReserved(store) && namesWithRenewals(store).length === 0;
      const reaped = isAlone ? 0 : await (await import("./reservations/reap.ts")).reapLeases(store);
      return `Reaped ${count(reaped, "dead lease")}.`;
    },
  }),
];
