<!-- One run, live: where it stands, its controls, and each iteration. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Iteration, Run, RunSummary } from "../lib/bindings";
  import { checkLabels, goals, runLabels, type Tone } from "../lib/labels";
  import { folderName, withTilde } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import { elapsed } from "../lib/time";
  import Badge from "./Badge.svelte";
  import CheckReport from "./CheckReport.svelte";
  import Fold from "./Fold.svelte";
  import Icon from "./Icon.svelte";
  import IterationEntry from "./IterationEntry.svelte";
  import PendingRequest from "./PendingRequest.svelte";
  import ProblemNote from "./ProblemNote.svelte";
  import Sentence from "./Sentence.svelte";

  const { run }: { run: RunSummary } = $props();

  const detail = new Request<Run>();
  let copied = $state(false);

  const halted = $derived(run.status === "paused" || run.status === "interrupted");
  const live = $derived(run.outcome === null && !halted);
  const pending = $derived(app.snapshot.pending.filter((it) => it.run === run.id));
  const history = $derived(detail.value?.history ?? []);
  const firstCheck = $derived(detail.value?.first_check);
  const decided = $derived(detail.value?.approvals.filter((it) => it.state !== "pending") ?? []);

  // Each snapshot brings a new `run`, so this follows every change to the store.
  $effect(() => void detail.send(backend.run(run.id)));

  function tone(iteration: Iteration | undefined): Tone | undefined {
    if (!iteration) return undefined;
    if (iteration.check) return checkLabels[iteration.check.status].tone;
    return iteration.number === run.iterations ? runLabels[run.status].tone : "neutral";
  }

  async function copyPrompt() {
    copied = await app.perform({ name: "copy_prompt", run: run.id });
    setTimeout(() => (copied = false), 2000);
  }

  const control = (name: "pause" | "resume" | "cancel") => app.perform({ name, run: run.id });
</script>

<header class="stack">
  <div class="row">
    <h1 class="grow" title={run.task}>{run.task}</h1>
    <Badge label={runLabels[run.status]} />
  </div>
  <p class="soft small">
    <span title={withTilde(run.dir, app.desktop.home)}>{folderName(run.dir)}</span>
    · {goals[run.until]}
    {#if !halted}· {elapsed(run, app.now)}{/if}
    · <code>{run.id}</code>
  </p>
  <div class="steps" aria-hidden="true">
    {#each { length: run.max_iterations }, index (index)}
      <span class={tone(history[index])}></span>
    {/each}
  </div>
  <p role="status">
    {#if run.iterations > 0 && run.outcome === null}
      <strong>Iteration {run.iterations} of {run.max_iterations}.</strong>
    {/if}
    {#if pending.length === 0 && run.activity !== run.problem?.message}<Sentence
        text={run.activity}
      />{/if}
  </p>
  <div class="row wrap">
    {#if run.outcome === null}
      <button class={{ primary: halted }} onclick={() => control(halted ? "resume" : "pause")}>
        <Icon name={halted ? "play" : "pause"} />
        {halted ? "Resume" : "Pause"}
      </button>
      <button onclick={() => control("cancel")}><Icon name="stop" /> Cancel</button>
    {/if}
    <button title="Copy the continuation prompt" onclick={copyPrompt}>
      <Icon name={copied ? "tick" : "copy"} />
      {copied ? "Copied" : "Copy prompt"}
    </button>
  </div>
</header>

{#each pending as approval (approval.id)}
  <PendingRequest {approval} />
{/each}
{#if run.problem}<ProblemNote problem={run.problem} />{/if}
{#if detail.problem}<ProblemNote problem={detail.problem} />{/if}

{#if firstCheck ?? history.length > 0}
  <div class="card list">
    {#if firstCheck}
      <Fold open={history.length === 0}>
        {#snippet heading()}
          <strong class="grow">Before the first prompt</strong>
          <Badge label={checkLabels[firstCheck.status]} />
        {/snippet}
        <CheckReport check={firstCheck} named />
      </Fold>
    {/if}
    {#each history as iteration (iteration.number)}
      <IterationEntry
        {iteration}
        {live}
        approvals={decided.filter((it) => it.iteration === iteration.number)}
        latest={iteration === history.at(-1)}
      />
    {/each}
  </div>
{/if}

<style>
  h1 {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }

  .steps {
    display: flex;
    margin: 4px 0;
  }

  .steps span {
    flex: 1;
    height: 5px;
    border-radius: 3px;
    background: var(--tone, var(--line));
  }

  .steps span + span {
    margin-left: min(3px, 0.4%);
  }
</style>
