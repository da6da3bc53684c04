// A window's history and forecast as points for a chart. Times are in seconds, as uPlot has them.

import type { QuotaSample, QuotaWindow } from "../lib/bindings";

/** A null breaks the line. */
export type Line = [times: number[], percents: (number | null)[]];

/** Readings further apart than this are not joined, since nothing is known between them. */
const LONGEST_JOIN = 2 * 3600;

export const seconds = (time: string) => Date.parse(time) / 1000;

export function history(samples: QuotaSample[]): Line {
  const [times, percents]: Line = [[], []];
  const add = (time: number, percent: number | null) => {
    if (time <= (times.at(-1) ?? 0)) return;
    times.push(time);
    percents.push(percent);
  };
  for (const { since, until, remaining } of samples) {
    const last = times.at(-1);
    if (last && seconds(since) - last > LONGEST_JOIN) add(last + 1, null);
    add(seconds(since), remaining * 100);
    add(seconds(until), remaining * 100);
  }
  return [times, percents];
}

export function forecast({ forecast, read_at, remaining, resets_at }: QuotaWindow): Line {
  if (!forecast || remaining === null || !resets_at) return [[], []];
  const [end, left] =
    forecast.kind === "lasts" ? [resets_at, forecast.remaining] : [forecast.at, 0];
  return [
    [seconds(read_at), seconds(end)],
    [remaining * 100, left * 100],
  ];
}

/** Those that were seen to happen, and the next. */
export function resets(samples: QuotaSample[], window: QuotaWindow): number[] {
  const past = samples.flatMap(({ resets_at, remaining }, index) => {
    const next = samples[index + 1];
    const reset = resets_at && next && next.remaining > remaining;
    return reset && seconds(resets_at) <= seconds(next.since) ? [seconds(resets_at)] : [];
  });
  const coming = window.resets_at && window.remaining !== 1 ? [seconds(window.resets_at)] : [];
  return [...past, ...coming];
}
