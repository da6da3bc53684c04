<!-- Stands in for an answer from the history, which first has to read what is new. -->
<script lang="ts">
  import { onMount } from "svelte";

  import * as backend from "../lib/backend";
  import type { IndexProgress } from "../lib/bindings";
  import { count, formatNumber } from "../viewer/words";

  let progress = $state.raw<IndexProgress>();

  onMount(() => {
    const listening = backend.onEvent((event) => {
      if (event.name === "indexing") progress = event.progress;
    });
    return () => void listening.then((stop) => stop());
  });
</script>

<div class="stack soft" role="status">
  {#if progress && progress.total > 1}
    <p>Read {formatNumber(progress.done)} of {count(progress.total, "conversation")}…</p>
    <progress aria-label="Conversations read" value={progress.done} max={progress.total}></progress>
  {:else}
    <p>Reading the conversations…</p>
  {/if}
</div>

<style>
  progress {
    width: 100%;
    accent-color: var(--accent);
  }
</style>
