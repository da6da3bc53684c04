// A trace that the backend has open, as a source for the viewer.

import * as backend from "../lib/backend";
import type { Overview } from "../lib/bindings";
import { parseExactly } from "../viewer/numbers";
import type { Call, StoredCall, TraceSource } from "../viewer/source";

const POLL_INTERVAL_MS = 700;
let lastTraceId = 0;

export class OpenTrace implements TraceSource {
  overview: Overview;
  /** Whether a recorder is still writing to it. */
  live = $state(false);
  #id: number;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  static async open(files: string[]): Promise<OpenTrace> {
    const id = ++lastTraceId;
    return new OpenTrace(id, await backend.openTrace(id, files));
  }

  private constructor(id: number, overview: Overview) {
    this.#id = id;
    this.overview = $state.raw(overview);
    void this.#follow();
  }

  search = (text: string) => backend.searchTrace(this.#id, text);
  share = () => backend.shareTrace(this.#id);

  async call(index: number): Promise<Call> {
    const json = await backend.traceCall(this.#id, index);
    // The figures of a call's head are calculated with, so only its bodies have exact numbers.
    const { request, req_headers, response, resp_headers } = parseExactly(json) as Call;
    return { ...(JSON.parse(json) as Call), request, req_headers, response, resp_headers };
  }

  async modelCallsFrom(first: number) {
    return parseExactly(await backend.traceModelCalls(this.#id, first)) as StoredCall[];
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    void backend.closeTrace(this.#id);
  }

  async #follow() {
    const [changed, live] = await backend.followTrace(this.#id).catch(() => [null, false] as const);
    if (this.#closed) return;
    this.overview = changed ?? this.overview;
    this.live = live;
    this.#timer = setTimeout(() => void this.#follow(), POLL_INTERVAL_MS);
  }
}
