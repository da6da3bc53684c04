// A conversation's steps as the turns that the trace viewer shows.

import type { ConversationStep, FileEdit, StepImage } from "../lib/bindings";
import { parseExactly } from "../viewer/numbers";
import type { Part, Turn } from "../viewer/turns/turn";

const statusSentences: Partial<Record<ConversationStep["status"], string>> = {
  unfinished: "Not finished.",
  waiting: "Waiting for your approval.",
  cancelled: "Cancelled or denied.",
};

export function stepsToTurns(steps: ConversationStep[]): Turn[] {
  const turns: Turn[] = [];
  let followsTool = false;
  for (const step of steps) {
    const last = turns.at(-1);
    const parts = [...partsOfStep(step), ...step.images.map(imagePart)];
    // What the model says after its tools have run is a message of its own.
    const continuesMessage = step.kind === "tool" || !followsTool;
    if (step.kind === "user") turns.push({ role: "user", parts });
    else if (last?.role === "model" && continuesMessage) last.parts.push(...parts);
    else turns.push({ role: "model", parts });
    followsTool = step.kind === "tool";
  }
  return turns;
}

function partsOfStep(step: ConversationStep): Part[] {
  const { kind, text, status, error } = step;
  if (kind === "tool") return [toolPart(step)];
  if (kind === "error") {
    return [{ kind, text: error?.retried ? `${text}\nThe agent tried again.` : text }];
  }
  const parts: Part[] = [];
  if (text) parts.push({ kind: kind === "thinking" ? kind : "text", text });
  const statusSentence = statusSentences[status];
  if (statusSentence && kind === "assistant") parts.push({ kind: "error", text: statusSentence });
  return parts;
}

function toolPart({ text, tool, call, status, error }: ConversationStep): Part {
  const exitCode = call?.exit_code ? `Exit code ${call.exit_code}.` : undefined;
  const distinct = new Set([text.trimEnd(), error?.message, exitCode, statusSentences[status]]);
  const output = [...distinct].filter(Boolean).join("\n");
  const failed = status === "failed" || exitCode !== undefined;
  return {
    kind: "tool",
    name: tool ?? "tool",
    gist: call?.subject ?? call?.summary ?? undefined,
    input: call ? (parseExactly(call.arguments as string) ?? undefined) : undefined,
    edit: call?.edit ? textBeforeAndAfter(call.edit) : undefined,
    result: output ? { failed, output } : undefined,
  };
}

function textBeforeAndAfter({ lines }: FileEdit) {
  const before = lines.filter((line) => line.change !== "added").map((line) => line.text);
  const after = lines.filter((line) => line.change !== "removed").map((line) => line.text);
  return { before: before.join("\n"), after: after.join("\n") };
}

function imagePart({ data, path }: StepImage): Part {
  const [, mediaType, base64] = /^data:(.*?);base64,(.*)/.exec(data ?? "") ?? [];
  if (mediaType && base64) return { kind: "image", mediaType, base64 };
  return { kind: "aside", title: "An image that cannot be shown", text: path ?? "" };
}
