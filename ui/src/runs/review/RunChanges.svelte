<!-- Every file that a run has changed, for the user to read and to keep or drop. -->
<script lang="ts">
  import * as backend from "../../lib/backend";
  import type { ReviewedFile, RunSummary, Undo } from "../../lib/bindings";
  import { Request } from "../../lib/request.svelte";
  import ProblemNote from "../../parts/ProblemNote.svelte";
  import { count, formatNumber } from "../../viewer/words";
  import UndoDialog from "../UndoDialog.svelte";
  import { undoRequest } from "../undoRequest";
  import ReviewedFileRow from "./ReviewedFile.svelte";

  const PAGE = 100;
  /** Diffs are open from the start until they add up to so many changed lines. */
  const OPEN_LINES = 300;
  const MOST_OPEN = 10;
  const FILTER_FROM = 10;

  /** `undos` counts those that were made elsewhere on the page. */
  const { run, undos }: { run: RunSummary; undos: number } = $props();

  const changes = new Request<ReviewedFile[]>();
  const toggled = new Request<Undo>();
  let filter = $state("");
  let listed = $state(PAGE);
  let wide = $state(false);
  /** An undo of one file that has more to it than that file's going or coming back. */
  let confirming = $state<{ to: number; path: string }>();

  const id = $derived(run.id);
  // Each snapshot brings a new `run`, but only these change its files.
  const revision = $derived([run.ended_at, run.undone_to, run.out_of_date, undos].join());
  const files = $derived(changes.value ?? []);
  const kept = $derived(files.filter((file) => !file.dropped));
  const matching = $derived.by(() => {
    const wanted = filter.trim().toLowerCase();
    return files.filter((it) => `${it.path} ${it.marks.join(" ")}`.toLowerCase().includes(wanted));
  });
  const open = $derived.by(() => {
    let room = OPEN_LINES;
    return kept.slice(0, MOST_OPEN).filter((file) => {
      const size = (file.added ?? Infinity) + (file.removed ?? 0);
      if (size > room) return false;
      room -= size;
      return true;
    });
  });

  const sum = (side: "added" | "removed") =>
    formatNumber(kept.reduce((total, file) => total + (file[side] ?? 0), 0));
  const load = () => changes.send(backend.runChanges(id, null));

  $effect(() => {
    if (revision) void load();
  });

  async function toggle({ path, dropped }: ReviewedFile) {
    const to = dropped ? run.iterations : 0;
    const request = undoRequest(to, [path]);
    const plan = await toggled.send(backend.planUndo(id, request));
    if (!plan) return;
    const remarks = [...plan.mine, ...plan.only_copies, ...plan.set_aside];
    if (remarks.length > 0 || plan.changes.length === 0) {
      confirming = { to, path };
    } else {
      await toggled.send(backend.undo(id, request));
      await load();
    }
  }
</script>

<!-- A file may have been dropped in a terminal meanwhile. -->
<svelte:window onfocus={load} />

<section class={["stack", { "wide-changes": wide }]} aria-label="Changes">
  <div class="row wrap">
    <h2>Changes</h2>
    <span class="soft small grow">
      {#if changes.value}
        {count(kept.length, "file")}, +{sum("added")} −{sum("removed")}
        {#if files.length > kept.length}· {formatNumber(files.length - kept.length)} dropped{/if}
      {:else if !changes.problem}
        Loading…
      {/if}
    </span>
    {#if files.length >= FILTER_FROM}
      <input
        id="file-filter"
        type="text"
        aria-label="Filter the files"
        placeholder="Filter by path or mark"
        autocomplete="off"
        bind:value={filter}
      />
    {/if}
    {#if files.length > 0}
      <button class="chip" onclick={() => (wide = !wide)}>
        {wide ? "Show the runs" : "Full width"}
      </button>
    {/if}
  </div>
  {#if changes.problem}<ProblemNote problem={changes.problem} onretry={load} />{/if}
  {#if toggled.problem}<ProblemNote problem={toggled.problem} />{/if}
  {#if matching.length > 0}
    <ul class="card">
      {#each matching.slice(0, listed) as file, index (file.path.includes("\ufffd") ? index : file.path)}
        <ReviewedFileRow
          run={id}
          {file}
          open={open.includes(file)}
          busy={toggled.busy}
          ontoggle={run.undone_to === 0 ? undefined : () => void toggle(file)}
        />
      {/each}
    </ul>
  {:else if changes.value}
    <p class="soft">{files.length > 0 ? "No file matches." : "The run changed no file."}</p>
  {/if}
  {#if matching.length > listed}
    <button class="quiet" onclick={() => (listed += PAGE)}>
      Show more ({count(matching.length - listed, "file")} left)
    </button>
  {/if}
</section>

{#if confirming}
  <UndoDialog
    run={id}
    to={confirming.to}
    path={confirming.path}
    interrupted={false}
    onclose={() => {
      confirming = undefined;
      void load();
    }}
  />
{/if}

<style>
  ul {
    overflow: hidden;
  }

  #file-filter {
    width: 180px;
  }
</style>
