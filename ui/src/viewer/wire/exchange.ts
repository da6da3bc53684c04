// Reads a model call as Antigravity sends it: inside Cloud Code's envelope, or bare with an API key.

import type { Summary } from "../../lib/bindings";
import {
  asArray,
  asObject,
  asString,
  entriesOf,
  isJsonObject,
  type JsonObject,
  prettyPrint,
} from "../json";
import { parseExactly } from "../numbers";
import type { Call } from "../source";
import { type Part, type Turn, UNNAMED_TOOL } from "../turns/turn";
import { parseToolResult, summarizeToolInput } from "./tools";

/** The parts of a request, as they were sent. */
export interface RawRequest {
  model: string | undefined;
  system: unknown;
  tools: unknown;
  /** All else that steers the model. */
  settings: JsonObject;
  history: unknown[];
}

export interface Reply {
  /** The model's answer, if the response has one. */
  answer: Turn | undefined;
  /** Why the model stopped or would not start, unless it simply finished. */
  stop: string | undefined;
  stream: "whole" | "unfinished" | "unreadable" | "missing";
}

export interface Exchange extends Reply {
  model: string | undefined;
  system: string;
  tools: Tool[];
  settings: JsonObject;
  /** One for each message sent, so results are apart from their calls. */
  messages: Message[];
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

/** Takes a model's request apart. Gives undefined for a request of any other shape. */
export function splitRequest(sent: unknown, summary: Summary | undefined): RawRequest | undefined {
  const outer = asObject(sent);
  const request = isJsonObject(outer.request) ? outer.request : outer;
  if (!summary || !Array.isArray(request.contents)) return undefined;
  return {
    model: asString(outer.model) ?? summary.model,
    system: request.systemInstruction,
    tools: request.tools,
    settings: Object.fromEntries(
      entriesOf(request).filter(([key]) => !NON_SETTING_KEYS.includes(key)),
    ),
    history: request.contents,
  };
}

/** Reads a model call's request and answer. Gives undefined for a call of any other shape. */
export function parseExchange(call: Call): Exchange | undefined {
  const request = splitRequest(call.request, call.summary);
  if (!request) return undefined;
  const system = asArray(asObject(request.system).parts);
  return {
    model: request.model,
    system: system.map((part) => asString(asObject(part).text) ?? prettyPrint(part)).join("\n"),
    tools: asArray(request.tools).flatMap(parseTools),
    settings: request.settings,
    messages: request.history.map(parseMessage),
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

export function parseMessage(raw: unknown): Message {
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
    name: asString(tool.name) || UNNAMED_TOOL,
    id: asString(tool.id) || undefined,
  });
  if (isJsonObject(functionCall)) {
    const input = functionCall.args ?? {};
    return [{ kind: "tool", ...named(functionCall), gist: summarizeToolInput(input), input }];
  }
  if (isJsonObject(functionResponse)) {
    const { response = null, parts } = functionResponse;
    const result = parseToolResult(named(functionResponse).name, response);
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
export function parseAnswer(response: unknown): Reply {
  const parts: Part[] = [];
  let stop: string | undefined;
  let hasCandidate = false;
  const events = eventsOf(response);
  for (const event of events) {
    const body = asObject(asObject(event).response ?? event);
    const [first] = asArray(body.candidates);
    const candidate = asObject(first);
    hasCandidate ||= isJsonObject(first);
    stop = asString(candidate.finishReason ?? asObject(body.promptFeedback).blockReason) ?? stop;
    for (const next of asArray(asObject(candidate.content).parts).flatMap(parsePart)) {
      const last = parts.at(-1);
      if (last?.kind === next.kind && "text" in last && "text" in next) last.text += next.text;
      else parts.push(next);
    }
  }
  let stream: Reply["stream"] = "unreadable";
  if (response === undefined) stream = "missing";
  else if (stop === undefined && hasCandidate) stream = "unfinished";
  else if (stop !== undefined && events.every(isJsonObject)) stream = "whole";
  return {
    answer: parts.length > 0 ? { role: "model", parts } : undefined,
    stop: stop === "STOP" ? undefined : stop,
    stream,
  };
}

/** antigravity-trace leaves a stream as text if it holds U+2028. */
function eventsOf(response: unknown): unknown[] {
  if (typeof response !== "string" || !response.startsWith("data:")) return [response].flat();
  const lines = response.split("\n").filter((line) => line.trim());
  return lines.map((line) => {
    try {
      return parseExactly(line.replace(/^data:/, ""));
    } catch {
      return line;
    }
  });
}
