<!-- Says so if the last calls of a trace are missing, which would else look like its real end. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import Note from "../parts/Note.svelte";
  import { isGap } from "./heads";
  import { count } from "./words";

  const { heads }: { heads: Head[] } = $props();

  // A trace of several files can have a gap at the end of each.
  const gaps = $derived(heads.filter(isGap));
  const lost = $derived(gaps.reduce((sum, gap) => sum + (gap.lostBefore ?? 0), 0));
  const unfinished = $derived(gaps.find((gap) => gap.incomplete)?.incomplete);
  const isAtEnd = $derived(gaps.length === 1 && gaps[0] === heads.at(-1));
</script>

{#if lost > 0 || unfinished}
  <section aria-label="Missing calls">
    <Note tone="warning">
      {#if lost > 0}
        {count(lost, "call")} at the end of {isAtEnd ? "this trace" : "this trace's files"} could not
        be recorded.
      {/if}
      {unfinished}
    </Note>
  </section>
{/if}

<style>
  section {
    flex: none;
    margin: 0 14px 10px;
  }
</style>
