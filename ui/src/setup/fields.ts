// The words for each setting. The type checker sees to it that none is missing.

import type { Settings } from "../lib/bindings";
import { signIns } from "../lib/labels";

type Leaves<T> = {
  [Key in keyof T & string]: T[Key] extends string | number | boolean | string[] | null
    ? Key
    : `${Key}.${Leaves<T[Key]>}`;
}[keyof T & string];

/** Shortcuts and the guard have controls of their own. */
export type Name = Leaves<Omit<Settings, "shortcuts" | "guard">>;
export type Value = string | number | boolean | string[] | null;

export interface Field {
  section: Section;
  title: string;
  detail?: string;
  unit?: string;
  isFractional?: boolean;
  options?: Record<string, string>;
}

/** The Settings view has a fold for each. */
export const sections = [
  "Loops",
  "Sign-in",
  "Quota",
  "Auto-accept",
  "Always allow",
  "Always ask",
  "Always deny",
  "Timeouts",
  "Paths and port",
] as const;

/** The other two have places of their own. */
export type Section = (typeof sections)[number] | "Features" | "Traces";

function rules<List extends "allow" | "ask" | "deny">(list: List, section: Section) {
  return {
    [`accept.${list}.commands`]: {
      section,
      title: "Commands",
      detail: "Write one on each line. * stands for any text.",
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
    detail: "The most turns that a new run gives the agent.",
  },
  "loop.keep_awake": {
    section: "Loops",
    title: "Keep the computer awake",
    detail: "While a run is going, also when it waits for quota.",
  },
  "loop.keep_checkpoints_days": {
    section: "Loops",
    title: "Keep runs undoable for",
    detail: "After that, the saved copies of its files are removed.",
    unit: "days",
  },
  "loop.max_checkpoint_megabytes": {
    section: "Loops",
    title: "Most disk space for undo",
    detail: "Above this, the oldest runs can no longer be undone.",
    unit: "MB",
  },
  "loop.protect": {
    section: "Loops",
    title: "Protected paths",
    detail: "The agent may not change these. Write one on each line.",
  },
  "loop.on_event": {
    section: "Loops",
    title: "Command for events",
    detail:
      "Perigee runs it, with a line of JSON as input, when a run needs you, and when it ends.",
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
    detail: "You and the agent are warned when this much is left. −1 turns the warnings off.",
    unit: "% left",
    isFractional: true,
  },
  "quota.reserve": {
    section: "Quota",
    title: "Keep a reserve of",
    detail: "At this level the plugin stops the agent, and runs wait. 0 keeps no reserve.",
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
    detail: "If the quota comes back later than this, the run ends.",
    unit: "hours",
  },
  "loop.fallback_model": {
    section: "Quota",
    title: "Fallback model",
    detail: "When the quota runs out, a run with `agy` switches to this model.",
  },
  "accept.enabled": {
    section: "Features",
    title: "Auto-accept in all windows",
    detail:
      "Lets the agent edit files and run ordinary commands without asking. It still asks you about risky ones, but it is not a sandbox.",
  },
  "accept.level": {
    section: "Auto-accept",
    title: "What auto-accept allows",
    options: { standard: "Ordinary work", strict: "Only what is listed" },
  },
  ...rules("allow", "Always allow"),
  ...rules("ask", "Always ask"),
  ...rules("deny", "Always deny"),
  "loop.check_timeout_seconds": timeout(
    "Longest check",
    "A check that takes longer is stopped, and counts as failed.",
  ),
  "loop.stall_seconds": timeout(
    "A silent agent",
    "After this long without progress, its turn is stopped.",
  ),
  "loop.background_seconds": timeout(
    "Background work",
    "How long the check waits for the agent's background commands.",
  ),
  "loop.approval_seconds": timeout(
    "Your approval",
    "A request that you do not answer is denied after this long.",
  ),
  "loop.question_seconds": timeout(
    "Your answer",
    "A question that you do not answer is skipped after this long.",
  ),
  "loop.retry_seconds": timeout(
    "The first retry",
    "The wait after an agent error. It doubles each time, up to ten minutes.",
  ),
  "loop.settle_ms": timeout(
    "The end of a turn",
    "How long the agent must be idle before its turn counts as over.",
    "ms",
  ),
  "trace.keep_days": {
    section: "Traces",
    title: "Delete traces after",
    detail: "This applies only to traces that Perigee recorded. 0 keeps them for ever.",
    unit: "days",
  },
  "antigravity.path": {
    section: "Paths and port",
    title: "Where Antigravity is",
    detail: "Leave it empty unless Perigee does not find it.",
  },
  "antigravity.agy": {
    section: "Paths and port",
    title: "Where agy is",
    detail: "Leave it empty unless Perigee does not find it.",
  },
  "antigravity.port": {
    section: "Paths and port",
    title: "Debugging port",
    detail: "The next three are tried if it is taken.",
  },
};

export function valueOf(settings: Settings, name: Name): Value {
  const step = (inner: unknown, key: string) => (inner as Record<string, unknown>)[key];
  return name.split(".").reduce(step, settings) as Value;
}
