// What fills a request, in tokens estimated from its length.

import { content, paired, type Part } from "../turns/turn";
import { type Exchange, sections } from "../wire";

export interface Share {
  name: string;
  tokens: number;
}

export interface Piece extends Share {
  hint?: string;
  value: unknown;
}

const CHARACTERS_PER_TOKEN = 4;

function estimate(value: unknown): number {
  if (value === undefined) return 0;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

export const sum = (shares: Share[]) => shares.reduce((all, share) => all + share.tokens, 0);

export function makeup({ system, tools, messages }: Exchange) {
  const piece = (name: string, value: unknown, hint?: string): Piece => ({
    name,
    hint,
    value,
    tokens: estimate(value),
  });
  const largestFirst = (pieces: Piece[]) => pieces.sort((one, other) => other.tokens - one.tokens);

  const parts = paired(messages).flatMap((turn) => turn.parts);
  const uses = parts.filter((part) => part.kind === "tool");
  const results = uses.flatMap((use) =>
    use.result ? piece(use.name, use.result.output, use.gist) : [],
  );
  const definitions = tools.map((tool) => piece(tool.name, tool.raw, tool.description));
  const of = (...kinds: Part["kind"][]) =>
    parts.reduce((all, part) => all + (kinds.includes(part.kind) ? estimate(content(part)) : 0), 0);

  const shares: Share[] = [
    { name: "System prompt", tokens: estimate(system) },
    { name: "Tool definitions", tokens: sum(definitions) },
    { name: "Messages", tokens: of("text", "aside", "data") },
    { name: "Thinking", tokens: of("thinking") },
    { name: "Tool calls", tokens: sum(uses.map((use) => piece(use.name, use.input))) },
    { name: "Tool results", tokens: sum(results) },
  ];
  return {
    shares,
    /** Their cost does not follow from their length. */
    attachments: parts.filter((part) => part.kind === "image").length,
    results: largestFirst(results),
    definitions: largestFirst(definitions),
    system: largestFirst(
      sections(system).map(({ tag, text }) => piece(tag ?? "untagged", text, text)),
    ),
  };
}
