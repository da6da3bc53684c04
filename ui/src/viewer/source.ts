// Where the viewer gets a trace from: the app's backend, or the file that it is part of.

import type { Head, Overview } from "../lib/bindings";
import { asObject, asString } from "./json";

/** A call with every delta expanded. */
export interface Call extends Head {
  request?: unknown;
  req_headers?: unknown;
  /** A stream of one event is that event, and a stream of several an array. */
  response?: unknown;
  resp_headers?: unknown;
}

/** A model call whose request is either whole, or a patch against that of the call at `base`. */
export interface StoredCall {
  request?: unknown;
  base?: number;
  patch?: unknown;
  response?: unknown;
}

export interface TraceSource {
  /** Replaced by a longer one while a live trace grows. */
  readonly overview: Overview;
  call(index: number): Promise<Call>;
  /** As many calls from `first` on as are quick to read. Those to no model are empty. */
  modelCallsFrom(first: number): Promise<StoredCall[]>;
  /** The calls that introduce the text, in any letter case. */
  search(text: string): Promise<number[]>;
}

/** Why a source failed: it rejects with an `Error` or a `Problem`. */
export function errorMessage(error: unknown): string {
  return asString(asObject(error).message) ?? String(error);
}
