// Reads a whole trace for findings, a little at a time, and goes on as a live one grows.

import type { Label } from "../../lib/labels";
import { errorMessage, type TraceSource } from "../source";
import { Analysis, type Report } from "./analysis";
import { RequestExpander } from "./requests";

/** A longer trace is read only after this pause, in which its first call is painted. */
const MOST_CALLS_AT_ONCE = 50;
const PAINT_MS = 100;

export class TraceFindings {
  /** Undefined until the trace has been read once. */
  report = $state.raw<Report>();
  /** Why the trace could not be read to its end. */
  failure = $state<string>();

  readonly #source: () => TraceSource;
  readonly #analysis = new Analysis();
  readonly #requests = new RequestExpander();
  #callsRead = 0;
  #isReading = false;
  #isClosed = false;

  constructor(source: () => TraceSource) {
    this.#source = source;
  }

  /** What went wrong in a call, in a word or two. */
  markOf(call: number): Label | undefined {
    return this.report?.marks.get(call);
  }

  /** Reads the calls that have not been read yet. */
  async update() {
    if (this.#isReading) return;
    this.#isReading = true;
    try {
      const hasMore = () => !this.#isClosed && this.#callsRead < this.#heads.length;
      if (!this.report && this.#heads.length > MOST_CALLS_AT_ONCE) await pause(PAINT_MS);
      while (hasMore()) {
        await this.#readBatch();
        if (hasMore()) await pause(0);
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = errorMessage(error);
    }
    this.report = this.#analysis.report();
    this.#isReading = false;
  }

  close() {
    this.#isClosed = true;
  }

  get #heads() {
    return this.#source().overview.calls;
  }

  async #readBatch() {
    const batch = await this.#source().modelCallsFrom(this.#callsRead);
    if (batch.length === 0) throw new Error("The trace ended early.");
    for (const stored of batch) {
      const index = this.#callsRead;
      const head = this.#heads[index];
      if (!head) return;
      const request = head.summary && (await this.#requests.expand(this.#source(), index, stored));
      this.#analysis.read(index, head, request, stored.response);
      this.#callsRead++;
    }
  }
}

const pause = (milliseconds: number) => new Promise((resume) => setTimeout(resume, milliseconds));
