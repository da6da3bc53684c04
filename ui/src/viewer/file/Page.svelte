<!-- A trace file, opened in a browser. -->
<script lang="ts">
  import type { Place } from "../place";
  import type { TraceSource } from "../source";
  import Viewer from "../Viewer.svelte";
  import { loadPlace, savePlace } from "./savedPlace";

  const { source }: { source: TraceSource } = $props();
  let viewer = $state<{ currentPlace(): Place }>();
</script>

<svelte:window onpagehide={() => viewer && savePlace(viewer.currentPlace())} />
<svelte:head><title>{source.overview.title}</title></svelte:head>

<main>
  <Viewer {source} place={loadPlace()} bind:this={viewer}>
    {#snippet buttons()}
      <p class="soft">To share a masked copy, run<br /><code>perigee trace export</code></p>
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

  @container (max-width: 620px) {
    p {
      display: none;
    }
  }
</style>
