<!-- How one text became another: changed lines with a few around them, and the words that differ. -->
<script lang="ts">
  import { type DiffRow, diffRows } from "./diff";
  import Marked from "./Marked.svelte";
  import PagedList from "./PagedList.svelte";
  import Text from "./Text.svelte";

  const { before, after }: { before: string; after: string } = $props();

  const AROUND = 2;
  const MOST = 200;

  const rows = $derived(diffRows(before, after));
  const shown = $derived.by(() => {
    const near = (index: number) =>
      rows.slice(Math.max(0, index - AROUND), index + AROUND + 1).some((row) => row.change);
    return new Set([...rows.keys()].filter(near).slice(0, MOST));
  });
</script>

<div class="card mono">
  <PagedList list={rows} noun="line" shows={(index: number) => shown.has(index)}>
    {#snippet item({ change, text, words }: DiffRow)}
      <div class={["line", { good: change === "+", bad: change === "−" }]}>
        <span class="sign">{change}</span>
        {#if words}
          <p>
            {#each words as word, index (index)}
              <span class={{ differs: word.differs }}><Marked text={word.text} /></span>
            {/each}
          </p>
        {:else}
          <Text {text} />
        {/if}
      </div>
    {/snippet}
  </PagedList>
</div>

<style>
  .card {
    padding: 4px 0;
    overflow: hidden;
  }

  .line {
    display: flex;
    min-height: 18px;
    padding-right: 10px;
  }

  .good,
  .bad {
    background: color-mix(in srgb, var(--tone) 9%, transparent);
  }

  .sign {
    flex: none;
    width: 24px;
    color: var(--tone);
    text-align: center;
  }

  p {
    white-space: pre-wrap;
  }

  .differs {
    border-radius: 2px;
    background: color-mix(in srgb, var(--tone) 24%, transparent);
  }
</style>
