<!-- One of the backend's sentences, with what it quotes in `backticks` set as code. -->
<script lang="ts">
  const { text }: { text: string } = $props();
  const parts = $derived(text.split("`"));
</script>

{#if parts.length % 2 === 0}
  {text}
{:else}
  {#each parts as part, index (index)}{#if index % 2}<code>{part}</code>{:else}{part}{/if}{/each}
{/if}
