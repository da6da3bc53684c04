// Finds the calls that were refused, broke, were cancelled or got no whole answer.

import type { Head } from "../../lib/bindings";
import type { Label } from "../../lib/labels";
import { describeCall, failureName, hasFailed } from "../heads";
import { type AnswerFault, answerFault } from "../wire/answerFault";
import { firstWords } from "../words";
import { type Finding, mergeAlike, type Step } from "./finding";

export class FailedCalls {
  /** By call. */
  readonly #found = new Map<number, Finding>();
  /** By thread, the failed calls whose request is being sent again. */
  readonly #retrying = new Map<string, Finding[]>();

  readModelCall({ index, head, thread, reply, isResent }: Step) {
    const attempts = (isResent && this.#retrying.get(thread)) || [];
    this.#retrying.delete(thread);
    const fault = headFault(head, reply.answer !== undefined) ?? answerFault(head, reply);
    if (!fault) {
      for (const attempt of attempts) this.#found.set(attempt.call, asRetried(attempt));
      return;
    }
    const finding: Finding = {
      rank: "failure",
      label: { text: fault.name, tone: "bad" },
      text: fault.sentence,
      call: index,
      tab: "Conversation",
    };
    this.#found.set(index, finding);
    if (hasFailed(head)) attempts.push(finding);
    this.#retrying.set(thread, attempts);
  }

  readOtherCall(index: number, head: Head) {
    if (!hasFailed(head)) return;
    this.#found.set(index, {
      rank: "harmless",
      label: { text: failureName(head), tone: "warning" },
      text: `A call to ${firstWords(describeCall(head))} failed.`,
      call: index,
      tab: "Conversation",
    });
  }

  findings(): Finding[] {
    return mergeAlike([...this.#found.values()]);
  }

  marks(): [call: number, Label][] {
    return [...this.#found].map(([call, finding]) => [call, finding.label]);
  }
}

function headFault(head: Head, hasAnswer: boolean): AnswerFault | undefined {
  const { error, summary } = head;
  if (error !== undefined) {
    const name = hasAnswer ? "Cut off" : failureName(head);
    return { name, sentence: `The connection failed: ${firstWords(error)}` };
  }
  if (hasFailed(head)) {
    const message = firstWords(summary?.refusal?.message ?? "");
    const sentence = `The service refused the call${message ? `: ${message}` : "."}`;
    return { name: failureName(head), sentence };
  }
  if (!head.cancelled) return undefined;
  return { name: "Cancelled", sentence: "The call was cancelled before the answer was complete." };
}

function asRetried(finding: Finding): Finding {
  return {
    ...finding,
    rank: "harmless",
    label: { text: `${finding.label.text}, retried`, tone: "neutral" },
    text: `A retry succeeded. ${finding.text}`,
  };
}
