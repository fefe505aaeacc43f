import type { ForgeTraits } from "../forge.ts";

export const TRAITS: ForgeTraits = {
  inWorkspace: true,
  hasControlIssue: false,
  hasCi: false,
  hasOutsiders: false,
  notifies: false,
  recordsMerges: false,
  rereadClosedMs: 0,
  // An issue is a file, and has no labels.
  issueAnswers: { yes: "Give this issue a line with only the word `heartbeat`", no: "Close it with the word `close`" },
};
