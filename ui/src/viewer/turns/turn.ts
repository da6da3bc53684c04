// A conversation as it is shown, whatever it was read from.

import { deepEqual, prettyPrint } from "../json";

export interface Turn {
  /** `tool` has only results whose calls are not at hand. */
  role: "user" | "model" | "tool";
  parts: Part[];
  /** Whether an earlier call had sent it, so that a search has been through it. */
  isResent?: boolean;
}

export type Part =
  | { kind: "text" | "thinking" | "error"; text: string }
  /** What a program added to the user's words. */
  | { kind: "aside"; title: string; text: string }
  | ImagePart
  | ToolPart
  /** Anything not understood. */
  | { kind: "data"; value: unknown };

export interface ImagePart {
  kind: "image";
  mediaType: string;
  base64: string;
}

/** A call, a result, or both. */
export interface ToolPart {
  kind: "tool";
  name: string;
  id?: string;
  /** What it is for, in a few words. */
  gist?: string;
  input?: unknown;
  /** What it did to a file. */
  edit?: { before: string; after: string };
  result?: ToolResult;
}

export interface ToolResult {
  failed: boolean;
  output: unknown;
  /** One of these says why it failed, if that is known. */
  exitCode?: number;
  error?: string;
}

export const UNNAMED_TOOL = "unnamed";

/** Whether two parts are one tool call, as an answer has it and as the history repeats it. */
export function isSameToolCall(one: Part, other: ToolPart | undefined): boolean {
  if (one.kind !== "tool" || one.name !== other?.name) return false;
  if (one.id !== undefined && other.id !== undefined) return one.id === other.id;
  return deepEqual(one.input, other.input);
}

/** A tool call or a result, and the turn that it is in. */
interface PlacedTool {
  tool: ToolPart;
  turn: Turn;
}

/**
 * Moves each result to the call with its id. If either has no id, the results go to the latest
 * calls of their tool, in order.
 */
export function pairToolResults(turns: Turn[]): Turn[] {
  const copies = turns.map((turn) => ({ ...turn, parts: turn.parts.map((it) => ({ ...it })) }));
  const moved = new Set<Part>();
  const move = (result: PlacedTool, call: PlacedTool | undefined) => {
    if (!call || call.tool.result) return;
    call.tool.result = result.tool.result;
    call.turn.isResent &&= result.turn.isResent;
    moved.add(result.tool);
  };

  const callsById = new Map<string | undefined, PlacedTool[]>();
  for (const { calls, results } of toolRounds(copies)) {
    for (const call of calls) {
      const { id } = call.tool;
      // A call that was never answered must not take the result of a later one.
      const alike = callsById.get(id)?.filter((it) => it.turn === call.turn) ?? [];
      if (id !== undefined) callsById.set(id, [...alike, call]);
    }
    for (const result of results) move(result, callsById.get(result.tool.id)?.shift());
    for (const result of results.filter((it) => !moved.has(it.tool))) {
      move(
        result,
        calls.find((call) => mayAnswer(result.tool, call.tool)),
      );
    }
  }
  return copies.flatMap((turn) => {
    const parts = turn.parts.filter((part) => !moved.has(part));
    return parts.length === 0 && turn.parts.length > 0 ? [] : { ...turn, parts };
  });
}

function mayAnswer(result: ToolPart, call: ToolPart): boolean {
  if (call.result || (result.id !== undefined && call.id !== undefined)) return false;
  return result.name === call.name || result.name === UNNAMED_TOOL;
}

/** Groups the calls that the model made in one go with the results that follow them. */
function toolRounds(turns: Turn[]) {
  let round = { calls: [] as PlacedTool[], results: [] as PlacedTool[] };
  const rounds = [round];
  let isCalling = true;
  for (const turn of turns) {
    if (turn.role !== "model") isCalling = false;
    for (const tool of turn.parts.filter((part) => part.kind === "tool")) {
      if (!tool.result && !isCalling) {
        round = { calls: [], results: [] };
        rounds.push(round);
      }
      isCalling = !tool.result;
      (isCalling ? round.calls : round.results).push({ tool, turn });
    }
  }
  return rounds;
}

/** What a search looks through. */
export function searchableContent(part: Part): unknown {
  if (part.kind === "tool") return [part.name, part.input, part.result?.output];
  if (part.kind === "image") return undefined;
  return part.kind === "data" ? part.value : part.text;
}

/** Writes a turn as text, for the clipboard and for comparing. */
export function toPlainText({ parts }: Turn): string {
  const text = (part: Part) =>
    part.kind === "image"
      ? `[${part.mediaType}]`
      : [searchableContent(part)].flat().map(prettyPrint).filter(Boolean).join("\n");
  return parts.map(text).join("\n\n");
}
