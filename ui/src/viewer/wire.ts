// Reads a model call as Antigravity sends it: inside Cloud Code's envelope, or bare with an API key.

import type { Call } from "../lib/bindings";
import { fields, type Fields, isFields, items, members, string } from "./json";
import type { Part, Turn } from "./turns/turn";

export interface Exchange {
  model: string | undefined;
  system: string;
  tools: Tool[];
  /** All else that steers the model. */
  settings: Fields;
  /** One for each message sent, so results are apart from their calls. */
  messages: Message[];
  /** Undefined if the response has none. */
  answer: Turn | undefined;
  /** Why the model stopped or would not start, unless it simply finished. */
  stop: string | undefined;
}

export interface Message extends Turn {
  raw: unknown;
}

export interface Tool {
  name: string;
  description: string;
  raw: unknown;
}

/** Shown in their own right, or mere bookkeeping. */
const NO_SETTINGS = ["contents", "systemInstruction", "tools", "model", "labels", "sessionId"];

/** Undefined for any other shape. */
export function exchange(call: Call): Exchange | undefined {
  const outer = fields(call.request);
  const request = isFields(outer.request) ? outer.request : outer;
  if (!call.summary || !Array.isArray(request.contents)) return undefined;
  const system = items(fields(request.systemInstruction).parts);
  return {
    model: string(outer.model) ?? call.summary.model,
    system: system.map((part) => string(fields(part).text) ?? JSON.stringify(part)).join("\n"),
    tools: items(request.tools).flatMap(tools),
    settings: Object.fromEntries(members(request).filter(([key]) => !NO_SETTINGS.includes(key))),
    messages: request.contents.map(message),
    ...answer(call.response),
  };
}

function tools(entry: unknown): Tool[] {
  const declared = fields(entry).functionDeclarations;
  // One of Google's own, such as `{googleSearch: {}}`.
  if (!Array.isArray(declared)) {
    return [{ name: members(entry)[0]?.[0] ?? "unnamed", description: "", raw: entry }];
  }
  return declared.map((raw: unknown) => ({
    name: string(fields(raw).name) ?? "unnamed",
    description: string(fields(raw).description) ?? "",
    raw,
  }));
}

function message(raw: unknown): Message {
  const { role, parts: sent } = fields(raw);
  const parts: Part[] = Array.isArray(sent) ? sent.flatMap(part) : [{ kind: "data", value: raw }];
  // Results are sent in the model's name.
  const results = parts.some((it) => it.kind === "tool" && it.result);
  const spoken = parts.some((it) => it.kind === "text" || (it.kind === "tool" && !it.result));
  if (results && !spoken) return { role: "tool", parts, raw };
  if (role === "model") return { role, parts, raw };
  const unwrapped = parts.flatMap((it) => (it.kind === "text" ? unwrap(it.text) : it));
  return { role: "user", parts: unwrapped, raw };
}

function part(raw: unknown): Part[] {
  const { text, thought, functionCall, functionResponse, inlineData } = fields(raw);
  const { mimeType, data } = fields(inlineData);
  const named = (tool: Fields) => ({ name: string(tool.name) ?? "unnamed", id: string(tool.id) });
  if (isFields(functionCall)) {
    const input = functionCall.args ?? {};
    return [{ kind: "tool", ...named(functionCall), gist: gist(fields(input)), input }];
  }
  if (isFields(functionResponse)) {
    const { response = null, parts } = functionResponse;
    const { output, error } = fields(response);
    const sole = members(response).length === 1 ? (output ?? error) : undefined;
    const result = { failed: Boolean(error), output: sole ?? response };
    return [{ kind: "tool", ...named(functionResponse), result }, ...items(parts).flatMap(part)];
  }
  if (typeof mimeType === "string" && typeof data === "string") {
    return [{ kind: "image", mediaType: mimeType, base64: data }];
  }
  if (typeof text === "string") return text ? [{ kind: thought ? "thinking" : "text", text }] : [];
  const onlySigned = isFields(raw) && Object.keys(raw).every((key) => key.startsWith("thought"));
  return onlySigned ? [] : [{ kind: "data", value: raw }];
}

function gist(input: Fields): string | undefined {
  return [input.CommandLine, input.toolSummary, ...Object.values(input)].map(string).find(Boolean);
}

/** Parts what the user typed from what Antigravity added. */
function unwrap(text: string): Part[] {
  const all = sections(text);
  if (!all.some(({ tag }) => tag?.includes("_"))) return [{ kind: "text", text }];
  return all.map(({ tag, text }) =>
    tag === undefined || tag === "USER_REQUEST"
      ? { kind: "text", text }
      : { kind: "aside", title: sentence(tag), text },
  );
}

function sentence(tag: string): string {
  return tag.charAt(0).toUpperCase() + tag.slice(1).toLowerCase().replaceAll("_", " ");
}

/** A prompt's outermost `<tag>…</tag>` blocks, and the text between them. */
export function sections(text: string): { tag?: string; text: string }[] {
  const found = [];
  const opener = /^<(\w+)>/gm;
  let done = 0;
  // Each tag that is never closed costs a pass over the text.
  for (let match, unclosed = 0; unclosed < 20 && (match = opener.exec(text));) {
    const closer = `</${match[1]}>`;
    const end = text.indexOf(closer, opener.lastIndex);
    if (end < 0) unclosed++;
    else {
      found.push({ text: text.slice(done, match.index).trim() });
      found.push({ tag: match[1], text: text.slice(opener.lastIndex, end).trim() });
      done = opener.lastIndex = end + closer.length;
    }
  }
  return [...found, { text: text.slice(done).trim() }].filter((section) => section.text);
}

/** Merges a stream's events. */
export function answer(response: unknown): Pick<Exchange, "answer" | "stop"> {
  const parts: Part[] = [];
  let stop: string | undefined;
  for (const event of [response].flat()) {
    const body = fields(fields(event).response ?? event);
    const candidate = fields(items(body.candidates)[0]);
    stop = string(candidate.finishReason ?? fields(body.promptFeedback).blockReason) ?? stop;
    for (const next of items(fields(candidate.content).parts).flatMap(part)) {
      const last = parts.at(-1);
      if (last?.kind === next.kind && "text" in last && "text" in next) last.text += next.text;
      else parts.push(next);
    }
  }
  return {
    answer: parts.length > 0 ? { role: "model", parts } : undefined,
    stop: stop === "STOP" ? undefined : stop,
  };
}
