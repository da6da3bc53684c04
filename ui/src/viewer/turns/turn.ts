// A conversation as it is shown, whatever it was read from.

import { prettyPrint } from "../json";

export interface Turn {
  /** `tool` has only results whose calls are not at hand. */
  role: "user" | "model" | "tool";
  parts: Part[];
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
  result?: { failed: boolean; output: unknown };
}

/** Moves each result to its call, which has the same id or, lacking ids, is the first so named. */
export function pairToolResults(turns: Turn[]): Turn[] {
  const waiting = new Map<string, ToolPart[]>();

  function pair(part: Part): Part[] {
    if (part.kind !== "tool") return [part];
    const key = JSON.stringify([part.id, part.name]);
    if (!part.result) {
      const call = { ...part };
      const calls = waiting.get(key) ?? [];
      calls.push(call);
      waiting.set(key, calls);
      return [call];
    }
    const call = waiting.get(key)?.shift();
    if (call) call.result = part.result;
    return call ? [] : [part];
  }

  return turns.flatMap(({ role, parts }) => {
    // A call that was never answered must not take the result of a later one.
    if (parts.some((part) => part.kind === "tool" && !part.result)) {
      for (const [key, calls] of waiting) if (calls[0]?.id === undefined) waiting.delete(key);
    }
    const left = parts.flatMap(pair);
    return left.length === 0 && parts.length > 0 ? [] : { role, parts: left };
  });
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
