// Where the user is in a trace: the filters, the search and the chosen call.

import { untrack } from "svelte";
import { SvelteSet } from "svelte/reactivity";

import type { Head } from "../lib/bindings";
import { SearchTerm } from "./content/searchTerm";
import { channelOf, hasFailed } from "./heads";
import { errorMessage, type TraceSource } from "./source";

/** Lets a word be typed before a large trace is searched for it. */
const SEARCH_DELAY_MS = 150;

/**
 * Filters and searches the calls of a trace, and holds the chosen one. Make it while a component
 * starts, since it follows the source for as long as that component lives.
 */
export class CallSelection {
  /** The channels to show. With none chosen, all show. */
  readonly channels = new SvelteSet<string>();
  readonly purposes = new SvelteSet<string>();
  onlyErrors = $state(false);
  query = $state("");
  /** The latest search to have ended. */
  found = $state.raw<{ searchTerm: SearchTerm; calls: number[]; failure?: string }>();

  readonly #source: () => TraceSource;
  #chosen = $state(0);

  readonly heads = $derived.by(() => this.#source().overview.calls);
  readonly #length = $derived(this.heads.length);

  /** The calls that pass the filters and the search. */
  readonly shown = $derived(
    (this.found?.calls ?? [...this.heads.keys()]).filter((index) => {
      const head = this.heads[index];
      return head !== undefined && this.#passes(head);
    }),
  );

  /** The position in `shown` of the chosen call or, while that is hidden, of the next. */
  readonly position = $derived.by(() => {
    const next = this.shown.findIndex((index) => index >= this.#chosen);
    return next < 0 ? this.shown.length - 1 : next;
  });
  readonly selected = $derived(this.shown[this.position]);

  constructor(source: () => TraceSource) {
    this.#source = source;
    // The last model call holds the most of the conversation.
    const { calls } = source().overview;
    this.#chosen = Math.max(
      0,
      calls.findLastIndex((head) => head.summary),
    );

    let known = calls.length;
    $effect.pre(() => {
      const before = known;
      known = this.#length;
      untrack(() => {
        const end = this.shown.findLast((index) => index < before);
        if (known > before && (end === undefined || end === this.selected)) this.move(Infinity);
      });
    });

    $effect(() => {
      const { query } = this;
      if (!query || this.#length === 0) {
        this.found = undefined;
        return;
      }
      const timer = setTimeout(() => void this.#search(query), SEARCH_DELAY_MS);
      return () => clearTimeout(timer);
    });
  }

  readonly choose = (index: number) => {
    if (!this.shown.includes(index)) this.clear();
    this.#chosen = index;
  };

  /** Moves the choice by some calls, and stops at either end. */
  move(steps: number) {
    const position = Math.max(0, Math.min(this.shown.length - 1, this.position + steps));
    this.#chosen = this.shown[position] ?? this.#chosen;
  }

  /** Moves to the next call that is wanted, going round at the end. */
  cycle(direction: 1 | -1, wanted: (head: Head) => boolean = () => true) {
    const round = [...this.shown.slice(this.position + 1), ...this.shown.slice(0, this.position)];
    if (direction < 0) round.reverse();
    this.#chosen = round.find((index) => wanted(this.heads[index] as Head)) ?? this.#chosen;
  }

  clear() {
    this.channels.clear();
    this.purposes.clear();
    this.onlyErrors = false;
    this.query = "";
    this.found = undefined;
  }

  #passes(head: Head): boolean {
    return (
      (this.channels.size === 0 || this.channels.has(channelOf(head))) &&
      (this.purposes.size === 0 || this.purposes.has(head.summary?.purpose ?? "")) &&
      (!this.onlyErrors || hasFailed(head))
    );
  }

  async #search(query: string) {
    const result = await this.#source()
      .search(query)
      .then(
        (calls) => ({ calls }),
        (error: unknown) => ({ calls: [], failure: errorMessage(error) }),
      );
    if (query !== this.query) return;
    // A live trace is searched again as it grows, which must not move the user.
    const sameTerm = this.found?.searchTerm.text === query ? this.found.searchTerm : undefined;
    this.found = { searchTerm: sameTerm ?? new SearchTerm(query), ...result };
    if (!sameTerm) this.move(-Infinity);
  }
}
