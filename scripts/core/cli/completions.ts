import { orgMemory } from "../org/org-memory.ts";
import type { Task } from "../task/task.ts";
import type { Source } from "./commands.ts";

// Every tick loads this file, and most read no task.
const taskStore = (): typeof import("../task/store.ts") => require("../task/store.ts");
const taskFacts = (): typeof import("../task/task.ts") => require("../task/task.ts");

export const tasks =
  (wanted: (task: Task) => boolean = () => true): Source =>
  (store) =>
    taskStore()
      .liveTasks(store)
      .filter(wanted)
      .map((task) => [task.id, `${task.repo}: ${taskFacts().titleOf(task)}`]);
export const openTasks = tasks((task) => !taskFacts().isFinished(task));
export const repos: Source = (store) => Object.values(orgMemory.read(store).repos).map(({ names }) => [names[0] ?? ""]);
