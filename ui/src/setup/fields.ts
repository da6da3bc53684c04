// The words for each setting. The type checker sees to it that none is missing.

import type { Settings } from "../lib/bindings";
import { signIns } from "../lib/labels";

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
  isFractional?: boolean;
  options?: Record<string, string>;
}

export const sections = [
  "Loops",
  "Sign-in",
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
  "loop.max_checkpoint_megabytes": {
    section: "Loops",
    title: "Most space for checkpoints",
    detail: "Above it, those of the oldest runs are removed.",
    unit: "MB",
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
  "loop.sign_in": {
    section: "Sign-in",
    title: "Runs with agy sign in with",
    detail: "Google permits loops with an API key or on Cloud, which you pay for by use.",
    options: signIns,
  },
  "loop.api_key_command": {
    section: "Sign-in",
    title: "Command that prints your API key",
    detail: "Such as your password manager's. It is used when `GEMINI_API_KEY` is not set.",
  },
  "loop.max_cost": {
    section: "Sign-in",
    title: "Cost limit",
    detail: "A run with an API key or on Cloud stops at this estimated cost.",
    unit: "US$",
    isFractional: true,
  },
  "loop.accept_account_risk": {
    section: "Sign-in",
    title: "Allow loops on your Google account",
    detail:
      "A collaborator on Google's repository has said that loops over agy are not permitted on a personal sign-in (https://github.com/google-antigravity/antigravity-cli/issues/1493). Google's staff say that loops can get an account suspended. An API key or Cloud is the permitted way.",
  },
  "quota.threshold": {
    section: "Quota",
    title: "Warn at",
    detail: "For notifications, the hook and editors. −1 turns the warnings off.",
    unit: "% left",
    isFractional: true,
  },
  "quota.reserve": {
    section: "Quota",
    title: "Keep a reserve of",
    detail: "With no more left, the hook stops a turn and a run waits. 0 keeps none.",
    unit: "%",
    isFractional: true,
  },
  "quota.ask_agy_in_background": {
    section: "Quota",
    title: "Ask agy for the quota in the background",
    detail:
      "Runs `agy -p /usage` by itself to keep the gauge fresh. Google's staff are reported to object to that.",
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
