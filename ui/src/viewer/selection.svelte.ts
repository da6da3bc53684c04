// Where the user is in a trace: the filters, the search and the chosen call.

import { untrack } from "svelte";
import { SvelteSet } from "svelte/reactivity";

import type { Head } from "../lib/bindings";
import { SearchTerm } from "./content/searchTerm";
import type { Finding } from "./findings/finding";
import type { TraceFindings } from "./findings/traceFindings.svelte";
import { channelOf, hasFailed } from "./heads";
import type { Place, Tab } from "./place";
import { errorMessage, type TraceSource } from "./source";
import type { ToolPart } from "./turns/turn";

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
  tab = $state<Tab>("Conversation");
  /** The finding that the user has followed last. */
  #followed = $state.raw<Finding>();
  /** The latest search to have ended. */
  found = $state.raw<{ searchTerm: SearchTerm; calls: number[]; failure?: string }>();

  readonly #source: () => TraceSource;
  readonly findings: TraceFindings;
  #chosen = $state(0);
  /** A search that goes on after a reload must not move the user. */
  #restoredQuery: string | undefined;

  readonly heads = $derived.by(() => this.#source().overview.calls);
  readonly #length = $derived(this.heads.length);

  /** The calls that pass the filters and the search. */
  readonly shown = $derived(
    (this.found?.calls ?? [...this.heads.keys()]).filter((index) => {
      const head = this.heads[index];
      return head !== undefined && this.#passes(head, index);
    }),
  );

  /** How many calls match the search, but do not pass the filters. */
  readonly hiddenMatches = $derived(this.found ? this.found.calls.length - this.shown.length : 0);

  /** The position in `shown` of the chosen call or, while that is hidden, of the next. */
  readonly position = $derived.by(() => {
    const next = this.shown.findIndex((index) => index >= this.#chosen);
    return next < 0 ? this.shown.length - 1 : next;
  });
  readonly selected = $derived(this.shown[this.position]);

  /** Where a finding has led to within the chosen call. Each visit gives a new object. */
  readonly pointed: { tool?: ToolPart } | undefined = $derived(
    this.#followed?.call === this.selected ? this.#followed : undefined,
  );

  constructor(source: () => TraceSource, findings: TraceFindings, place: Place | undefined) {
    this.#source = source;
    this.findings = findings;
    // The last model call holds the most of the conversation.
    const { calls } = source().overview;
    this.#chosen = Math.max(
      0,
      calls.findLastIndex((head) => head.summary),
    );
    if (place) this.#restore(place);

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

  /** Opens the call of a finding, at the place that it is about. */
  follow(finding: Finding) {
    this.query = "";
    this.found = undefined;
    this.choose(finding.call);
    this.tab = finding.tab;
    this.#followed = { ...finding };
  }

  /** Whether a call, its answer or a tool that it asked for failed. */
  readonly hasError = (index: number) =>
    this.findings.markOf(index) !== undefined || hasFailed(this.heads[index] as Head);

  /** Moves the choice by some calls, and stops at either end. */
  move(steps: number) {
    const position = Math.max(0, Math.min(this.shown.length - 1, this.position + steps));
    this.#chosen = this.shown[position] ?? this.#chosen;
  }

  /** Moves to the next call that is wanted, going round at the end. */
  cycle(direction: 1 | -1, wanted: (index: number) => boolean = () => true) {
    const round = [...this.shown.slice(this.position + 1), ...this.shown.slice(0, this.position)];
    if (direction < 0) round.reverse();
    this.#chosen = round.find(wanted) ?? this.#chosen;
  }

  clear() {
    this.clearFilters();
    this.query = "";
    this.found = undefined;
  }

  clearFilters() {
    this.channels.clear();
    this.purposes.clear();
    this.onlyErrors = false;
  }

  currentPlace() {
    const { tab, query, onlyErrors } = this;
    const [channels, purposes] = [[...this.channels], [...this.purposes]];
    return { call: this.selected ?? this.#chosen, tab, query, channels, purposes, onlyErrors };
  }

  #restore(place: Place) {
    this.#chosen = place.call;
    this.tab = place.tab;
    this.query = place.query;
    this.#restoredQuery = place.query;
    this.onlyErrors = place.onlyErrors;
    for (const channel of place.channels) this.channels.add(channel);
    for (const purpose of place.purposes) this.purposes.add(purpose);
  }

  #passes(head: Head, index: number): boolean {
    return (
      (this.channels.size === 0 || this.channels.has(channelOf(head))) &&
      (this.purposes.size === 0 || this.purposes.has(head.summary?.purpose ?? "")) &&
      (!this.onlyErrors || this.hasError(index))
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
    if (!sameTerm && query !== this.#restoredQuery) {
      this.move(-Infinity);
      if (this.tab !== "Raw") this.tab = "Conversation";
    }
    this.#restoredQuery = undefined;
  }
}
