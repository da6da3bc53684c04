<!-- The conversations that ran while a pool's quota fell. -->
<script lang="ts">
  import IndexingProgress from "../history/IndexingProgress.svelte";
  import Skipped from "../history/Skipped.svelte";
  import Table from "../history/Table.svelte";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { DropReport, Period, QuotaSeries } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import { moment } from "../lib/time";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import { percent } from "../viewer/words";

  let { series, period = $bindable() }: { series: QuotaSeries[]; period?: Period } = $props();

  const report = new Request<DropReport>();
  let chosen = $state<string>();
  const window = $derived(chosen ?? series[0]?.window ?? "");
  const account = $derived(series[0]?.account ?? null);

  /** Over several resets, more than all of it can go. */
  const amount = (dropped: number) =>
    dropped > 1 ? `${dropped.toFixed(1)} times the quota` : `${percent(dropped, 1)} of the quota`;

  function explanation(unexplained: number): string {
    if (unexplained === 0) return "Each fall came while something ran on this computer.";
    if (unexplained >= 1) return "No conversation that Perigee can read here explains that.";
    return `At least ${percent(unexplained, 1)} of that is not explained by any conversation that Perigee can read here.`;
  }

  $effect(() => {
    report.clear();
    if (period) void report.send(backend.explainDrop({ window, account, ...period }));
  });
</script>

<div class="stack">
  <div class="row wrap">
    {#if period}
      <h2 class="grow">
        {#if report.value}
          From {moment(report.value.since, app.now)} to {moment(report.value.until, app.now)}
        {/if}
      </h2>
      {#if series.length > 1}
        <Tabs
          label="Window"
          options={series.map((one) => [one.name, one.window] as const)}
          chosen={window}
          onchoose={(id: string) => (chosen = id)}
        />
      {/if}
      <button class="chip" onclick={() => (period = undefined)}>Close</button>
    {:else}
      <button class="chip" onclick={() => (period = { since: null, until: null })}>
        What used it lately?
      </button>
    {/if}
  </div>
  {#if report.problem}
    <ProblemNote problem={report.problem} />
  {:else if report.value}
    {const { dropped, unexplained, conversations, note, encrypted, warnings } = $derived(
      report.value,
    )}
    <p>
      {#if dropped === null}
        There are too few readings from then to say how much went.
      {:else if unexplained === null}
        The quota did not fall then.
      {:else}
        <strong>{amount(dropped)} went.</strong>
        {explanation(unexplained)}
      {/if}
    </p>
    {#if conversations.length > 0}
      <Table by="conversation" rows={conversations} />
    {:else}
      <p class="soft">No conversation that it can read used this pool then.</p>
    {/if}
    <p class="soft small">{note}</p>
    <Skipped {encrypted} {warnings} />
  {:else if period}
    <IndexingProgress />
  {/if}
</div>
