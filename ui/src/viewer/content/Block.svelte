<!-- A text or a JSON value, set off from the page. -->
<script lang="ts">
  import Json from "./Json.svelte";

  const { value, depth = 2 }: { value: unknown; depth?: number } = $props();
</script>

<div><Json {value} {depth} /></div>

<style>
  div {
    padding: 6px 6px 6px 10px;
    border: 1px solid var(--line);
    border-radius: 6px;
    background: var(--well);
  }

  /* No chevron to line up with. */
  div:not(:has(:global([aria-expanded]))) :global(.leaf) {
    padding-left: 0;
  }
</style>
