// Times and lengths of time, in words.

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${String(seconds)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${String(minutes)} min ${String(seconds % 60)} s`;
  return `${String(Math.floor(minutes / 60))} h ${String(minutes % 60)} min`;
}

/** Says how long something took, up to `now` if it has not ended. */
export function elapsed(span: { started_at: string; ended_at: string | null }, now: number) {
  return formatDuration(
    (span.ended_at ? Date.parse(span.ended_at) : now) - Date.parse(span.started_at),
  );
}

/** The time of day for today, with the date for any other day. */
export function moment(time: string, now: number): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date(now).toDateString();
  const day = today ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}
