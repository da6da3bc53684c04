// Follows each conversation through a trace, to tell what is new in each of its calls.

import type { Head } from "../../lib/bindings";
import { diffHunks } from "../content/diff";
import { deepEqual } from "../json";
import type { Part } from "../turns/turn";
import { type Message, parseAnswer, parseMessage, splitRequest } from "../wire/exchange";
import type { Step } from "./finding";

export class StepReader {
  readonly #lastByThread = new Map<string, Step>();

  /** Takes the next model call. Gives its step, and the one whose history it carries on. */
  read(index: number, head: Head, sent: unknown, response: unknown): [Step, Step | undefined] {
    const { purpose, conversation = "" } = head.summary ?? {};
    const thread = `${purpose} ${conversation}`;
    // A compaction is sent the latest results, which the agent's next call may no longer have.
    const followed = purpose === "compaction" ? ["agent", "subagent"] : [];
    const previous = [...followed.map((it) => `${it} ${conversation}`), thread]
      .map((key) => this.#lastByThread.get(key))
      .find(Boolean);
    const request = splitRequest(sent, head.summary);
    const history = request?.history ?? [];
    const step: Step = {
      index,
      head,
      thread,
      request,
      reply: parseAnswer(response),
      added: addedMessages(previous?.request?.history ?? [], history),
      isResent: deepEqual(this.#lastByThread.get(thread)?.request?.history, history),
    };
    if (request) this.#lastByThread.set(thread, step);
    return [step, previous];
  }
}

function addedMessages(before: unknown[], after: unknown[]): Message[] {
  const last = diffHunks(before, after, deepEqual).findLast((hunk) => hunk.added.length > 0);
  if (!last) return [];
  // A message that was only shortened or edited brings no new result.
  const known = new Set(last.removed.flatMap((raw) => parseMessage(raw).parts.map(resultId)));
  const isNew = (part: Part) => resultId(part) === undefined || !known.has(resultId(part));
  return last.added.map(parseMessage).map((it) => ({ ...it, parts: it.parts.filter(isNew) }));
}

const resultId = (part: Part) => (part.kind === "tool" && part.result ? part.id : undefined);
