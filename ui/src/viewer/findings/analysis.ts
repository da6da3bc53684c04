// What has been learnt from the calls of a trace so far.

import type { Head } from "../../lib/bindings";
import type { Label } from "../../lib/labels";
import { ContextChanges } from "./contextChanges";
import { FailedCalls } from "./failedCalls";
import { type Finding, RANKS } from "./finding";
import { StepReader } from "./steps";
import { ToolCalls, type ToolRun } from "./toolCalls";

export interface Report {
  findings: Finding[];
  /** By call, what went wrong in a word or two. */
  marks: Map<number, Label>;
  failedRuns: ToolRun[];
}

export class Analysis {
  readonly #steps = new StepReader();
  readonly #failedCalls = new FailedCalls();
  readonly #toolCalls = new ToolCalls();
  readonly #contextChanges = new ContextChanges();

  /** Takes the next call. Only a model call needs its bodies. */
  read(index: number, head: Head, request: unknown, response: unknown) {
    if (!head.summary) {
      this.#failedCalls.readOtherCall(index, head);
      return;
    }
    const [step, previous] = this.#steps.read(index, head, request, response);
    this.#failedCalls.readModelCall(step);
    // A review may quote the tool calls of the conversation that it looks at.
    if (head.summary.purpose !== "review") this.#toolCalls.read(step, previous);
    this.#contextChanges.read(step);
  }

  report(): Report {
    const finders = [this.#failedCalls, this.#toolCalls, this.#contextChanges];
    const all = finders.flatMap((finder) => finder.findings());
    // Additions come largest first. Of the others, the latest are nearest to how it ended.
    const findings = RANKS.flatMap((rank) => {
      const ranked = all.filter((finding) => finding.rank === rank);
      return rank === "growth" ? ranked : ranked.sort((one, other) => other.call - one.call);
    });
    const marks = new Map(this.#failedCalls.marks());
    for (const [call, label] of this.#toolCalls.marks()) {
      if (marks.get(call)?.tone !== "bad") marks.set(call, label);
    }
    return { findings, marks, failedRuns: [...this.#toolCalls.failedRuns()] };
  }
}
