<!-- What fills the context of a call. -->
<script lang="ts">
  import type { Tokens } from "../../lib/bindings";
  import Block from "../content/Block.svelte";
  import PagedList from "../content/PagedList.svelte";
  import Section from "../content/Section.svelte";
  import { contextTokens } from "../heads";
  import type { Exchange } from "../wire/exchange";
  import { count, firstWords, formatCompact, formatNumber, percent } from "../words";
  import { contextBreakdown, type ContextItem, sumTokens } from "./context";

  const { exchange, tokens }: { exchange: Exchange; tokens: Tokens | undefined } = $props();
  const { shares, attachments, results, definitions, system } = $derived(
    contextBreakdown(exchange),
  );
  const total = $derived(sumTokens(shares));
</script>

{#snippet largest(title: string, noun: string, list: ContextItem[], colour: number)}
  {#if list.length > 0}
    <section class="colour-{colour}" aria-label={title}>
      <h3 class="rule">{title}</h3>
      <PagedList {list} {noun} shows={(index: number) => index < 5}>
        {#snippet item({ name, hint = "", value, tokens }: ContextItem)}
          <Section title={name} hint={firstWords(hint)} code>
            {#snippet end()}
              <span class="meter">
                <i style:width="{(100 * tokens) / (list[0]?.tokens || 1)}%"></i>
              </span>
              <span class="figure small">≈ {formatCompact(tokens)}</span>
            {/snippet}
            <Block {value} />
          </Section>
        {/snippet}
      </PagedList>
    </section>
  {/if}
{/snippet}

<p>
  {#if tokens}
    <strong>{formatNumber(contextTokens(tokens))} tokens</strong> by the service's count,
    {tokens.cached ? formatNumber(tokens.cached) : "none"} of them from its cache.
  {:else}
    The service reported no token count for this call.
  {/if}
</p>

<div class="bar" aria-hidden="true">
  {#each shares as share, index (share.name)}
    {#if share.tokens}<i class="colour-{index}" style:flex-grow={share.tokens}></i>{/if}
  {/each}
</div>

<table>
  <thead class="soft small">
    <tr><th>Part</th><th>Estimated tokens</th><th>Share</th></tr>
  </thead>
  <tbody>
    {#each shares as share, index (share.name)}
      {#if share.tokens}
        <tr>
          <th scope="row"><i class="colour-{index}"></i> {share.name}</th>
          <td>≈ {formatCompact(share.tokens)}</td>
          <td class="soft">{percent(share.tokens, total)}</td>
        </tr>
      {/if}
    {/each}
  </tbody>
</table>

<p class="soft small">
  Figures with ≈ are estimates, at four characters a token. They add up to {formatCompact(total)}.
  {#if attachments}They leave out {count(attachments, "attachment")}.{/if}
</p>

{@render largest("Largest tool results", "result", results, 5)}
{@render largest("Largest tool definitions", "tool", definitions, 1)}
{#if system.length > 1}{@render largest(
    "Largest parts of the system prompt",
    "part",
    system,
    0,
  )}{/if}

<style>
  .colour-0 {
    --colour: #5b7cf0;
  }
  .colour-1 {
    --colour: #a574e0;
  }
  .colour-2 {
    --colour: #2fa572;
  }
  .colour-3 {
    --colour: #8790a6;
  }
  .colour-4 {
    --colour: #2f9fc4;
  }
  .colour-5 {
    --colour: #d9822b;
  }

  i {
    display: block;
    min-width: 2px;
    height: 100%;
    border-radius: 3px;
    background: var(--colour);
  }

  .bar {
    display: flex;
    gap: 2px;
    height: 16px;
  }

  table {
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }

  th,
  td {
    padding: 3px 0 3px 20px;
    border-bottom: 1px solid var(--line);
    font-weight: 400;
    text-align: right;
  }

  th:first-child {
    width: 100%;
    padding-left: 0;
    text-align: left;
  }

  th i {
    display: inline-block;
    width: 9px;
    height: 9px;
    margin-right: 4px;
  }

  h3 {
    margin: 10px 0 4px;
  }

  .meter {
    flex: none;
    width: min(120px, 12cqw);
    height: 6px;
  }

  .figure {
    flex: none;
    width: 56px;
    font-variant-numeric: tabular-nums;
    text-align: right;
  }
</style>
