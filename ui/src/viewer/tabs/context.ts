// What fills a request, in tokens estimated from its length.

import { stringifyExactly } from "../numbers";
import { pairToolResults, type Part, searchableContent } from "../turns/turn";
import { type Exchange, taggedSections } from "../wire/exchange";

export interface TokenShare {
  name: string;
  tokens: number;
}

export interface ContextItem extends TokenShare {
  hint?: string;
  value: unknown;
}

const CHARACTERS_PER_TOKEN = 4;

export function estimateTokens(value: unknown): number {
  if (value === undefined) return 0;
  const text = typeof value === "string" ? value : stringifyExactly(value);
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

export const sumTokens = (shares: TokenShare[]) =>
  shares.reduce((all, share) => all + share.tokens, 0);

export function contextBreakdown({ system, tools, messages }: Exchange) {
  const piece = (name: string, value: unknown, hint?: string): ContextItem => ({
    name,
    hint,
    value,
    tokens: estimateTokens(value),
  });
  const largestFirst = (pieces: ContextItem[]) =>
    pieces.sort((one, other) => other.tokens - one.tokens);

  const parts = pairToolResults(messages).flatMap((turn) => turn.parts);
  const uses = parts.filter((part) => part.kind === "tool");
  const results = uses.flatMap((use) =>
    use.result ? piece(use.name, use.result.output, use.gist) : [],
  );
  const definitions = tools.map((tool) => piece(tool.name, tool.raw, tool.description));
  const tokensOf = (...kinds: Part["kind"][]) =>
    parts.reduce(
      (all, part) =>
        all + (kinds.includes(part.kind) ? estimateTokens(searchableContent(part)) : 0),
      0,
    );

  const shares: TokenShare[] = [
    { name: "System prompt", tokens: estimateTokens(system) },
    { name: "Tool definitions", tokens: sumTokens(definitions) },
    { name: "Messages", tokens: tokensOf("text", "aside", "data") },
    { name: "Thinking", tokens: tokensOf("thinking") },
    { name: "Tool calls", tokens: sumTokens(uses.map((use) => piece(use.name, use.input))) },
    { name: "Tool results", tokens: sumTokens(results) },
  ];
  return {
    shares,
    /** How many images there are. Their cost does not follow from their length. */
    attachments: parts.filter((part) => part.kind === "image").length,
    results: largestFirst(results),
    definitions: largestFirst(definitions),
    system: largestFirst(
      taggedSections(system).map(({ tag, text }) => piece(tag ?? "untagged", text, text)),
    ),
  };
}
