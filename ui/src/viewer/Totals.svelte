<!-- When a trace began, and what its calls add up to. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import { context, totals } from "./heads";
  import { count, dateAndTime, exact, percent, short } from "./words";

  const { heads }: { heads: Head[] } = $props();
  const { calls, lost, unreported, tokens } = $derived(totals(heads));
  const started = $derived(heads.find((head) => head.started)?.started);
</script>

<ul class="soft small one-line" aria-label="Totals">
  <li>{count(calls, "call")}</li>
  {#if lost}<li class="lost">{exact(lost)} not recorded</li>{/if}
  {#if tokens}
    <li title={exact(context(tokens))}>{short(context(tokens))} tokens in</li>
    <li title={exact(tokens.cached)}>{percent(tokens.cached, context(tokens))} cached</li>
    <li title={exact(tokens.output)}>{short(tokens.output)} out</li>
    {#if unreported}<li>{exact(unreported)} without a count</li>{/if}
  {/if}
  {#if started}<li>{dateAndTime(started)}</li>{/if}
</ul>

<style>
  li {
    display: inline;
  }

  li + li::before {
    margin: 0 6px 0 2px;
    color: var(--soft);
    content: "·";
  }

  .lost {
    color: var(--warning);
  }
</style>
