// Reads a model call as Antigravity sends it: inside Cloud Code's envelope, or bare with an API key.

import type { Call } from "../lib/bindings";
import { asArray, asObject, asString, entriesOf, isJsonObject, type JsonObject } from "./json";
import type { Part, Turn } from "./turns/turn";

export interface Exchange {
  model: string | undefined;
  system: string;
  tools: Tool[];
  /** All else that steers the model. */
  settings: JsonObject;
  /** One for each message sent, so results are apart from their calls. */
  messages: Message[];
  /** The model's answer, if the response has one. */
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

/** A request's keys that are shown in their own right, or are mere bookkeeping. */
const NON_SETTING_KEYS = ["contents", "systemInstruction", "tools", "model", "labels", "sessionId"];

/** Reads a model call's request and answer. Gives undefined for a call of any other shape. */
export function parseExchange(call: Call): Exchange | undefined {
  const outer = asObject(call.request);
  const request = isJsonObject(outer.request) ? outer.request : outer;
  if (!call.summary || !Array.isArray(request.contents)) return undefined;
  const system = asArray(asObject(request.systemInstruction).parts);
  return {
    model: asString(outer.model) ?? call.summary.model,
    system: system.map((part) => asString(asObject(part).text) ?? JSON.stringify(part)).join("\n"),
    tools: asArray(request.tools).flatMap(parseTools),
    settings: Object.fromEntries(
      entriesOf(request).filter(([key]) => !NON_SETTING_KEYS.includes(key)),
    ),
    messages: request.contents.map(parseMessage),
    ...parseAnswer(call.response),
  };
}

function parseTools(entry: unknown): Tool[] {
  const declared = asObject(entry).functionDeclarations;
  // One of Google's own, such as `{googleSearch: {}}`.
  if (!Array.isArray(declared)) {
    return [{ name: entriesOf(entry)[0]?.[0] ?? "unnamed", description: "", raw: entry }];
  }
  return declared.map((raw: unknown) => ({
    name: asString(asObject(raw).name) ?? "unnamed",
    description: asString(asObject(raw).description) ?? "",
    raw,
  }));
}

function parseMessage(raw: unknown): Message {
  const { role, parts: sent } = asObject(raw);
  const parts: Part[] = Array.isArray(sent)
    ? sent.flatMap(parsePart)
    : [{ kind: "data", value: raw }];
  // Results are sent in the model's name.
  const results = parts.some((it) => it.kind === "tool" && it.result);
  const spoken = parts.some((it) => it.kind === "text" || (it.kind === "tool" && !it.result));
  if (results && !spoken) return { role: "tool", parts, raw };
  if (role === "model") return { role, parts, raw };
  const unwrapped = parts.flatMap((it) => (it.kind === "text" ? splitUserText(it.text) : it));
  return { role: "user", parts: unwrapped, raw };
}

function parsePart(raw: unknown): Part[] {
  const { text, thought, functionCall, functionResponse, inlineData } = asObject(raw);
  const { mimeType, data } = asObject(inlineData);
  const named = (tool: JsonObject) => ({
    name: asString(tool.name) ?? "unnamed",
    id: asString(tool.id),
  });
  if (isJsonObject(functionCall)) {
    const input = functionCall.args ?? {};
    return [
      { kind: "tool", ...named(functionCall), gist: summarizeToolInput(asObject(input)), input },
    ];
  }
  if (isJsonObject(functionResponse)) {
    const { response = null, parts } = functionResponse;
    const { output, error } = asObject(response);
    const sole = entriesOf(response).length === 1 ? (output ?? error) : undefined;
    const result = { failed: Boolean(error), output: sole ?? response };
    return [
      { kind: "tool", ...named(functionResponse), result },
      ...asArray(parts).flatMap(parsePart),
    ];
  }
  if (typeof mimeType === "string" && typeof data === "string") {
    return [{ kind: "image", mediaType: mimeType, base64: data }];
  }
  if (typeof text === "string") return text ? [{ kind: thought ? "thinking" : "text", text }] : [];
  const onlySigned =
    isJsonObject(raw) && Object.keys(raw).every((key) => key.startsWith("thought"));
  return onlySigned ? [] : [{ kind: "data", value: raw }];
}

function summarizeToolInput(input: JsonObject): string | undefined {
  return [input.CommandLine, input.toolSummary, ...Object.values(input)]
    .map(asString)
    .find(Boolean);
}

/** Separates what the user typed from what Antigravity added. */
function splitUserText(text: string): Part[] {
  const all = taggedSections(text);
  if (!all.some(({ tag }) => tag?.includes("_"))) return [{ kind: "text", text }];
  return all.map(({ tag, text }) =>
    tag === undefined || tag === "USER_REQUEST"
      ? { kind: "text", text }
      : { kind: "aside", title: tagToTitle(tag), text },
  );
}

function tagToTitle(tag: string): string {
  return tag.charAt(0).toUpperCase() + tag.slice(1).toLowerCase().replaceAll("_", " ");
}

/** How many tags may go unclosed before the search ends. Each costs a pass over the text. */
const MAX_UNCLOSED_TAGS = 20;

/** A prompt's outermost `<tag>…</tag>` blocks, and the text between them. */
export function taggedSections(text: string): { tag?: string; text: string }[] {
  const found = [];
  const opener = /^<(\w+)>/gm;
  let done = 0;
  let unclosed = 0;
  while (unclosed < MAX_UNCLOSED_TAGS) {
    const match = opener.exec(text);
    if (!match) break;
    const closer = `</${match[1]}>`;
    const end = text.indexOf(closer, opener.lastIndex);
    if (end < 0) {
      unclosed++;
      continue;
    }
    found.push({ text: text.slice(done, match.index).trim() });
    found.push({ tag: match[1], text: text.slice(opener.lastIndex, end).trim() });
    done = end + closer.length;
    opener.lastIndex = done;
  }
  return [...found, { text: text.slice(done).trim() }].filter((section) => section.text);
}

/** Merges a stream's events. */
export function parseAnswer(response: unknown): Pick<Exchange, "answer" | "stop"> {
  const parts: Part[] = [];
  let stop: string | undefined;
  for (const event of [response].flat()) {
    const body = asObject(asObject(event).response ?? event);
    const candidate = asObject(asArray(body.candidates)[0]);
    stop = asString(candidate.finishReason ?? asObject(body.promptFeedback).blockReason) ?? stop;
    for (const next of asArray(asObject(candidate.content).parts).flatMap(parsePart)) {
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
