<!-- The runs that match a filter, newest first, beside the chosen one. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { RunSummary } from "../lib/bindings";
  import { standing } from "../lib/labels";
  import { folderName } from "../lib/paths";
  import { moment } from "../lib/time";
  import Empty from "../parts/Empty.svelte";
  import Icon from "../parts/Icon.svelte";
  import Note from "../parts/Note.svelte";
  import PendingRequest from "../parts/PendingRequest.svelte";
  import DeleteDialog from "../runs/review/DeleteDialog.svelte";
  import RunDetail from "../runs/RunDetail.svelte";
  import { count } from "../viewer/words";

  const PAGE = 50;

  const { chosen }: { chosen: string | null } = $props();
  let listed = $state(PAGE);
  let filter = $state("");
  /** The runs to delete, while the dialog asks. */
  let deleting = $state.raw<string[]>();

  const runs = $derived(app.snapshot.runs);
  const words = $derived(filter.toLowerCase().split(/\s+/).filter(Boolean));
  const matching = $derived(words.length > 0 ? runs.filter(matches) : runs);
  const deletable = $derived(matching.filter((run) => run.outcome !== null));
  const shown = $derived(
    runs.find((run) => run.id === chosen) ??
      runs.find((run) => run.status === "needs_you") ??
      runs.find((run) => run.outcome === null) ??
      runs[0],
  );

  function matches(run: RunSummary): boolean {
    const facts = [run.task, folderName(run.dir), run.branch, run.id, standing(run).text];
    const text = facts.join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  }

  const newLoop = () => app.show({ name: "new", project: null });

  // Settle on one run, so that another never slides under a click meant for this one.
  $effect(() => {
    if (shown && chosen === null) app.page = { name: "runs", run: shown.id };
  });
</script>

<div class="runs">
  {#if runs.length > 0}
    <nav aria-label="Runs">
      <button onclick={newLoop}><Icon name="plus" /> New loop</button>
      {#if runs.length > 1 || filter}
        <input
          id="run-filter"
          type="text"
          aria-label="Filter the runs by task, project or status"
          placeholder="Filter: task, project, status"
          autocomplete="off"
          bind:value={filter}
        />
      {/if}
      {#each matching.slice(0, listed) as run (run.id)}
        <button
          class="run"
          aria-current={run === shown}
          onclick={() => {
            app.show({ name: "runs", run: run.id });
          }}
        >
          <span class="one-line">{run.task}</span>
          <span class="row small soft">
            <span class="grow one-line">{folderName(run.dir)}</span>
            <span class="fixed">{moment(run.started_at, app.now)}</span>
          </span>
          <span class="status small {standing(run).tone}">
            {standing(run).text}
            {#if run.outcome === null && run.iterations > 0}
              · {run.position}
            {/if}
          </span>
        </button>
      {:else}
        <p class="soft small">No run matches.</p>
      {/each}
      {#if matching.length > listed}
        <button class="quiet" onclick={() => (listed += PAGE)}>Show older runs</button>
      {/if}
      {#if words.length > 0 && deletable.length > 0}
        <button class="quiet" onclick={() => (deleting = deletable.map((run) => run.id))}>
          Delete {count(deletable.length, "run")}…
        </button>
      {/if}
    </nav>
  {/if}
  {#key shown?.id}
    <div class="page">
      {#each app.snapshot.pending.filter((it) => it.run === null) as approval (approval.id)}
        <PendingRequest {approval} />
      {/each}
      {#each app.snapshot.unreadable_runs as sentence, index (index)}
        <Note tone="warning">{sentence}</Note>
      {/each}
      {#if shown}
        <RunDetail run={shown} ondelete={() => (deleting = [shown.id])} />
      {:else}
        <h1>Runs</h1>
        <Empty icon="loop" title="No runs yet">
          <p>
            Start a loop, and each iteration's prompt, answer and check appear here as they happen.
            With the guard on, your own conversations appear here too.
          </p>
          <button class="primary" onclick={newLoop}>New loop</button>
        </Empty>
      {/if}
    </div>
  {/key}
</div>

{#if deleting}<DeleteDialog runs={deleting} onclose={() => (deleting = undefined)} />{/if}

<style>
  .runs {
    display: flex;
    flex: 1;
    min-height: 0;
  }

  .page {
    gap: 16px;
    padding-inline: 22px;
  }

  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: 216px;
    padding: 8px;
    overflow: auto;
    border-right: 1px solid var(--line);
  }

  .runs:has(:global(.wide-changes)) nav {
    display: none;
  }

  input {
    flex: none;
    margin-block: 4px;
  }

  nav p {
    padding: 8px 10px;
  }

  .run {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 1px;
    padding: 8px 10px;
    border: 0;
    background-color: transparent;
    text-align: left;
  }

  .run[aria-current="true"] {
    background-color: var(--hover);
  }

  .run .soft {
    font-weight: 400;
  }

  .status {
    color: var(--tone);
  }

  @container (max-width: 640px) {
    .runs {
      flex-direction: column;
    }

    nav {
      flex-direction: row;
      width: auto;
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }

    input {
      width: 120px;
    }

    .run {
      width: 180px;
      padding-block: 4px;
    }

    .run .soft {
      display: none;
    }
  }
</style>
