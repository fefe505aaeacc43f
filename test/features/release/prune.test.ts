import { expect, test } from "bun:test";
import { cacheLeftovers, cachesOfDeparted } from "../../../scripts/core/upkeep/caches.ts";
import { workingCopies } from "../../../scripts/core/upkeep/make-room.ts";
import { oldRecords } from "../../../scripts/core/upkeep/records.ts";
import { moveLine } from "../../../scripts/features/release/store.ts";
import { writeFiles } from "../../support/scratch.ts";
import { openStory } from "../../support/story.ts";
import { STARTED } from "./events.ts";

test("what a release that is under way stands on is no litter", async () => {
  await using story = openStory("local", { repos: {} });
  const harness = await story.harness();
  await moveLine(harness, { id: "app", name: "app" }, STARTED);
  writeFiles(harness.settings.CACHE_DIR, { "releases/app.git/HEAD": "", "mirrors/app.git/HEAD": "" });
  writeFiles(harness.stateDir, { "journal/release-app.json": "" });

  const litter = [cacheLeftovers(harness), cachesOfDeparted(harness, []), ...oldRecords(harness)];
  expect(litter.flatMap(({ paths }) => paths)).toEqual([]);
  expect(await workingCopies(harness)).toEqual([]);
});
