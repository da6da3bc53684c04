// The stretches of days that usage and conversations can be narrowed to.

import type { Period } from "../lib/bindings";
import { startOfDay } from "../lib/time";

/** Each with the number of days that it reaches back, today included. */
export const PERIODS = [
  ["Today", 1],
  ["7 days", 7],
  ["30 days", 30],
  ["All", null],
] as const;

export function lastDays(days: number | null, now: number): Period {
  return { since: days ? startOfDay(now, 1 - days).toISOString() : null, until: null };
}

/** Takes a local date such as `2026-12-24`. */
export const noonOf = (day: string) => new Date(`${day}T12:00`);

export function wholeDay(day: Date): Period {
  return { since: startOfDay(day).toISOString(), until: startOfDay(day, 1).toISOString() };
}
