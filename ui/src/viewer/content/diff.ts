// Differences between lists and between texts, in bounded time.

import { diffArrays } from "diff";

/** Past this many edits, what lies between the common start and end counts as replaced. */
const MAX_EDITS = 500;
const MAX_WORD_DIFF_LENGTH = 20_000;
const MAX_WORD_DIFF_LINES = 100;

/** Items that stayed, followed by those that went and those that came in their place. */
export interface Hunk<T> {
  kept: T[];
  removed: T[];
  added: T[];
}

export function diffHunks<T>(
  before: T[],
  after: T[],
  same: (one: T, other: T) => boolean,
): Hunk<T>[] {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && same(before[start] as T, after[start] as T)) start++;
  let end = 0;
  while (start + end < shorter && same(before.at(-1 - end) as T, after.at(-1 - end) as T)) end++;
  const removed = before.slice(start, before.length - end);
  const added = after.slice(start, after.length - end);

  let last: Hunk<T> = { kept: after.slice(0, start), removed: [], added: [] };
  const all = [last];
  const changes = diffArrays(removed, added, { comparator: same, maxEditLength: MAX_EDITS });
  if (!changes) Object.assign(last, { removed, added });
  for (const change of changes ?? []) {
    if (change.added) {
      last.added = last.added.concat(change.value);
    } else if (change.removed) {
      last.removed = last.removed.concat(change.value);
    } else {
      last = { kept: change.value, removed: [], added: [] };
      all.push(last);
    }
  }
  if (end > 0) all.push({ kept: after.slice(-end), removed: [], added: [] });
  return all;
}

export interface DiffRow {
  change?: "+" | "−";
  text: string;
  /** The words that differ, for a line that was edited rather than replaced. */
  words?: { text: string; differs: boolean }[];
}

export function diffRows(before: string, after: string): DiffRow[] {
  const lines = (text: string) => (text ? text.split("\n") : []);
  let budget = MAX_WORD_DIFF_LINES;
  return diffHunks(lines(before), lines(after), Object.is).flatMap(({ kept, removed, added }) => {
    const edits = removed.map((line, index) => {
      if (removed.length !== added.length || budget === 0) return undefined;
      budget--;
      return diffWords(line, added[index] ?? "");
    });
    return [
      ...kept.map((text): DiffRow => ({ text })),
      ...removed.map((text, index): DiffRow => ({
        change: "−",
        text,
        words: edits[index]?.removed,
      })),
      ...added.map((text, index): DiffRow => ({ change: "+", text, words: edits[index]?.added })),
    ];
  });
}

function diffWords(before: string, after: string) {
  if (before.length + after.length > MAX_WORD_DIFF_LENGTH) return undefined;
  const all = diffHunks(before.split(/\b/), after.split(/\b/), Object.is);
  const side = (name: "removed" | "added") =>
    all.flatMap((hunk) => [
      { text: hunk.kept.join(""), differs: false },
      { text: hunk[name].join(""), differs: true },
    ]);
  const kept = all.reduce((sum, hunk) => sum + hunk.kept.join("").length, 0);
  const alike = 2 * kept >= Math.min(before.length, after.length);
  return alike ? { removed: side("removed"), added: side("added") } : undefined;
}
