<!-- The heading of a call: what it was for, what it cost and how long it took. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import type { Label } from "../lib/labels";
  import Badge from "../parts/Badge.svelte";
  import { badges, contextTokens, isGap, purposeLabels } from "./heads";
  import { dateAndTime, formatNumber, formatSeconds, percent, UNKNOWN } from "./words";

  const { index, head, mark }: { index: number; head: Head; mark: Label | undefined } = $props();
  const { summary } = $derived(head);
  const tokens = $derived(summary?.tokens);
</script>

{#snippet fact(name: string, value: string | undefined)}
  <div>
    <dt>{name}</dt>
    <dd title={value ? undefined : "Not reported"}>{value ?? UNKNOWN}</dd>
  </div>
{/snippet}

<div class="row">
  <h2 class="fixed">{isGap(head) ? "Gap" : `Call ${index + 1}`}</h2>
  <span class="soft grow one-line">
    {#if summary}
      {[purposeLabels[summary.purpose], summary.model].filter(Boolean).join(" · ")}
    {:else if !isGap(head)}
      {head.label}
    {/if}
  </span>
  {#each badges(head, mark) as label (label.text)}<Badge {label} />{/each}
  <span class="soft small fixed" title={head.started && dateAndTime(head.started)}>
    {head.time?.slice(0, 12)}
  </span>
</div>
{#if !isGap(head)}
  <dl class="row wrap">
    {#if summary}
      {@render fact("Tokens in", tokens && formatNumber(contextTokens(tokens)))}
      {@render fact("Cached", tokens && percent(tokens.cached, contextTokens(tokens)))}
      {@render fact("Out, with thinking", tokens && formatNumber(tokens.output))}
      {#if tokens?.thinking}{@render fact("Thinking alone", formatNumber(tokens.thinking))}{/if}
    {/if}
    {#if summary || head.firstEvent !== undefined}
      {@render fact(
        "First response",
        head.firstEvent === undefined ? undefined : formatSeconds(head.firstEvent),
      )}
    {/if}
    {@render fact(
      "Duration",
      head.duration === undefined ? undefined : formatSeconds(head.duration),
    )}
  </dl>
{/if}

<style>
  h2 {
    font-size: 15px;
  }

  dl.row {
    gap: 2px clamp(14px, 2.4cqw, 32px);
  }

  dt {
    color: var(--soft);
    font-size: 11px;
  }

  dd {
    font-weight: 500;
    font-variant-numeric: tabular-nums;
  }
</style>
