<!-- Trace files in the viewer. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Export } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Icon from "../parts/Icon.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import MaskedCopyDialog from "./MaskedCopyDialog.svelte";
  import { OpenTrace } from "./openTrace.svelte";
  import Viewer from "../viewer/Viewer.svelte";

  const { files }: { files: string[] } = $props();

  const trace = new Request<OpenTrace>();
  const shared = new Request<Export | null>();

  async function share(opened: OpenTrace) {
    await shared.send(opened.share());
    app.problem = shared.problem;
  }

  onMount(() => {
    const opening = trace.send(OpenTrace.open(files));
    return () => void opening.then((opened) => opened?.close());
  });
</script>

{#if trace.value}
  {const opened = $derived(trace.value)}
  <Viewer source={opened} copy={backend.copy}>
    {#snippet buttons()}
      {#if opened.live}<Badge label={{ text: "Live", tone: "active" }} />{/if}
      <button disabled={shared.busy} onclick={() => share(opened)}>
        <Icon name="share" /> Share…
      </button>
    {/snippet}
  </Viewer>
{:else}
  <div class="page">
    <h1>Trace</h1>
    {#if trace.problem}
      <ProblemNote problem={trace.problem} />
    {:else}
      <p class="soft" role="status">Opening…</p>
    {/if}
  </div>
{/if}

{#if shared.value}<MaskedCopyDialog copy={shared.value} onclose={() => shared.clear()} />{/if}
