// Finds the tools that failed, and those that were called again and again to no effect.

import type { Label } from "../../lib/labels";
import {
  isSameToolCall,
  pairToolResults,
  type Part,
  type ToolPart,
  type ToolResult,
} from "../turns/turn";
import {
  backgroundTaskOf,
  editsFile,
  finishedTasksIn,
  toolCallKey,
  toolResultKey,
} from "../wire/tools";
import { firstWords, formatNumber } from "../words";
import { describeToolCall, type Finding, mergeAlike, type Step } from "./finding";

/** Doing something twice is often a check. A third time with the same result is not. */
const FEWEST_REPEATS = 3;

/** A tool call with its result. `call` asked for it, or else is the first to have the result. */
export interface ToolRun {
  call: number;
  tool: ToolPart & { result: ToolResult };
}

interface Failure extends ToolRun {
  succeededLater: boolean;
}

/** The latest runs of one tool call that all had the same result. */
interface Streak extends ToolRun {
  resultKey: string;
  times: number;
  /** How many edits had been made before the last of them. */
  edits: number;
}

export class ToolCalls {
  readonly #failures: Failure[] = [];
  /** These two are by conversation and `toolCallKey`. */
  readonly #openFailures = new Map<string, Failure[]>();
  readonly #streaks = new Map<string, Streak>();
  readonly #repeats = new Set<Streak>();
  /** By the task's id. */
  readonly #backgroundRuns = new Map<string, ToolRun>();
  readonly #seenIds = new Set<string>();
  #edits = 0;

  read(step: Step, previous: Step | undefined) {
    const conversation = step.head.summary?.conversation ?? "";
    const asked = previous?.reply.answer?.parts ?? [];
    for (const part of pairToolResults(step.added).flatMap((turn) => turn.parts)) {
      if (part.kind === "tool" && part.result) {
        const isAnswer = previous && asked.some((it) => isSameToolCall(it, part));
        const call = isAnswer ? previous.index : step.index;
        // Both a compaction and the call after it may bring the result.
        const seenId = part.id && `${call} ${part.id}`;
        if (seenId && this.#seenIds.has(seenId)) continue;
        if (seenId) this.#seenIds.add(seenId);
        this.#readRun(conversation, { call, tool: { ...part, result: part.result } });
      }
      if (this.#backgroundRuns.size > 0) this.#readNotices(conversation, part);
    }
  }

  findings(): Finding[] {
    const failures = mergeAlike(this.#failures.map(failureFinding));
    return [...failures, ...[...this.#repeats].map(repeatFinding)];
  }

  marks(): [call: number, Label][] {
    return this.#failures.map((failure) => [failure.call, failureLabel(failure)]);
  }

  failedRuns(): readonly ToolRun[] {
    return this.#failures;
  }

  #readRun(conversation: string, run: ToolRun) {
    const { result } = run.tool;
    const task = backgroundTaskOf(result);
    if (task) {
      this.#backgroundRuns.set(task, run);
      return;
    }
    const key = `${conversation} ${toolCallKey(run.tool)}`;
    const open = this.#openFailures.get(key) ?? [];
    if (result.failed) {
      const failure = { ...run, succeededLater: false };
      this.#failures.push(failure);
      open.push(failure);
      this.#openFailures.set(key, open);
    }
    // Without its call, a result does not say what was asked.
    if (run.tool.input === undefined) return;
    if (!result.failed) {
      for (const failure of open.splice(0)) failure.succeededLater = true;
      if (editsFile(run.tool)) this.#edits++;
    }
    this.#countRepeat(key, run);
  }

  #countRepeat(key: string, run: ToolRun) {
    const resultKey = toolResultKey(run.tool.result);
    const streak = this.#streaks.get(key);
    // Tests that pass again after an edit have told something new.
    const checksEdit = !run.tool.result.failed && !editsFile(run.tool);
    if (streak?.resultKey !== resultKey || (checksEdit && streak.edits < this.#edits)) {
      this.#streaks.set(key, { ...run, resultKey, times: 1, edits: this.#edits });
      return;
    }
    Object.assign(streak, run, { times: streak.times + 1 });
    if (streak.times >= FEWEST_REPEATS) this.#repeats.add(streak);
  }

  #readNotices(conversation: string, part: Part) {
    const text = part.kind === "tool" ? part.result?.output : "text" in part && part.text;
    if (typeof text !== "string") return;
    for (const { task, result } of finishedTasksIn(text)) {
      const run = this.#backgroundRuns.get(task);
      this.#backgroundRuns.delete(task);
      if (run) this.#readRun(conversation, { ...run, tool: { ...run.tool, result } });
    }
  }
}

function failureLabel({ succeededLater }: Failure): Label {
  return { text: "Tool failed", tone: succeededLater ? "neutral" : "bad" };
}

function failureFinding(failure: Failure): Finding {
  const { call, tool, succeededLater } = failure;
  const { exitCode, error = "" } = tool.result;
  const what = exitCode ? `exited with code ${exitCode}.` : `failed: ${firstWords(error)}`;
  return {
    rank: succeededLater ? "harmless" : "failure",
    label: failureLabel(failure),
    text: `${succeededLater ? "A later try succeeded. " : ""}${describeToolCall(tool)} ${what}`,
    call,
    tab: "Conversation",
    tool,
  };
}

function repeatFinding({ call, tool, times }: Streak): Finding {
  return {
    rank: "repeat",
    label: { text: "Repeated", tone: "warning" },
    text: `${describeToolCall(tool)} ran ${formatNumber(times)} times with the same result.`,
    call,
    tab: "Conversation",
    tool,
  };
}
