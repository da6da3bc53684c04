// What can be said of calls without opening them.

import type { Head, Purpose, Tokens } from "../lib/bindings";
import type { Label } from "../lib/labels";
import { unmarked } from "./words";

export const purposes: Record<Purpose, string> = {
  agent: "Agent",
  subagent: "Subagent",
  title: "Title",
  review: "Review",
  compaction: "Compaction",
  other: "Other",
};

/** A record that only counts the calls lost before it. */
export const isGap = (head: Head) => head.label === "GAP";

export const channel = (head: Head) => (head.summary ? "LLM" : head.label);

export function failed({ error, status, summary }: Head): boolean {
  return error !== undefined || summary?.refusal !== undefined || (status ?? 0) >= 400;
}

/** All that the model was sent. */
export const context = (tokens: Tokens) => tokens.input + tokens.cached;

export function gist(head: Head): string {
  if (isGap(head)) return "Gap in the trace";
  const { summary } = head;
  // Every method of a service begins with the same long name.
  if (!summary) return head.endpoint.replace(/^\/?[\w.]+Service\//, "");
  return summary.refusal?.message || unmarked(summary.gist ?? "") || head.error || "No answer";
}

/** What is out of the ordinary. */
export function badges(head: Head): Label[] {
  const code = head.summary?.refusal?.code ?? head.status ?? 0;
  const all: (Label | false)[] = [
    failed(head) && { text: code >= 400 ? String(code) : "Failed", tone: "bad" },
    head.cancelled === true && { text: "Cancelled", tone: "neutral" },
    head.incomplete !== undefined && { text: "Incomplete", tone: "warning" },
    !!head.lostBefore && { text: `${head.lostBefore} lost`, tone: "warning" },
  ];
  return all.filter((label) => label !== false);
}

export function totals(heads: Head[]) {
  const sum = { calls: 0, errors: 0, lost: 0, unreported: 0 };
  let tokens: Tokens | undefined;
  for (const head of heads) {
    if (!isGap(head)) sum.calls++;
    if (failed(head)) sum.errors++;
    sum.lost += head.lostBefore ?? 0;
    const own = head.summary?.tokens;
    if (own) {
      tokens ??= { input: 0, cached: 0, output: 0, thinking: 0 };
      for (const kind of ["input", "cached", "output", "thinking"] as const) {
        tokens[kind] += own[kind];
      }
    } else if (head.summary && !failed(head)) sum.unreported++;
  }
  return { ...sum, tokens };
}

/** The call whose history this one carries on. Titles and reviews run beside a history. */
export function previous(heads: Head[], index: number): number | undefined {
  const own = heads[index]?.summary;
  const talks = (purpose: Purpose) => purpose === "agent" || purpose === "subagent";
  if (!own || !(talks(own.purpose) || own.conversation)) return undefined;
  const found = heads.findLastIndex(
    ({ summary }, place) =>
      place < index &&
      summary !== undefined &&
      summary.conversation === own.conversation &&
      (summary.purpose === own.purpose || (own.purpose === "compaction" && talks(summary.purpose))),
  );
  return found < 0 ? undefined : found;
}
