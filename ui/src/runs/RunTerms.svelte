<!-- The ways on for a run that its quota or its limits hold back. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { RunSummary } from "../lib/bindings";
  import Note from "../parts/Note.svelte";
  import TermsDialog from "./TermsDialog.svelte";

  const { run }: { run: RunSummary } = $props();

  let changing = $state(false);

  const canChange = $derived(
    run.outcome === null || run.resumable || run.outcome === "max_iterations",
  );
</script>

{#snippet change()}
  <button onclick={() => (changing = true)}>Change limits or model…</button>
{/snippet}

{#if canChange && run.quota_wait}
  <Note tone="warning">
    {#if run.quota_wait === "reserve"}
      The run is held back to keep some of your quota for you. It can go on without that reserve.
    {:else}
      The run's model has no quota left. Another model may have some.
    {/if}
    {#snippet buttons()}
      {#if run.quota_wait === "reserve"}
        <button class="primary" onclick={() => app.perform({ name: "go_on_anyway", run: run.id })}>
          Go on anyway
        </button>
      {/if}
      {@render change()}
    {/snippet}
  </Note>
{:else if canChange}
  <div class="row">{@render change()}</div>
{/if}
{#if changing}<TermsDialog {run} onclose={() => (changing = false)} />{/if}
