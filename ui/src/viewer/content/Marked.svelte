<!-- Text, with what the user is looking for marked. -->
<script lang="ts">
  import { getAids } from "./aids";

  const { text }: { text: string } = $props();
  const aids = getAids();
  const pieces = $derived(aids.needle?.split(text) ?? [text]);
</script>

{#each pieces as piece, index (index)}{#if index % 2}<mark>{piece}</mark>{:else}{piece}{/if}{/each}
