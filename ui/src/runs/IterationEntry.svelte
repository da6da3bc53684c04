<!-- One iteration: what was asked, what the agent did and said, and what the check showed. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Approval, Iteration, RunNote } from "../lib/bindings";
  import { checkLabels } from "../lib/labels";
  import { elapsed } from "../lib/time";
  import Badge from "../parts/Badge.svelte";
  import CheckReport from "../parts/CheckReport.svelte";
  import Decision from "../parts/Decision.svelte";
  import Fold from "../parts/Fold.svelte";
  import Note from "../parts/Note.svelte";
  import Output from "../parts/Output.svelte";
  import Changes from "./Changes.svelte";
  import CheckReports from "./CheckReports.svelte";
  import { changes, spent } from "./cost";
  import Feed from "./Feed.svelte";

  interface Props {
    run: string;
    iteration: Iteration;
    notes: RunNote[];
    /** Unless the files stand at its end already, or cannot be taken there. */
    onundo?: () => void;
    approvals: Approval[];
    latest: boolean;
    /** Whether the run is at work now. */
    live: boolean;
    /** Whether the run draws on an account's quota. */
    hasQuota: boolean;
  }

  const { run, iteration, notes, onundo, approvals, latest, live, hasQuota }: Props = $props();

  // A paused run's agent still finishes its turn.
  const hasProcess = $derived(
    live || app.snapshot.runs.some((it) => it.id === run && it.status === "paused"),
  );

  let fold = $state<{ reveal(): Promise<void> }>();

  export const reveal = () => fold?.reveal();
</script>

<Fold open={latest} bind:this={fold}>
  {#snippet heading()}
    <strong class="fixed">
      {iteration.task === null ? `Iteration ${String(iteration.number)}` : iteration.position}
    </strong>
    <span class="soft small grow one-line">
      {[
        iteration.task,
        (iteration.ended_at !== null || live) && elapsed(iteration, app.now),
        iteration.work && changes(iteration.work),
        iteration.check?.tests?.words,
      ]
        .filter(Boolean)
        .join(" · ")}
    </span>
    {#if iteration.check?.status === "passed" && iteration.work?.findings.some((it) => it.tampering)}
      <Badge label={{ text: "Pass not verified", tone: "bad" }} />
    {:else if iteration.check}
      <Badge label={checkLabels[iteration.check.status]} />
    {/if}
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
    {#if notes.length > 0}
      <dt>Your note</dt>
      <dd class="answer">{notes.map((note) => note.text).join("\n")}</dd>
    {/if}
    <dt>Activity</dt>
    <dd>
      {#key run}
        <Feed {run} iteration={iteration.number} live={hasProcess && iteration.ended_at === null} />
      {/key}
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
    {#if iteration.work}
      <dt>Changes</dt>
      <dd><Changes {run} iteration={iteration.number} work={iteration.work} /></dd>
    {/if}

    {#if iteration.check}
      <dt>{iteration.checks.length > 1 ? "Checks" : "Check"}</dt>
      <dd class="stack"><CheckReports checks={iteration.checks} /></dd>
    {/if}

    {#if iteration.work?.original_check}
      <dt>Original tests</dt>
      <dd class="stack"><CheckReport check={iteration.work.original_check} /></dd>
    {/if}

    {#if iteration.ended_at !== null}
      <dt>Cost</dt>
      <dd class="row wrap">
        <span class="grow">{spent(iteration.cost, hasQuota)}</span>
        {#if onundo}<button class="chip" onclick={onundo}>Go back to here…</button>{/if}
      </dd>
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
