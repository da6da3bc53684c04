// Where the user is in a trace: the filters, the search and the chosen call.

import { untrack } from "svelte";
import { SvelteSet } from "svelte/reactivity";

import type { Head } from "../lib/bindings";
import { Needle } from "./content/needle";
import { channel, failed } from "./heads";
import { cause, type Source } from "./source";

/** Lets a word be typed before a large trace is searched for it. */
const TYPING_MS = 150;

/** To be made while a component starts, since it follows the source for as long as that lives. */
export class Reading {
  /** With none chosen, all show. */
  readonly channels = new SvelteSet<string>();
  readonly purposes = new SvelteSet<string>();
  onlyErrors = $state(false);
  query = $state("");
  /** The latest search to have ended. */
  found = $state.raw<{ needle: Needle; calls: number[]; failure?: string }>();

  readonly #source: () => Source;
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

  /** The place in `shown` of the chosen call or, while that is hidden, of the next. */
  readonly place = $derived.by(() => {
    const next = this.shown.findIndex((index) => index >= this.#chosen);
    return next < 0 ? this.shown.length - 1 : next;
  });
  readonly selected = $derived(this.shown[this.place]);

  constructor(source: () => Source) {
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
      if (!query || this.#length === 0) return void (this.found = undefined);
      const timer = setTimeout(() => void this.#search(query), TYPING_MS);
      return () => clearTimeout(timer);
    });
  }

  readonly choose = (index: number) => {
    if (!this.shown.includes(index)) this.clear();
    this.#chosen = index;
  };

  /** Stops at either end. */
  move(steps: number) {
    const place = Math.max(0, Math.min(this.shown.length - 1, this.place + steps));
    this.#chosen = this.shown[place] ?? this.#chosen;
  }

  /** To the next call that is wanted, going round. */
  cycle(direction: 1 | -1, wanted: (head: Head) => boolean = () => true) {
    const round = [...this.shown.slice(this.place + 1), ...this.shown.slice(0, this.place)];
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
      (this.channels.size === 0 || this.channels.has(channel(head))) &&
      (this.purposes.size === 0 || this.purposes.has(head.summary?.purpose ?? "")) &&
      (!this.onlyErrors || failed(head))
    );
  }

  async #search(query: string) {
    const result = await this.#source()
      .search(query)
      .then(
        (calls) => ({ calls }),
        (error: unknown) => ({ calls: [], failure: cause(error) }),
      );
    if (query !== this.query) return;
    // A live trace is searched again as it grows, which must not move the user.
    const again = this.found?.needle.text === query ? this.found.needle : undefined;
    this.found = { needle: again ?? new Needle(query), ...result };
    if (!again) this.move(-Infinity);
  }
}
