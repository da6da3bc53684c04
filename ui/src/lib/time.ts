// Times and lengths of time, in words.

/** As in `42s` or `3m 5s`, which is how the backend's sentences write it too. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${String(seconds)}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${String(minutes)}m ${String(seconds % 60)}s`;
  return `${String(Math.floor(minutes / 60))}h ${String(minutes % 60)}m`;
}

/** Says how long something took, up to `now` if it has not ended. */
export function elapsed(span: { started_at: string; ended_at: string | null }, now: number) {
  return formatDuration(
    (span.ended_at ? Date.parse(span.ended_at) : now) - Date.parse(span.started_at),
  );
}

/** A time that is running down, as in `4:47`. */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds >= 3600) return formatDuration(ms);
  return `${String(Math.floor(seconds / 60))}:${twoDigits(seconds % 60)}`;
}

/** As in `14:05`, which is how the backend's sentences write it too. */
export const formatClock = (date: Date) =>
  `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;

/** As in `3 January`, with the year unless `now` is given and in that year. */
export function formatDay(date: Date, now?: number): string {
  const day = `${String(date.getDate())} ${date.toLocaleString("en-US", { month: "long" })}`;
  const year = date.getFullYear();
  const isThisYear = now !== undefined && year === new Date(now).getFullYear();
  return isThisYear ? day : `${day} ${String(year)}`;
}

/** Words a time for a sentence, as the backend does: `at 14:05`, `on 3 January at 14:05`. */
export function when(time: string, now: number): string {
  const date = new Date(time);
  const days = Math.round((startOfDay(date).getTime() - startOfDay(now).getTime()) / 86_400_000);
  const clock = `at ${formatClock(date)}`;
  if (days === 0) return clock;
  if (days === 1) return `tomorrow ${clock}`;
  if (days > 1 && days < 7) return `${date.toLocaleString("en-US", { weekday: "long" })} ${clock}`;
  return `on ${formatDay(date, now)} ${clock}`;
}

/** The same time on its own, as in `14:05` or `3 January at 14:05`. */
export const moment = (time: string, now: number) => when(time, now).replace(/^(at|on) /, "");

/** Rewrites the UTC time that begins each line of the log as a local one, to the second. */
export const withLocalTimes = (log: string, now: number) =>
  log.replace(
    /^\d{4}-\d\d-\d\dT\d\d:\d\d:(\d\d)(?:\.\d+)?Z/gm,
    (time, seconds: string) => `${moment(time, now)}:${seconds}`,
  );

/** The local midnight at which a day begins, so many days after that of `time`. */
export function startOfDay(time: Date | number, daysLater = 0): Date {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater);
}

const twoDigits = (number: number) => String(number).padStart(2, "0");
