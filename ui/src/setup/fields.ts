// The words for each setting. The type checker sees to it that none is missing.

import type { Settings } from "../lib/bindings";

type Leaves<T> = {
  [Key in keyof T & string]: T[Key] extends string | number | boolean | string[] | null
    ? Key
    : `${Key}.${Leaves<T[Key]>}`;
}[keyof T & string];

/** Shortcuts have fields of their own. */
export type Name = Leaves<Omit<Settings, "shortcuts">>;
export type Value = string | number | boolean | string[] | null;

export interface Field {
  section: (typeof sections)[number];
  title: string;
  detail?: string;
  unit?: string;
  options?: Record<string, string>;
}

export const sections = [
  "Loops",
  "Quota",
  "Auto-accept",
  "Always allow",
  "Always ask",
  "Always refuse",
  "Timeouts",
  "Traces",
  "Antigravity",
] as const;

function rules<List extends "allow" | "ask" | "deny">(list: List, section: Field["section"]) {
  return {
    [`accept.${list}.commands`]: {
      section,
      title: "Commands",
      detail: "One to a line, with * for any text.",
    },
    [`accept.${list}.files`]: { section, title: "Files" },
    [`accept.${list}.urls`]: { section, title: "Addresses" },
    [`accept.${list}.mcp`]: { section, title: "MCP tools" },
  } as Record<`accept.${List}.${"commands" | "files" | "urls" | "mcp"}`, Field>;
}

const timeout = (title: string, detail: string, unit = "s"): Field => ({
  section: "Timeouts",
  title,
  detail,
  unit,
});

export const fields: Record<Name, Field> = {
  "loop.max_iterations": {
    section: "Loops",
    title: "Iterations",
    detail: "The most that a new run takes.",
  },
  "loop.keep_awake": {
    section: "Loops",
    title: "Keep the computer awake",
    detail: "While a run is live, waits included.",
  },
  "loop.keep_checkpoints_days": {
    section: "Loops",
    title: "Keep checkpoints for",
    detail: "A run can be undone for this long.",
    unit: "days",
  },
  "loop.protect": {
    section: "Loops",
    title: "Protected paths",
    detail: "No run may change them. One to a line.",
  },
  "loop.on_event": {
    section: "Loops",
    title: "Command for events",
    detail: "It gets a line of JSON when a run needs you, and when it ends.",
  },
  "quota.threshold": {
    section: "Quota",
    title: "Warn at",
    detail: "For notifications, the hook and editors. −1 turns the warnings off.",
    unit: "% left",
  },
  "quota.reserve": {
    section: "Quota",
    title: "Keep a reserve of",
    detail: "With no more left, the hook stops a turn and a run waits. 0 keeps none.",
    unit: "%",
  },
  "loop.max_wait_hours": {
    section: "Quota",
    title: "Wait for a reset up to",
    detail: "One that is further off ends the run.",
    unit: "hours",
  },
  "loop.fallback_model": {
    section: "Quota",
    title: "Fallback model",
    detail: "A run with `agy` goes on with it instead of waiting.",
  },
  "accept.enabled": {
    section: "Auto-accept",
    title: "Auto-accept in all windows",
    detail:
      "Approves ordinary development work and asks you about the rest. A run always does so for itself. This is not a sandbox.",
  },
  "accept.level": {
    section: "Auto-accept",
    title: "What it allows",
    options: { standard: "Ordinary work", strict: "Only what is listed" },
  },
  ...rules("allow", "Always allow"),
  ...rules("ask", "Always ask"),
  ...rules("deny", "Always refuse"),
  "loop.check_timeout_seconds": timeout("A check", "A longer one is ended, and counts as failed."),
  "loop.stall_seconds": timeout("A silent agent", "Its turn is stopped, and it is told what hung."),
  "loop.background_seconds": timeout("Background work", "How long the check waits for it."),
  "loop.approval_seconds": timeout("Your approval", "An unanswered request is refused."),
  "loop.question_seconds": timeout("Your answer", "An unanswered question is skipped."),
  "loop.retry_seconds": timeout("The first retry", "It doubles each time, up to ten minutes."),
  "loop.settle_ms": timeout("The end of a turn", "How long the agent must stay idle.", "ms"),
  "trace.keep_days": {
    section: "Traces",
    title: "Delete traces after",
    detail: "Only those that Perigee recorded. 0 keeps them for ever.",
    unit: "days",
  },
  "antigravity.path": {
    section: "Antigravity",
    title: "Its executable or .app",
    detail: "Only if Perigee does not find it.",
  },
  "antigravity.agy": {
    section: "Antigravity",
    title: "The agy executable",
    detail: "Only if Perigee does not find it.",
  },
  "antigravity.port": {
    section: "Antigravity",
    title: "Debugging port",
    detail: "The next three are tried if it is taken.",
  },
};

export function valueOf(settings: Settings, name: Name): Value {
  const step = (inner: unknown, key: string) => (inner as Record<string, unknown>)[key];
  return name.split(".").reduce(step, settings) as Value;
}
