<!-- When a trace began, and what its calls add up to. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import { contextTokens, sumCalls } from "./heads";
  import { count, dateAndTime, formatCompact, formatNumber, percent } from "./words";

  const { heads }: { heads: Head[] } = $props();
  const { calls, lost, unreported, tokens } = $derived(sumCalls(heads));
  const started = $derived(heads.find((head) => head.started)?.started);
</script>

<ul class="soft small" aria-label="Totals">
  <li>{count(calls, "call")}</li>
  {#if lost}<li class="lost">{formatNumber(lost)} not recorded</li>{/if}
  {#if tokens}
    <li title={formatNumber(contextTokens(tokens))}>
      {formatCompact(contextTokens(tokens))} tokens in
    </li>
    <li title={formatNumber(tokens.cached)}>
      {percent(tokens.cached, contextTokens(tokens))} cached
    </li>
    <li title={formatNumber(tokens.output)}>{formatCompact(tokens.output)} out, with thinking</li>
    {#if unreported}<li>{count(unreported, "call")} without a token count</li>{/if}
  {/if}
  {#if started}<li>{dateAndTime(started)}</li>{/if}
</ul>

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
  }

  li:not(:last-child)::after {
    margin: 0 6px;
    color: var(--soft);
    content: "·";
  }

  .lost {
    color: var(--warning);
  }
</style>
