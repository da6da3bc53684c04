<!-- Where the tokens went, and what wasted them. -->
<script lang="ts" module>
  import type { UsageGrouping } from "../lib/bindings";

  // They stay as they were chosen while a conversation is looked at.
  let by = $state<UsageGrouping>("day");
  let days = $state<number | null>(30);
</script>

<script lang="ts">
  import Days from "../history/Days.svelte";
  import ExportResult from "../history/ExportResult.svelte";
  import IndexingProgress from "../history/IndexingProgress.svelte";
  import Skipped from "../history/Skipped.svelte";
  import Table from "../history/Table.svelte";
  import { formatTally, formatTokens } from "../history/tokens";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { UsageReport } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Empty from "../parts/Empty.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Sentence from "../parts/Sentence.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import { percent } from "../viewer/words";

  const PERIODS = [
    ["Today", 1],
    ["7 days", 7],
    ["30 days", 30],
    ["All", null],
  ] as const;
  const GROUPINGS = [
    ["Day", "day"],
    ["Project", "project"],
    ["Model", "model"],
    ["Conversation", "conversation"],
  ] as const;

  const usage = new Request<UsageReport>();
  const saved = new Request<string | null>();
  const today = $derived(new Date(app.now).toDateString());
  const period = $derived.by(() => {
    const now = new Date(today);
    const start = days && new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days);
    return { since: start ? start.toISOString() : null, until: null };
  });

  $effect(() => usage.poll(() => backend.usage(by, period), 15_000));
</script>

<div class="page">
  <header class="row wrap">
    <h1 class="grow">Usage</h1>
    <Tabs
      label="Period"
      options={PERIODS}
      chosen={days}
      onchoose={(it: number | null) => (days = it)}
    />
  </header>

  {#if usage.problem}
    <ProblemNote problem={usage.problem} />
  {:else if !usage.value}
    <IndexingProgress />
  {:else}
    {const report = $derived(usage.value)}
    {const { input, cached, output } = $derived(report.tokens)}
    {#if report.rows.length === 0}
      <Empty icon="bars" title="No tokens were measured in this period">
        <p>What you do in Antigravity on this computer appears here by itself.</p>
      </Empty>
    {:else}
      <dl class="row wrap">
        {#each [["Tokens", formatTally(report.tokens)], ["Uncached input", formatTokens(input)], ["Input from the cache", percent(cached ?? 0, (cached ?? 0) + (input ?? 0))], ["Output", formatTokens(output)]] as [name, value] (name)}
          <div>
            <dt class="soft small">{name}</dt>
            <dd>{value}</dd>
          </div>
        {/each}
      </dl>
      <section class="stack">
        <div class="row wrap">
          <Tabs
            label="Grouped by"
            options={GROUPINGS}
            chosen={by}
            onchoose={(it: UsageGrouping) => (by = it)}
          />
          <span class="grow"></span>
          {#each ["CSV", "JSON"] as format (format)}
            <button
              class="chip"
              onclick={() => saved.send(backend.exportUsage(by, period, format === "CSV"))}
            >
              Export {format}
            </button>
          {/each}
        </div>
        <ExportResult request={saved} />
        {#if report.by === "day" && days !== 1}<Days rows={report.rows} since={report.since} />{/if}
        <Table by={report.by} rows={report.by === "day" ? report.rows.toReversed() : report.rows} />
        <p class="soft small">
          These are the counts that Antigravity stored on this computer. How Google weighs them
          against the quota is not public. A + means that more was spent than was measured.
        </p>
      </section>
    {/if}
    {#if report.wasteful.length > 0}
      <section class="stack">
        <h2>Where tokens may have been wasted</h2>
        <ul class="card list">
          {#each report.wasteful as { id, title, wastes } (id)}
            <li>
              <div class="row">
                <strong class="grow one-line">{title}</strong>
                <button class="chip" onclick={() => app.show({ name: "conversation", id })}>
                  Open
                </button>
              </div>
              {#each wastes as waste, index (index)}<p class="soft">
                  <Sentence text={waste.message} />
                </p>{/each}
            </li>
          {/each}
        </ul>
      </section>
    {/if}
    <Skipped encrypted={report.encrypted} warnings={report.warnings} />
  {/if}
</div>

<style>
  dl {
    gap: 12px 40px;
  }

  dd {
    font-size: 22px;
    font-weight: 600;
    line-height: 1.2;
  }
</style>
