// What is worth a look in a trace, and what the code that looks for it is given.

import type { Head } from "../../lib/bindings";
import type { Label } from "../../lib/labels";
import type { Tab } from "../place";
import type { ToolPart } from "../turns/turn";
import type { Message, RawRequest, Reply } from "../wire/exchange";
import { firstWords, formatNumber } from "../words";

/** The most serious comes first. `harmless` was put right later, or concerns no model call. */
export const RANKS = ["failure", "repeat", "cache", "growth", "harmless"] as const;

export interface Finding {
  rank: (typeof RANKS)[number];
  label: Label;
  text: string;
  /** Where its link leads. */
  call: number;
  tab: Tab;
  /** The tool call to unfold there. */
  tool?: ToolPart;
}

/** A model call, as a step of its conversation. */
export interface Step {
  index: number;
  head: Head;
  /** The same for calls that carry on one history. */
  thread: string;
  request: RawRequest | undefined;
  reply: Reply;
  /** The messages at the end of the history that the previous call did not send. */
  added: Message[];
  /** Whether it sends the very history of the previous call. */
  isResent: boolean;
}

/** Keeps the latest of the findings that have the same text and rank, and counts them. */
export function mergeAlike(findings: Finding[]): Finding[] {
  const merged = new Map<string, { finding: Finding; times: number }>();
  for (const finding of findings) {
    const key = `${finding.rank} ${finding.text}`;
    merged.set(key, { finding, times: (merged.get(key)?.times ?? 0) + 1 });
  }
  return [...merged.values()].map(({ finding, times }) => {
    const text = `${finding.label.text} ×${formatNumber(times)}`;
    return times === 1 ? finding : { ...finding, label: { ...finding.label, text } };
  });
}

/** Names a tool call in a few words. Of a path, the end says the most. */
export function describeToolCall({ name, gist = "" }: ToolPart): string {
  const subject = firstWords(gist).replace(/^(?:[a-z]:)?[\\/]\S*[\\/](?=\S+$)/i, "");
  if (!subject) return name;
  return `${name} “${subject.length > 60 ? `${subject.slice(0, 60)}…` : subject}”`;
}
