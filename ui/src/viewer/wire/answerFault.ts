// Why an answer that arrived is not a whole one.

import type { Head } from "../../lib/bindings";
import { hasFailed } from "../heads";
import type { Reply } from "./exchange";

export interface AnswerFault {
  /** For a badge. */
  name: string;
  sentence: string;
}

/** Gives nothing for a call that was refused, broke or was cancelled, since its head says so. */
export function answerFault(head: Head, { answer, stop, stream }: Reply): AnswerFault | undefined {
  if (hasFailed(head) || head.cancelled || stream === "missing") return undefined;
  if (stop === "MAX_TOKENS") {
    return { name: "Token limit", sentence: "The answer stopped at the token limit (MAX_TOKENS)." };
  }
  if (stop?.startsWith("MALFORMED")) {
    return { name: "Malformed", sentence: `The model's answer was malformed (${stop}).` };
  }
  if (stop) return { name: "Stopped", sentence: `The answer was stopped early (${stop}).` };
  if (stream === "unreadable") {
    return { name: "Malformed", sentence: "The response could not be read as a model's answer." };
  }
  if (stream === "unfinished") {
    return { name: "Cut off", sentence: "The response ended before the model had finished." };
  }
  if (answer?.parts.some((part) => part.kind !== "thinking")) return undefined;
  return { name: "Empty", sentence: "The model answered with no text and no tool call." };
}
