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

/** As in `3 Jan`, with the year unless `now` is given and in that year. */
export function formatDay(date: Date, now?: number): string {
  const day = `${String(date.getDate())} ${date.toLocaleString("en-US", { month: "short" })}`;
  const year = date.getFullYear();
  const isThisYear = now !== undefined && year === new Date(now).getFullYear();
  return isThisYear ? day : `${day} ${String(year)}`;
}

/** The time of day for today, with the date for any other day. */
export function moment(time: string, now: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date(now).toDateString();
  return isToday ? formatClock(date) : `${formatDay(date, now)}, ${formatClock(date)}`;
}

/** The local midnight at which a day begins, so many days after that of `time`. */
export function startOfDay(time: Date | number, daysLater = 0): Date {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater);
}

const twoDigits = (number: number) => String(number).padStart(2, "0");
