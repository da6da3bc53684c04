// Counts of tokens that may be unknown or incomplete.

import type { TokenTally } from "../lib/bindings";
import { formatCompact, UNKNOWN } from "../viewer/words";

export const formatTokens = (tokens: number | null) =>
  tokens === null ? UNKNOWN : formatCompact(tokens);

/** Formats a total, with a plus if more was spent than was measured. */
export function formatTally({ total, complete }: TokenTally): string {
  return `${formatTokens(total)}${complete || total === null ? "" : "+"}`;
}

/** What a bar is made of, from its base. */
export const BAR_SEGMENTS = [
  ["input", "Uncached"],
  ["cached", "Cached"],
  ["output", "Output"],
] as const;
