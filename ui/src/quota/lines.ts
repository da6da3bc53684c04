// A window's history and forecast as points for a chart. Times are in seconds, as uPlot has them.

import type { QuotaSample, QuotaWindowStatus } from "../lib/bindings";

/** The points of a line. A null breaks the line. */
export type ChartLine = [times: number[], percents: (number | null)[]];

/** Readings further apart than this are not joined, since nothing is known between them. */
const MAX_JOINED_GAP_SECONDS = 2 * 3600;

export const unixSeconds = (time: string) => Date.parse(time) / 1000;

export function historyLine(samples: QuotaSample[]): ChartLine {
  const [times, percents]: ChartLine = [[], []];
  const add = (time: number, percent: number | null) => {
    if (time <= (times.at(-1) ?? 0)) return;
    times.push(time);
    percents.push(percent);
  };
  for (const { since, until, remaining } of samples) {
    const last = times.at(-1);
    if (last && unixSeconds(since) - last > MAX_JOINED_GAP_SECONDS) add(last + 1, null);
    add(unixSeconds(since), remaining * 100);
    add(unixSeconds(until), remaining * 100);
  }
  return [times, percents];
}

export function forecastLine({
  forecast,
  read_at,
  remaining,
  resets_at,
}: QuotaWindowStatus): ChartLine {
  if (!forecast || remaining === null || !resets_at) return [[], []];
  const [end, left] =
    forecast.kind === "lasts" ? [resets_at, forecast.remaining] : [forecast.at, 0];
  return [
    [unixSeconds(read_at), unixSeconds(end)],
    [remaining * 100, left * 100],
  ];
}

/** Lists the resets that were seen to happen, and the next one. */
export function resetTimes(samples: QuotaSample[], window: QuotaWindowStatus): number[] {
  const times: number[] = [];
  for (const [index, { resets_at, remaining }] of samples.entries()) {
    const next = samples[index + 1];
    if (!resets_at || !next || next.remaining <= remaining) continue;
    const time = unixSeconds(resets_at);
    if (time <= unixSeconds(next.since)) times.push(time);
  }
  if (window.resets_at && window.remaining !== 1) times.push(unixSeconds(window.resets_at));
  return times;
}
