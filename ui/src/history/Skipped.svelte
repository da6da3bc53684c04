<!-- What could not be read, and so is missing from the answer. -->
<script lang="ts">
  import Fold from "../parts/Fold.svelte";
  import Note from "../parts/Note.svelte";
  import { count } from "../viewer/words";

  const { encrypted = 0, warnings }: { encrypted?: number; warnings: string[] } = $props();
</script>

{#if warnings.length > 0}
  <Note tone="warning">
    <Fold open={warnings.length < 3}>
      {#snippet heading()}Not everything could be read ({warnings.length}){/snippet}
      {#each warnings as warning, index (index)}<p>{warning}</p>{/each}
    </Fold>
  </Note>
{/if}
{#if encrypted > 0}
  <p class="soft small">
    Left out: {count(encrypted, "conversation")} in Antigravity's old, encrypted format.
  </p>
{/if}
