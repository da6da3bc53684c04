// How far back the chart of a quota window can reach.

import type { QuotaWindowStatus } from "../lib/bindings";

const DAY = 24;
const SHORT = [
  ["5 hours", 5],
  ["Day", DAY],
  ["Week", 7 * DAY],
] as const;
const LONG = [
  ["Day", DAY],
  ["Week", 7 * DAY],
  ["Month", 30 * DAY],
  ["Year", 365 * DAY],
] as const;

/** Each range's name and hours. */
export const rangesOf = ({ span }: QuotaWindowStatus) => (span === "5h" ? SHORT : LONG);

export const usualHours = ({ span }: QuotaWindowStatus) => (span === "5h" ? 5 : 7 * DAY);

/** How far a chart reaches into the future: to any five-hour reset, and a share of longer ranges. */
export const hoursAhead = (hoursBack: number) => Math.max(5, 0.4 * hoursBack);
