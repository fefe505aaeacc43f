// Every program imports this first: it hands the features to the core.

import { coreActs } from "./acts/index.ts";
import { install } from "./base/extensions.ts";
import { upgrades } from "./base/state/format.ts";
import { coreCommands } from "./commands/index.ts";
import { agentSettings } from "./core/agents/agents.ts";
import { forgeParts } from "./core/forges/forges.ts";
import { coreSources } from "./core/sources/index.ts";
import * as features from "./features/index.ts";

install([
  agentSettings,
  forgeParts,
  coreActs,
  coreSources,
  coreCommands,
  [
    upgrades.later(
      (): typeof import("./core/task/format-1.ts").taskUpgrade => require("./core/task/format-1.ts").taskUpgrade,
    ),
  ],
  ...Object.values(features),
]);
