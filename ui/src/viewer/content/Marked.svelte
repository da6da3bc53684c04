<!-- Text, with what the user is looking for marked. -->
<script lang="ts">
  import { getContentContext } from "./contentContext";

  const { text }: { text: string } = $props();
  const contentContext = getContentContext();
  const pieces = $derived(contentContext.searchTerm?.split(text) ?? [text]);
</script>

{#each pieces as piece, index (index)}{#if index % 2}<mark>{piece}</mark>{:else}{piece}{/if}{/each}
