<!-- A trace file, opened in a browser. -->
<script lang="ts">
  import type { TraceSource } from "../source";
  import Viewer from "../Viewer.svelte";

  const { source }: { source: TraceSource } = $props();
</script>

<svelte:head><title>{source.overview.title}</title></svelte:head>

<main>
  <Viewer {source}>
    {#snippet buttons()}
      <p class="soft">To share, mask a copy with<br /><code>perigee trace export</code></p>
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
    flex: none;
    text-align: right;
  }
</style>
