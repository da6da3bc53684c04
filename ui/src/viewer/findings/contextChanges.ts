// Finds what added most to the context, and where the cache was lost and by which change.

import type { Tokens } from "../../lib/bindings";
import { contextTokens } from "../heads";
import { deepEqual } from "../json";
import { estimateTokens } from "../tabs/context";
import { pairToolResults, type Part, searchableContent, type Turn } from "../turns/turn";
import type { RawRequest } from "../wire/exchange";
import { formatCompact, formatNumber } from "../words";
import { describeToolCall, type Finding, mergeAlike, type Step } from "./finding";

/** Fewer tokens than this are not worth a finding. */
const FEWEST_TOKENS = 1000;
const MOST_ADDITIONS = 3;

/** A thread's last call that had a token count, and what was sent since. */
interface Baseline {
  tokens: Tokens;
  request: RawRequest;
  /** The call after it, whose Changes tab shows what changed. A refused call has no count. */
  next?: number;
  added: Turn[];
}

export class ContextChanges {
  readonly #baselines = new Map<string, Baseline>();
  readonly #cacheLosses: Finding[] = [];
  #additions: { tokens: number; finding: Finding }[] = [];

  read({ index, head, thread, request, added }: Step) {
    const { purpose, tokens } = head.summary ?? {};
    if (!request || (purpose !== "agent" && purpose !== "subagent")) return;
    const before = this.#baselines.get(thread);
    if (before) {
      before.next ??= index;
      before.added = before.added.concat(added);
      if (tokens) {
        this.#findAddition(before, before.next, tokens);
        this.#findCacheLoss(before, before.next, tokens, request);
      }
    }
    if (tokens) this.#baselines.set(thread, { tokens, request, added: [] });
  }

  findings(): Finding[] {
    return [...mergeAlike(this.#cacheLosses), ...this.#additions.map((it) => it.finding)];
  }

  #findAddition(before: Baseline, call: number, now: Tokens) {
    const tokens = contextTokens(now) - contextTokens(before.tokens);
    if (tokens < FEWEST_TOKENS || tokens <= (this.#additions[MOST_ADDITIONS - 1]?.tokens ?? 0)) {
      return;
    }
    const largest = describeLargestPart(before.added);
    const growth = `The context grew by ${formatNumber(tokens)} tokens.`;
    const finding: Finding = {
      rank: "growth",
      label: { text: `+${formatCompact(tokens)} tokens`, tone: "neutral" },
      text: largest ? `${largest} added most to the context.` : growth,
      call,
      tab: "Changes",
    };
    this.#additions = [...this.#additions, { tokens, finding }]
      .sort((one, other) => other.tokens - one.tokens)
      .slice(0, MOST_ADDITIONS);
  }

  #findCacheLoss(before: Baseline, call: number, now: Tokens, request: RawRequest) {
    const change = describeFirstChange(before.request, request);
    const lost = before.tokens.cached - now.cached;
    const hasDropped = lost >= FEWEST_TOKENS && lost >= before.tokens.cached / 4;
    // A request whose start changes each time never has a cache to drop from.
    const isKeptCold = change && now.cached === 0 && contextTokens(before.tokens) >= FEWEST_TOKENS;
    if (!hasDropped && !isKeptCold) return;
    this.#cacheLosses.push({
      rank: "cache",
      label: { text: "Cache lost", tone: "warning" },
      text: change
        ? `The cache was lost when ${change}.`
        : "The cache was lost, although nothing that was sent before had changed.",
      call,
      tab: "Changes",
    });
  }
}

/** A cache holds the start of a request, so the earliest change is the one that counts. */
function describeFirstChange(before: RawRequest, after: RawRequest): string | undefined {
  if (before.model !== after.model) return "the model changed";
  if (!deepEqual(before.system, after.system)) return "the system prompt changed";
  if (!deepEqual(before.tools, after.tools)) return "the tool definitions changed";
  const changed = before.history.findIndex((it, place) => !deepEqual(it, after.history[place]));
  if (changed < 0) {
    return deepEqual(before.settings, after.settings) ? undefined : "the settings changed";
  }
  if (after.history.length < before.history.length) return "the history was shortened";
  return `message ${formatNumber(changed + 1)} of the history changed`;
}

function describeLargestPart(added: Turn[]): string | undefined {
  let largest: { tokens: number; words: string } | undefined;
  for (const { role, parts } of pairToolResults(added)) {
    for (const part of parts) {
      const tokens = estimateTokens(part.kind === "image" ? part.base64 : searchableContent(part));
      if (tokens > (largest?.tokens ?? 0)) largest = { tokens, words: describePart(part, role) };
    }
  }
  return largest?.words;
}

function describePart(part: Part, role: Turn["role"]): string {
  if (part.kind === "tool") {
    const isResult = estimateTokens(part.result?.output) > estimateTokens(part.input);
    return `The ${isResult ? "result" : "input"} of ${describeToolCall(part)}`;
  }
  if (part.kind === "image") return "An attachment";
  if (part.kind === "thinking") return "The model's thinking";
  if (part.kind === "aside") return `Antigravity's note “${part.title}”`;
  return role === "model" ? "The model's answer" : "A message to the model";
}
