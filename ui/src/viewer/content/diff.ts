// Differences between lists and between texts, in bounded time.

import { diffArrays } from "diff";

/** Past this many edits, what lies between the common start and end counts as replaced. */
const MOST_EDITS = 500;
const LONGEST_FOR_WORDS = 20_000;
const MOST_LINES_FOR_WORDS = 100;

/** Items that stayed, followed by those that went and those that came in their place. */
export interface Hunk<T> {
  kept: T[];
  removed: T[];
  added: T[];
}

export function hunks<T>(before: T[], after: T[], same: (one: T, other: T) => boolean): Hunk<T>[] {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && same(before[start] as T, after[start] as T)) start++;
  let end = 0;
  while (start + end < shorter && same(before.at(-1 - end) as T, after.at(-1 - end) as T)) end++;
  const removed = before.slice(start, before.length - end);
  const added = after.slice(start, after.length - end);

  let last: Hunk<T> = { kept: after.slice(0, start), removed: [], added: [] };
  const all = [last];
  const changes = diffArrays(removed, added, { comparator: same, maxEditLength: MOST_EDITS });
  if (!changes) Object.assign(last, { removed, added });
  for (const change of changes ?? []) {
    if (change.added) last.added = last.added.concat(change.value);
    else if (change.removed) last.removed = last.removed.concat(change.value);
    else all.push((last = { kept: change.value, removed: [], added: [] }));
  }
  if (end > 0) all.push({ kept: after.slice(-end), removed: [], added: [] });
  return all;
}

export interface Row {
  change?: "+" | "−";
  text: string;
  /** For a line that was edited rather than replaced. */
  words?: { text: string; differs: boolean }[];
}

export function diffRows(before: string, after: string): Row[] {
  const lines = (text: string) => (text ? text.split("\n") : []);
  let budget = MOST_LINES_FOR_WORDS;
  return hunks(lines(before), lines(after), Object.is).flatMap(({ kept, removed, added }) => {
    const edits = removed.map((line, index) =>
      removed.length === added.length && budget-- > 0 ? words(line, added[index] ?? "") : undefined,
    );
    return [
      ...kept.map((text): Row => ({ text })),
      ...removed.map((text, index): Row => ({ change: "−", text, words: edits[index]?.removed })),
      ...added.map((text, index): Row => ({ change: "+", text, words: edits[index]?.added })),
    ];
  });
}

function words(before: string, after: string) {
  if (before.length + after.length > LONGEST_FOR_WORDS) return undefined;
  const all = hunks(before.split(/\b/), after.split(/\b/), Object.is);
  const side = (name: "removed" | "added") =>
    all.flatMap((hunk) => [
      { text: hunk.kept.join(""), differs: false },
      { text: hunk[name].join(""), differs: true },
    ]);
  const kept = all.reduce((sum, hunk) => sum + hunk.kept.join("").length, 0);
  const alike = 2 * kept >= Math.min(before.length, after.length);
  return alike ? { removed: side("removed"), added: side("added") } : undefined;
}
