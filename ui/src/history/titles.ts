// A run's conversation is titled by its first prompt. The window shows the run's task instead.

import { app } from "../lib/app.svelte";

const MARKER = /^\[Perigee (\w+)\/[\d.]+\] /;

/** Finds the task of the run whose prompt the title is, if it is one. */
export function taskInTitle(title: string): string | undefined {
  const id = MARKER.exec(title)?.[1];
  if (id === undefined) return undefined;
  const run = app.snapshot.runs.find((it) => it.id === id);
  // Of a run that was deleted, only the start of the prompt is left.
  const written = /\bTask: (.+?)(?= The project is in | Do only this item |$)/.exec(title)?.[1];
  return run?.task ?? written ?? title.replace(MARKER, "");
}

/** A conversation's title, for a place that has no badge to say that it is a run's. */
export function shownTitle(title: string): string {
  const task = taskInTitle(title);
  return task === undefined ? title : `Run: ${task}`;
}
