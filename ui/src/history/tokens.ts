// Counts of tokens that may be unknown or incomplete.

import type { TokenTally } from "../lib/bindings";
import { short, UNKNOWN } from "../viewer/words";

export const figure = (tokens: number | null) => (tokens === null ? UNKNOWN : short(tokens));

/** With a plus if more was spent than was measured. */
export function total({ total, complete }: TokenTally): string {
  return `${figure(total)}${complete || total === null ? "" : "+"}`;
}

/** What a bar is made of, from its base. */
export const PARTS = [
  ["input", "Uncached"],
  ["cached", "Cached"],
  ["output", "Output"],
] as const;
