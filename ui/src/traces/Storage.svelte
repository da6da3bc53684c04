<!-- What the traces take on disk, and how long they are kept. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Listing } from "../lib/bindings";
  import { withTilde } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Feature from "../parts/Feature.svelte";
  import Setting from "../setup/Setting.svelte";
  import { count, formatCompact } from "../viewer/words";

  const listing = new Request<Listing>();
  const size = (bytes: number) => formatCompact(bytes).replace(/[kM]?$/, " $&B");

  onMount(() => void listing.send(backend.traces()));
</script>

<section class="stack">
  <h2>Storage</h2>
  <div class="card list">
    {#if listing.value}
      {const { traces, bytes, folder } = $derived(listing.value)}
      <Feature
        title="{count(traces.length, 'trace')}, {size(bytes)}"
        detail="They are in {withTilde(folder, app.desktop.home)}."
      >
        <button onclick={() => app.show({ name: "traces", files: [] })}>Show traces</button>
      </Feature>
    {/if}
    <Setting name="trace.keep_days" value={app.snapshot.numbers.keep_days} />
  </div>
</section>
