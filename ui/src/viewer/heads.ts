// What can be said of calls without opening them.

import type { Head, Purpose, Tokens } from "../lib/bindings";
import type { Label } from "../lib/labels";
import { firstWords } from "./words";

export const purposeLabels: Record<Purpose, string> = {
  agent: "Agent",
  subagent: "Subagent",
  title: "Title",
  review: "Review",
  compaction: "Compaction",
  other: "Other",
};

/** Whether a record only counts the calls lost before it. */
export const isGap = (head: Head) => head.label === "GAP";

export const MODEL_CHANNEL = "Model calls";

export const channelOf = (head: Head) => (head.summary ? MODEL_CHANNEL : head.label);

export function hasFailed({ error, status, summary }: Head): boolean {
  return error !== undefined || summary?.refusal !== undefined || (status ?? 0) >= 400;
}

/** Counts all the tokens that the model was sent. */
export const contextTokens = (tokens: Tokens) => tokens.input + tokens.cached;

export function describeCall(head: Head): string {
  if (isGap(head)) return "Gap in the trace";
  const { summary } = head;
  // Every method of a service begins with the same long name.
  if (!summary) return head.endpoint.replace(/^\/?[\w.]+Service\//, "");
  return summary.refusal?.message || firstWords(summary.gist ?? "") || head.error || "No answer";
}

/** Names the way in which a call failed: by its status, if it has one. */
export function failureName({ summary, status }: Head): string {
  const code = summary?.refusal?.code ?? status ?? 0;
  return code >= 400 ? String(code) : "Failed";
}

/** Labels what is out of the ordinary about a call. `mark` is what the findings say of it. */
export function badges(head: Head, mark: Label | undefined): Label[] {
  const labels: Label[] = [];
  if (mark) labels.push(mark);
  else if (hasFailed(head)) labels.push({ text: failureName(head), tone: "bad" });
  else if (head.cancelled) labels.push({ text: "Cancelled", tone: "neutral" });
  if (head.incomplete !== undefined) labels.push({ text: "Incomplete", tone: "warning" });
  if (head.lostBefore) labels.push({ text: `${head.lostBefore} not recorded`, tone: "warning" });
  return labels;
}

export function sumCalls(heads: Head[]) {
  const sum = { calls: 0, errors: 0, lost: 0, unreported: 0 };
  let tokens: Tokens | undefined;
  for (const head of heads) {
    if (!isGap(head)) sum.calls++;
    if (hasFailed(head)) sum.errors++;
    sum.lost += head.lostBefore ?? 0;
    const own = head.summary?.tokens;
    if (own) {
      tokens ??= { input: 0, cached: 0, output: 0, thinking: 0 };
      for (const kind of ["input", "cached", "output", "thinking"] as const) {
        tokens[kind] += own[kind];
      }
    } else if (head.summary && !hasFailed(head)) sum.unreported++;
  }
  return { ...sum, tokens };
}

/** The call whose history this one carries on. Titles and reviews run beside a history. */
export function previousCallIndex(heads: Head[], index: number): number | undefined {
  const own = heads[index]?.summary;
  const isAgent = (purpose: Purpose) => purpose === "agent" || purpose === "subagent";
  if (!own || !(isAgent(own.purpose) || own.conversation)) return undefined;
  const found = heads.findLastIndex(
    ({ summary }, position) =>
      position < index &&
      summary !== undefined &&
      summary.conversation === own.conversation &&
      (summary.purpose === own.purpose ||
        (own.purpose === "compaction" && isAgent(summary.purpose))),
  );
  return found < 0 ? undefined : found;
}
