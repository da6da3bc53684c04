// Numbers and times, as the viewer prints them.

import { duration } from "../lib/time";

/** Stands for a number that nobody reported. */
export const UNKNOWN = "–";

export const exact = (number: number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

export function short(number: number): string {
  const [unit, suffix] = number >= 999_500 ? [1e6, "M"] : number >= 1000 ? [1e3, "k"] : [1, ""];
  const scaled = number / unit;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${suffix}`;
}

export function count(number: number, noun: string): string {
  return `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Only none is 0% and only all is 100%. */
export function percent(part: number, whole: number): string {
  if (whole === 0) return UNKNOWN;
  const share = (100 * part) / whole;
  if (share > 0 && share < 1) return "<1%";
  return `${share < 100 ? Math.min(99, Math.round(share)) : 100}%`;
}

export function seconds(time: number | undefined): string {
  if (time === undefined) return UNKNOWN;
  if (time < 0.001) return "<1 ms";
  if (time < 0.9995) return `${Math.round(time * 1000)} ms`;
  return time < 60 ? `${time.toFixed(1)} s` : duration(time * 1000);
}

export function dateAndTime(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The start of a text, on one line. */
export const opening = (text: string) => text.slice(0, 240).replace(/\s+/g, " ").trim();

/** The start of some Markdown, without its commonest marks. */
export const unmarked = (text: string) => opening(text).replace(/^#+ |\*\*|`/g, "");
