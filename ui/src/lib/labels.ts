// The words and colours for each state that the backend reports.

import type {
  Approval,
  ApprovalKind,
  CheckStatus,
  PanelState,
  RunStatus,
  RunSummary,
  SignIn,
  Until,
} from "./bindings";

export type Tone = "neutral" | "active" | "good" | "warning" | "bad";

export interface Label {
  text: string;
  tone: Tone;
}

export const runLabels: Record<RunStatus, Label> = {
  running: { text: "Running", tone: "active" },
  waiting: { text: "Waiting", tone: "active" },
  needs_you: { text: "Needs you", tone: "warning" },
  paused: { text: "Paused", tone: "neutral" },
  interrupted: { text: "Interrupted", tone: "warning" },
  passed: { text: "Passed", tone: "good" },
  needs_review: { text: "Needs review", tone: "warning" },
  max_iterations: { text: "Out of iterations", tone: "bad" },
  stuck: { text: "Stuck", tone: "bad" },
  blocked: { text: "Blocked", tone: "warning" },
  tampered: { text: "Tests tampered with", tone: "bad" },
  over_budget: { text: "Over budget", tone: "warning" },
  cancelled: { text: "Cancelled", tone: "neutral" },
  failed: { text: "Failed", tone: "bad" },
  not_checked: { text: "Not checked", tone: "neutral" },
};

/** Where a run stands. An undo outranks its outcome. */
export function standing(run: RunSummary): Label {
  if (run.undone_to === 0) return { text: "Undone", tone: "neutral" };
  const label: Label = run.out_of_date
    ? { text: "Out of date", tone: "warning" }
    : runLabels[run.status];
  if (run.undone_to === null) return label;
  return { ...label, text: `${label.text}, undone to ${String(run.undone_to)}` };
}

export const checkLabels: Record<CheckStatus, Label> = {
  running: { text: "Checking", tone: "active" },
  passed: { text: "Check passed", tone: "good" },
  failed: { text: "Check failed", tone: "bad" },
  timed_out: { text: "Check timed out", tone: "bad" },
  not_found: { text: "Command not found", tone: "bad" },
  no_tests: { text: "No tests found", tone: "bad" },
};

export const panelLabels: Record<PanelState, Label> = {
  idle: { text: "Idle", tone: "good" },
  busy: { text: "Working", tone: "active" },
  background: { text: "Background work", tone: "active" },
  approval: { text: "Awaits approval", tone: "warning" },
  plan: { text: "Shows a plan", tone: "warning" },
  question: { text: "Asks a question", tone: "warning" },
  quota: { text: "Out of quota", tone: "bad" },
  error: { text: "Agent error", tone: "bad" },
  unknown: { text: "Not recognised", tone: "bad" },
};

/** The conditions that the wizard offers side by side. Old failures have a box of their own. */
export type Condition = Exclude<Until, "no_new_failures">;

export const conditions: Record<Condition, string> = {
  tests: "Tests pass",
  build: "Build succeeds",
  done: "Agent says DONE",
  custom: "Custom command",
};

export const goals: Record<Until, string> = {
  tests: "until the tests pass",
  build: "until the build succeeds",
  done: "until the agent says DONE",
  custom: "until the check passes",
  no_new_failures: "until the agent says DONE and nothing new fails",
};

export const approvalTitles: Record<ApprovalKind, string> = {
  command: "The agent wants to run a command",
  file: "The agent wants to use a file",
  url: "The agent wants to open an address",
  mcp: "The agent wants to use a tool",
  other: "The agent asks for permission",
  edits: "The agent's edits await review",
  plan: "The agent proposes a plan",
  question: "The agent asks a question",
  retry: "The agent stopped with an error",
  go_on: "There may be nothing to fix",
};

/** The reason, for showing below the subject, which it need not repeat. */
export function shortReason({ subject, reason }: Approval): string {
  // The window has a field for the note.
  reason = reason.replace(/: `perigee loop note [^`]*`/, "");
  const quoted = `\`${subject}\` `;
  return reason.startsWith(quoted) ? `It ${reason.slice(quoted.length)}` : reason;
}

export function decisionLabel({ state, decided_by, rule_saved }: Approval): Label {
  const byPerson = decided_by === "person";
  switch (state) {
    case "pending":
      return { text: "Waiting", tone: "warning" };
    case "allowed":
      if (rule_saved) return { text: "Always allowed", tone: "good" };
      return { text: byPerson ? "You approved" : "Allowed", tone: "good" };
    case "denied":
      if (decided_by === "timeout") return { text: "No answer", tone: "bad" };
      return { text: byPerson ? "You denied" : "Denied", tone: "bad" };
    case "gone":
      return { text: "No longer asked", tone: "neutral" };
  }
}

export const productNames = { cli: "agy", app: "App", ide: "IDE" };

export const signIns: Record<SignIn, string> = {
  account: "Your Google account",
  "api-key": "A Gemini API key",
  cloud: "Google Cloud",
};

/** Foreign text without the marks that would show a command in another order than it runs in. */
export const inReadingOrder = (text: string) => text.replace(/\p{Bidi_Control}/gu, "\ufffd");
