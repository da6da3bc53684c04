<!-- The parts of a trace's files that could not be read. -->
<script lang="ts">
  import type { Flaw } from "../lib/bindings";
  import Fold from "../parts/Fold.svelte";
  import Note from "../parts/Note.svelte";
  import Sentence from "../parts/Sentence.svelte";
  import PagedList from "./content/PagedList.svelte";
  import { formatNumber } from "./words";

  const { flaws }: { flaws: Flaw[] } = $props();
</script>

{#snippet list()}
  <PagedList list={flaws} noun="problem">
    {#snippet item({ file, line, message })}
      <p>
        <span class="soft">{file}{line === null ? "" : `, line ${line}`}:</span>
        <Sentence text={message} />
      </p>
    {/snippet}
  </PagedList>
{/snippet}

<section aria-label="Problems">
  <Note tone="warning">
    {#if flaws.length > 2}
      <Fold open={false}>
        {#snippet heading()}{formatNumber(flaws.length)} parts of this trace could not be read.{/snippet}
        <div>{@render list()}</div>
      </Fold>
    {:else}
      {@render list()}
    {/if}
  </Note>
</section>

<style>
  section {
    flex: none;
    max-height: 30%;
    margin: 0 14px 10px;
    overflow-y: auto;
  }

  section :global(.fold > button) {
    min-height: 20px;
  }
</style>
