// Numbers and times, as the viewer prints them.

import { formatClock, formatDay, formatDuration } from "../lib/time";

/** Stands for a number that nobody reported. */
export const UNKNOWN = "–";

export const formatNumber = (number: number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

export function formatCompact(number: number): string {
  const scaled = (unit: number) => Number((number / unit).toFixed(number / unit < 100 ? 1 : 0));
  if (number >= 999_500) return `${scaled(1e6)}M`;
  if (number >= 1000) return `${scaled(1e3)}k`;
  return String(scaled(1));
}

export function count(number: number, noun: string): string {
  return `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Formats a share. Only none is 0% and only all is 100%. */
export function percent(part: number, whole: number): string {
  if (whole === 0) return UNKNOWN;
  const share = (100 * part) / whole;
  if (share > 0 && share < 1) return "<1%";
  return `${share < 100 ? Math.min(99, Math.round(share)) : 100}%`;
}

export function formatSeconds(time: number | undefined): string {
  if (time === undefined) return UNKNOWN;
  if (time < 0.001) return "<1ms";
  if (time < 0.9995) return `${Math.round(time * 1000)}ms`;
  return time < 60 ? `${time.toFixed(1)}s` : formatDuration(time * 1000);
}

export function dateAndTime(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  return `${formatDay(date)} at ${formatClock(date)}`;
}

/** The start of a text, on one line. */
export const firstWords = (text: string) => text.slice(0, 240).replace(/\s+/g, " ").trim();
