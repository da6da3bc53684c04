// A conversation's steps as the turns that the trace viewer shows.

import type { ConversationStep, FileEdit, StepImage } from "../lib/bindings";
import type { Part, Turn } from "../viewer/turns/turn";

const outcomes: Partial<Record<ConversationStep["status"], string>> = {
  unfinished: "Not finished.",
  waiting: "Waiting for your approval.",
  cancelled: "Cancelled or denied.",
};

export function turns(steps: ConversationStep[]): Turn[] {
  const all: Turn[] = [];
  let called = false;
  for (const step of steps) {
    const last = all.at(-1);
    const parts = [...part(step), ...step.images.map(image)];
    if (step.kind === "user") all.push({ role: "user", parts });
    // What the model says after its tools have run is a message of its own.
    else if (last?.role === "model" && (step.kind === "tool" || !called)) last.parts.push(...parts);
    else all.push({ role: "model", parts });
    called = step.kind === "tool";
  }
  return all;
}

function part({ kind, text, tool, call, status, error }: ConversationStep): Part[] {
  const outcome = outcomes[status];
  if (kind === "error") {
    return [{ kind, text: error?.retried ? `${text}\nThe agent tried again.` : text }];
  }
  if (kind !== "tool") {
    const said: Part[] = text ? [{ kind: kind === "thinking" ? kind : "text", text }] : [];
    return outcome && kind === "assistant" ? [...said, { kind: "error", text: outcome }] : said;
  }
  const code = call?.exit_code ? `Exit code ${call.exit_code}.` : undefined;
  const output = [...new Set([text.trimEnd(), error?.message, code, outcome])].filter(Boolean);
  return [
    {
      kind,
      name: tool ?? "tool",
      gist: call?.subject ?? call?.summary ?? undefined,
      input: call?.arguments ?? undefined,
      edit: call?.edit ? sides(call.edit) : undefined,
      result: output.length
        ? { failed: status === "failed" || code !== undefined, output: output.join("\n") }
        : undefined,
    },
  ];
}

function sides({ lines }: FileEdit) {
  const without = (change: string) =>
    lines.flatMap((line) => (line.change === change ? [] : line.text)).join("\n");
  return { before: without("added"), after: without("removed") };
}

function image({ data, path }: StepImage): Part {
  const [, mediaType, base64] = /^data:(.*?);base64,(.*)/.exec(data ?? "") ?? [];
  if (mediaType && base64) return { kind: "image", mediaType, base64 };
  return { kind: "aside", title: "An image that cannot be shown", text: path ?? "" };
}
