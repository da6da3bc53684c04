<!-- Text, with what the user is looking for marked. -->
<script lang="ts">
  import { getContentContext } from "./contentContext";
  import HiddenHits from "./HiddenHits.svelte";

  const { text }: { text: string } = $props();
  const contentContext = getContentContext();

  /** More marks than this cost time, so they are made when the user steps on to them. */
  let mostMarks = $state(200);

  const all = $derived(contentContext.searchTerm?.split(text) ?? [text]);
  const pieces = $derived(all.slice(0, 2 * mostMarks + 1));
  const rest = $derived(all.slice(pieces.length).join(""));
</script>

{#each pieces as piece, index (index)}{#if index % 2}<mark>
      {piece}
    </mark>{:else}{piece}{/if}{/each}{#if rest}<HiddenHits
    unfold={() => (mostMarks *= 2)}
  />{rest}{/if}

<style>
  mark:global([aria-current]) {
    outline: 2px solid var(--text);
    background: #ffa94d;
  }
</style>
