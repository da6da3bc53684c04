<!-- The search field, and a switch for each kind of call that the trace has. -->
<script lang="ts">
  import type { SvelteSet } from "svelte/reactivity";

  import Icon from "../parts/Icon.svelte";
  import type { HitCount } from "./content/hits";
  import { channelOf, isGap, MODEL_CHANNEL, purposeLabels } from "./heads";
  import type { CallSelection } from "./selection.svelte";
  import { count, formatNumber } from "./words";

  interface Props {
    selection: CallSelection;
    /** Where the user is among the hits in the chosen call. */
    hits: HitCount | undefined;
    stepToHit: (direction: 1 | -1) => void;
  }

  const { selection, hits, stepToHit }: Props = $props();
  let field = $state<HTMLInputElement>();

  export function focus() {
    field?.focus();
    field?.select();
  }

  /** A damaged file can have a channel for each line. */
  const MOST_CHANNELS = 16;

  const calls = $derived(selection.heads.filter((head) => !isGap(head)));
  const channels = $derived.by(() => {
    const all = calls.map(channelOf);
    const names = all.includes(MODEL_CHANNEL) ? new Set([MODEL_CHANNEL, ...all]) : new Set(all);
    return [...names].slice(0, MOST_CHANNELS).map((key) => tally(key, key, all));
  });
  const kinds = $derived.by(() => {
    const all = calls.map((head) => head.summary?.purpose);
    return Object.entries(purposeLabels)
      .map(([key, name]) => tally(key, name, all))
      .filter((kind) => kind.calls > 0);
  });
  const errors = $derived([...selection.heads.keys()].filter(selection.hasError).length);

  function tally(key: string, name: string, all: (string | undefined)[]) {
    return { key, name, calls: all.filter((it) => it === key).length };
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === "Enter") stepToHit(event.shiftKey ? -1 : 1);
    else if (event.key === "ArrowDown") selection.move(1);
    else if (event.key === "ArrowUp") selection.move(-1);
    else if (event.key !== "Escape") return;
    else if (selection.query) selection.query = "";
    else field?.blur();
    event.preventDefault();
  }
</script>

{#snippet group(label: string, options: typeof kinds, chosen: SvelteSet<string>)}
  {#if options.length > 1}
    <div class="group row wrap" role="group" aria-label={label}>
      {#each options as { key, name, calls } (key)}
        <button
          class="chip active"
          aria-pressed={chosen.has(key)}
          onclick={() => chosen.delete(key) || chosen.add(key)}
        >
          <span class="one-line">{name}</span> <span class="number">{formatNumber(calls)}</span>
        </button>
      {/each}
    </div>
  {/if}
{/snippet}

<div class="filters row wrap">
  <label class="search row soft">
    <Icon name="search" size={14} />
    <input
      role="searchbox"
      aria-label="Search"
      placeholder="Search"
      maxlength="1000"
      spellcheck="false"
      autocapitalize="off"
      autocomplete="off"
      bind:this={field}
      bind:value={selection.query}
      {onkeydown}
    />
  </label>
  {@render group("Channel", channels, selection.channels)}
  {@render group("Purpose", kinds, selection.purposes)}
  {#if errors > 0}
    <button
      class="chip bad"
      aria-pressed={selection.onlyErrors}
      onclick={() => (selection.onlyErrors = !selection.onlyErrors)}
    >
      Errors <span class="number">{formatNumber(errors)}</span>
    </button>
  {/if}
  <div class="hits row wrap small" role="status">
    {#if selection.found && selection.shown.length > 0}
      <button class="chip" onclick={() => stepToHit(-1)}>Previous hit</button>
      <button class="chip" onclick={() => stepToHit(1)}>Next hit</button>
      <span class="soft">
        Matching call {formatNumber(selection.position + 1)} of {formatNumber(
          selection.shown.length,
        )}{hits ? `, hit ${hits.current} of ${hits.built}${hits.hasMore ? " or more" : ""}` : ""}
      </span>
      {#if selection.hiddenMatches > 0}
        <span>A filter hides {count(selection.hiddenMatches, "more matching call")}.</span>
        <button class="chip" onclick={() => selection.clearFilters()}>Clear the filters</button>
      {/if}
    {/if}
  </div>
</div>

<style>
  .filters {
    gap: 6px 14px;
    padding: 0 14px 10px;
  }

  .search {
    gap: 6px;
    width: calc(var(--list) - 28px);
    height: 28px;
    padding: 0 8px;
    border: 1px solid var(--edge);
    border-radius: 6px;
    background: var(--card);
  }

  .search:focus-within {
    outline: 2px solid var(--active);
    outline-offset: -1px;
  }

  input {
    flex: 1;
    width: 0;
    padding: 0;
    border: 0;
    outline: 0;
    background: none;
    color: var(--text);
  }

  .hits {
    gap: 4px 6px;
    margin-left: auto;
  }

  .group {
    gap: 4px;
  }

  .chip {
    max-width: 200px;
  }

  .number {
    color: var(--soft);
    font-size: 11px;
  }

  .bad,
  [aria-pressed="true"] {
    color: var(--tone);
  }

  .chip[aria-pressed="true"] {
    border-color: var(--tone);
    background-color: color-mix(in srgb, var(--tone) 12%, transparent);
  }

  @container (max-width: 620px) {
    .search {
      flex: 1 1 200px;
    }
  }
</style>
