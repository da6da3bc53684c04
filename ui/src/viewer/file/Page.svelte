<!-- A trace file, opened in a browser. -->
<script lang="ts">
  import type { Source } from "../source";
  import Viewer from "../Viewer.svelte";

  const { source }: { source: Source } = $props();
</script>

<svelte:head><title>{source.overview.title}</title></svelte:head>

<main>
  <Viewer {source}>
    {#snippet buttons()}
      <p class="soft">To share this, <code>perigee trace export</code> masks a copy.</p>
    {/snippet}
  </Viewer>
</main>

<style>
  main {
    height: 100%;
  }

  p,
  code {
    font-size: 11px;
  }

  p {
    max-width: 32%;
    text-align: right;
  }

  code {
    white-space: nowrap;
  }
</style>
