<!-- One iteration: what was asked, what the agent did and said, and what the check showed. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Approval, Iteration } from "../lib/bindings";
  import { checkLabels } from "../lib/labels";
  import { elapsed } from "../lib/time";
  import Badge from "./Badge.svelte";
  import CheckReport from "./CheckReport.svelte";
  import Decision from "./Decision.svelte";
  import Fold from "./Fold.svelte";
  import Note from "./Note.svelte";
  import Output from "./Output.svelte";

  interface Props {
    iteration: Iteration;
    approvals: Approval[];
    latest: boolean;
    /** Whether the run is at work now. */
    live: boolean;
  }

  const { iteration, approvals, latest, live }: Props = $props();
</script>

<Fold open={latest}>
  {#snippet heading()}
    <strong>Iteration {iteration.number}</strong>
    <span class="soft small grow">
      {#if iteration.ended_at !== null || live}{elapsed(iteration, app.now)}{/if}
    </span>
    {#if iteration.check}<Badge label={checkLabels[iteration.check.status]} />{/if}
  {/snippet}
  <dl>
    <dt>Prompt</dt>
    <dd>
      <Fold open={false}>
        {#snippet heading()}
          <span class="soft one-line">{iteration.prompt.slice(0, 200)}</span>
        {/snippet}
        <Output label="Prompt" text={iteration.prompt} />
      </Fold>
    </dd>
    {#if approvals.length > 0}
      <dt>Approvals</dt>
      <dd class="stack">
        {#each approvals as approval (approval.id)}<Decision {approval} />{/each}
      </dd>
    {/if}
    <dt>Answer</dt>
    <dd class="stack">
      {#if iteration.answer}
        <p class="answer">{iteration.answer}</p>
      {:else}
        <p class="soft">{live && latest && !iteration.check ? "None yet." : "None."}</p>
      {/if}
      {#if iteration.note}<Note tone="warning">For the agent: {iteration.note}</Note>{/if}
    </dd>
    {#if iteration.check}
      <dt>Check</dt>
      <dd class="stack"><CheckReport check={iteration.check} named /></dd>
    {/if}
  </dl>
</Fold>

<style>
  dl {
    display: grid;
    grid-template-columns: 68px minmax(0, 1fr);
    gap: 10px;
    align-items: start;
    line-height: 20px;
  }

  dt {
    color: var(--soft);
    font-size: 12px;
  }

  dd :global(button) {
    min-height: 20px;
  }

  .answer {
    white-space: pre-wrap;
  }
</style>
