<!-- The context of each listed model call, and how much came from the cache. A click opens one. -->
<script lang="ts">
  import type { Tokens } from "../lib/bindings";
  import { contextTokens } from "./heads";
  import type { CallSelection } from "./selection.svelte";
  import { formatCompact, percent } from "./words";

  const { selection }: { selection: CallSelection } = $props();

  const MOST_BARS = 400;
  /** A few calls get no wider bars than this many would. */
  const FEWEST_SLOTS = 12;

  const tokensOf = (index: number | undefined) => selection.heads[index ?? -1]?.summary?.tokens;
  const fresh = (index: number) => tokensOf(index)?.input ?? -1;

  const listed = $derived(selection.shown.filter((index) => selection.heads[index]?.summary));
  const perBar = $derived(Math.ceil(listed.length / MOST_BARS));
  /** Of calls that share a bar, it shows the one with the most new tokens. */
  const calls = $derived(
    Array.from({ length: Math.ceil(listed.length / perBar) }, (_, bar) =>
      listed
        .slice(bar * perBar, (bar + 1) * perBar)
        .reduce((best, index) => (fresh(index) > fresh(best) ? index : best)),
    ),
  );
  const counts = $derived(calls.map(tokensOf));
  const most = $derived(
    Math.max(0, ...counts.map((tokens) => (tokens ? contextTokens(tokens) : 0))),
  );
  const selected = $derived(Math.floor(listed.indexOf(selection.selected ?? -1) / perBar));
  let pointed = $state<number>();
  const told = $derived(calls[pointed ?? -1] ?? (selected < 0 ? undefined : selection.selected));

  const slots = $derived(Math.max(FEWEST_SLOTS, calls.length));
  /** One to three round numbers below the tallest bar. */
  const levels = $derived.by(() => {
    const unit = 10 ** Math.floor(Math.log10(most));
    const step = unit * ([0.5, 1, 2].find((times) => most < 4 * times * unit) ?? 5);
    return [step, 2 * step, 3 * step].filter((level) => level <= most);
  });

  function bars(height: (tokens: Tokens) => number): string {
    const gap = slots > 100 ? 0 : 0.1;
    const bar = (tokens: Tokens, x: number) =>
      `M${x + gap} 1h${1 - 2 * gap}v${-height(tokens) / most}H${x + gap}z`;
    return counts.map((tokens, x) => (tokens ? bar(tokens, x) : "")).join("");
  }

  function barAt({ clientX, currentTarget }: MouseEvent & { currentTarget: Element }): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * slots);
  }

  function onclick(event: MouseEvent & { currentTarget: Element }) {
    const index = calls[barAt(event)];
    if (index !== undefined) selection.choose(index);
  }
</script>

{#if most > 0 && counts.filter(Boolean).length > 1}
  {const tokens = $derived(tokensOf(told))}
  <figure>
    <figcaption class="row soft">
      <span class="grow one-line">
        <strong>Context</strong>
        {#if told !== undefined}#{told + 1}{/if}
      </span>
      <span class="fixed"><i class="fresh"></i> {tokens && formatCompact(tokens.input)} new</span>
      <span class="fixed">
        <i></i>
        {tokens && percent(tokens.cached, contextTokens(tokens))} cached
      </span>
    </figcaption>
    <!-- The list has the same figures and choices, for the keyboard and for screen readers. -->
    <div
      class="plot soft"
      aria-hidden="true"
      {onclick}
      onpointermove={(event) => (pointed = barAt(event))}
      onpointerleave={() => (pointed = undefined)}
    >
      {#each [0, ...levels] as level (level)}
        <p style:bottom="{(100 * level) / most}%"><span>{formatCompact(level)}</span></p>
      {/each}
      <svg viewBox="0 0 {slots} 1" preserveAspectRatio="none">
        {#if pointed !== undefined && pointed < calls.length}
          <rect x={pointed} width="1" height="1" fill="var(--hover)" />
        {/if}
        <path d={bars(contextTokens)} fill="var(--input)" />
        <path d={bars((tokens) => tokens.cached)} fill="var(--cached)" />
      </svg>
      {#if selected >= 0}<b style:left="{(100 * (selected + 0.5)) / slots}%"></b>{/if}
    </div>
  </figure>
{/if}

<style>
  figure {
    padding: 8px 12px 4px 14px;
    border-bottom: 1px solid var(--line);
  }

  figcaption.row {
    gap: 6px;
  }

  figcaption,
  strong {
    font-size: 11px;
  }

  strong {
    color: var(--text);
  }

  i {
    display: inline-block;
    width: 8px;
    height: 8px;
    border-radius: 2px;
    background: var(--cached);
  }

  .fresh {
    background: var(--input);
  }

  .plot {
    position: relative;
    height: 68px;
    margin: 9px 0 7px 34px;
    cursor: pointer;
  }

  p,
  svg {
    position: absolute;
    width: 100%;
  }

  svg {
    height: 100%;
  }

  p {
    border-top: 1px solid var(--line);
  }

  p span {
    position: absolute;
    right: calc(100% + 5px);
    font-size: 10px;
    white-space: nowrap;
    translate: 0 -50%;
  }

  b {
    position: absolute;
    top: 100%;
    border: solid transparent;
    border-width: 1px 4px 6px;
    border-bottom-color: var(--text);
    translate: -50%;
  }

  @media (max-height: 480px) {
    figure {
      display: none;
    }
  }
</style>
