<!-- The window that a run would use, or a list to pick from when that is not clear. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { WindowStatus } from "../lib/bindings";
  import { panelLabels } from "../lib/labels";
  import { withTilde } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Icon from "../parts/Icon.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";

  interface Props {
    dir: string;
    onchange: (window: WindowStatus | undefined) => void;
  }

  const { dir, onchange }: Props = $props();

  const own = new Request<WindowStatus>();
  const all = new Request<WindowStatus[]>();
  let picked = $state<string>();

  const unclear = $derived(["ambiguous_window", "no_window"].includes(own.problem?.code ?? ""));
  const offered = $derived(unclear ? (all.value ?? []) : []);
  const looking = $derived(unclear ? !(all.value ?? all.problem) : !(own.value ?? own.problem));

  /** Tells apart windows whose titles are alike. */
  function whereabouts({ folders, remote }: WindowStatus): string {
    if (remote) return [remote, ...folders].join(" · ");
    return folders.map((folder) => withTilde(folder, app.desktop.home)).join(", ");
  }

  $effect(() => own.poll(() => backend.windowFor(dir), 2000));
  $effect(() => (unclear ? all.poll(backend.windows, 2000) : undefined));
  $effect(() => {
    onchange(own.value ?? offered.find((window) => window.id === picked));
  });
</script>

{#if looking}
  <!-- As tall as the usual answer, so that the fields below stay where they are. -->
  <p class="line row small soft" aria-busy="true">
    <Icon name="window" size={14} /> Looking for its window…
  </p>
{:else if own.value?.problem}
  <ProblemNote problem={own.value.problem} />
{:else if own.value}
  <p class="line row small soft">
    <Icon name="window" size={14} />
    <span class="one-line">Runs in {own.value.title}</span>
    <Badge label={panelLabels[own.value.state]} />
  </p>
{:else if own.problem && offered.length > 0}
  <Note tone="warning">{own.problem.message} Choose the window to use.</Note>
  <div class="card list" role="radiogroup" aria-label="Window">
    {#each offered as window (window.id)}
      <label class="row">
        <input type="radio" name="window" value={window.id} required bind:group={picked} />
        <span class="grow names">
          <span class="one-line">{window.title}</span>
          {#if whereabouts(window)}<span class="soft small">{whereabouts(window)}</span>{/if}
        </span>
        {#if window.run}<span class="soft small">has a run</span>{/if}
        <Badge label={panelLabels[window.state]} />
      </label>
    {/each}
  </div>
{:else if own.problem && own.problem.message !== app.snapshot.problem?.message}
  <ProblemNote problem={own.problem} />
{/if}

<style>
  .line {
    height: 20px;
  }

  .names {
    display: flex;
    flex-direction: column;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
