<!-- Says so if the last calls of a trace are missing, which would else look like its real end. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import Note from "../parts/Note.svelte";
  import { isGap } from "./heads";
  import { count } from "./words";

  const { heads }: { heads: Head[] } = $props();

  const last = $derived(heads.at(-1));
</script>

{#if last && isGap(last)}
  <section aria-label="Missing calls">
    <Note tone="warning">
      {#if last.lostBefore}
        {count(last.lostBefore, "call")} at the end of this trace could not be recorded.
      {/if}
      {last.incomplete}
    </Note>
  </section>
{/if}

<style>
  section {
    flex: none;
    margin: 0 14px 10px;
  }
</style>
