<!-- What changed since the previous call of the same conversation. -->
<script lang="ts">
  import type { Call } from "../source";
  import Diff from "../content/Diff.svelte";
  import PagedList from "../content/PagedList.svelte";
  import Section from "../content/Section.svelte";
  import { contextTokens } from "../heads";
  import { pairToolResults } from "../turns/turn";
  import Turns from "../turns/Turns.svelte";
  import { type Exchange, parseExchange } from "../wire/exchange";
  import { count, formatNumber } from "../words";
  import { compareRequests } from "./changes";

  interface Props {
    call: Call;
    exchange: Exchange;
    earlier: { index: number; call: Call };
    choose: (index: number) => void;
  }

  const { call, exchange, earlier, choose }: Props = $props();

  const found = $derived.by(() => {
    const before = parseExchange(earlier.call);
    return before && compareRequests(before, exchange);
  });
  const growth = $derived.by(() => {
    const [before, after] = [earlier.call.summary?.tokens, call.summary?.tokens];
    return before && after && contextTokens(after) - contextTokens(before);
  });
</script>

<p class="row wrap soft">
  Since
  <button class="chip" onclick={() => choose(earlier.index)}>Call {earlier.index + 1}</button>
  {#if growth}the context {growth > 0 ? "grew" : "shrank"} by {formatNumber(Math.abs(growth))} tokens.{/if}
</p>

{#if found}
  {const { setup, unchanged, kept, edited, dropped, added } = $derived(found)}
  {const edits = $derived([...setup, ...edited])}
  {#if edits.length + dropped.length + added.length === 0}
    <p>Nothing changed: the same request was sent again.</p>
  {/if}
  <PagedList list={edits} noun="change" shows={(index) => index < 20}>
    {#snippet item({ title, before, after })}
      <Section {title} open={edits.length <= 5}><Diff {before} {after} /></Section>
    {/snippet}
  </PagedList>
  {#if dropped.length > 0}
    <Section title="{count(dropped.length, 'message')} dropped from the history">
      <Turns turns={pairToolResults(dropped)} />
    </Section>
  {/if}
  {#if added.length > 0}
    <h3 class="rule">{count(added.length, "new message")}</h3>
    <Turns turns={pairToolResults(added)} open={added.length <= 4} />
  {/if}
  {const same = $derived(kept > 0 ? [...unchanged, count(kept, "message")] : unchanged)}
  {#if same.length > 0}<p class="soft small">Unchanged: {same.join(", ")}.</p>{/if}
{:else}
  <p>That call's request is missing or of another shape, so there is nothing to compare.</p>
{/if}

<style>
  button {
    color: var(--active);
  }
</style>
