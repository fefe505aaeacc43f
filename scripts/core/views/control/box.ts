import { marker } from "../../forges/marker.ts";
import { idFor } from "../../task/store.ts";

/**
 * Something that the owner can check. Its line holds its words, and a mark of the state that it was drawn for. Acting on
 * it changes that state in one write, so the same line is never on offer again: no kill and no stale page repeats it.
 */
export interface Box {
  line: string;
  /** What came of it, in words that any reader may see. */
  done: string;
  act(): Promise<unknown>;
}

export const box = (label: string, state: (string | number)[], done: string, act: Box["act"]): Box => ({
  line: `${label} ${marker("box", idFor(...state))}`,
  done,
  act,
});

export const boxLine = ({ line }: Box): string => `- [ ] ${line}`;
