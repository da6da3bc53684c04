// Where the viewer gets a trace from: the app's backend, or the file that it is part of.

import type { Call, Overview } from "../lib/bindings";
import { asObject, asString } from "./json";

export interface TraceSource {
  /** Replaced by a longer one while a live trace grows. */
  readonly overview: Overview;
  call(index: number): Promise<Call>;
  /** The calls that introduce the text, in any letter case. */
  search(text: string): Promise<number[]>;
}

/** Why a source failed: it rejects with an `Error` or a `Problem`. */
export function errorMessage(error: unknown): string {
  return asString(asObject(error).message) ?? String(error);
}
