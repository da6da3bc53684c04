// Expands the requests of a trace one after another. Each shares all that it can with its base.

import { DamagedLineError } from "../file/line";
import { Patcher } from "../file/patch";
import type { StoredCall, TraceSource } from "../source";

/** How many requests are kept for later patches to build on. */
const MOST_BASES = 100;

export class RequestExpander {
  /** By call, the oldest first. */
  readonly #requests = new Map<number, unknown>();

  async expand(source: TraceSource, index: number, stored: StoredCall): Promise<unknown> {
    let { request } = stored;
    if (stored.base !== undefined) {
      const isKept = this.#requests.has(stored.base);
      const base = isKept
        ? this.#requests.get(stored.base)
        : (await source.call(stored.base)).request;
      request = applyPatch(base, stored.patch);
    }
    this.#requests.set(index, request);
    for (const oldest of this.#requests.keys()) {
      if (this.#requests.size <= MOST_BASES) break;
      this.#requests.delete(oldest);
    }
    return request;
  }
}

/** Gives undefined if the patch does not apply. The call says so when it is opened. */
function applyPatch(base: unknown, patch: unknown): unknown {
  const patcher = new Patcher(base);
  try {
    patcher.apply(patch);
  } catch (error) {
    if (error instanceof DamagedLineError) return undefined;
    throw error;
  }
  return patcher.value;
}
