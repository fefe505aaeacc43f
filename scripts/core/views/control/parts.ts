import { extensionPoint } from "../../../base/extensions.ts";
import type { Harness } from "../../harness/harness.ts";
import type { Placed } from "../placed.ts";
import type { Audience } from "./audience.ts";
import type { Box } from "./box.ts";

export interface IssueSection {
  heading: string;
  /** Markdown list items. With none, the section is left out. */
  entries: string[];
  /** How many entries are listed, if not the usual number. */
  most?: number;
  /** A line below it, even if it has no entries. */
  footnote?: string | false;
  /** Every box that its entries offer. */
  boxes?: Box[];
}

export type AddedSection = Placed<"alerts" | "check" | "next", IssueSection>;

/** A feature's sections of the control issue. The harness acts as the owner. All text must go through `audience.say`. */
export const issueSections = extensionPoint<(harness: Harness, audience: Audience) => AddedSection[]>();
