<!-- One pool: a bar and a sentence for each window, and their history. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Period, QuotaPool, QuotaSeries, QuotaWindowStatus } from "../lib/bindings";
  import { moment } from "../lib/time";
  import Chart from "./Chart.svelte";
  import Drop from "./Drop.svelte";

  interface Props {
    pool: QuotaPool;
    series: QuotaSeries[];
    hours: number;
  }

  const { pool, series, hours }: Props = $props();

  let selected = $state.raw<Period>();

  // Fractions come as 32-bit floats, in which a fifth is a little over 20%.
  const isLow = ({ remaining, forecast, reset_passed }: QuotaWindowStatus) =>
    !reset_passed &&
    remaining !== null &&
    (remaining * 100 - 1e-4 <= app.snapshot.numbers.threshold || forecast?.kind === "runs_out");
</script>

<section class="card list" aria-label={pool.name}>
  <div class="windows">
    {#each pool.windows as window, index (window.id)}
      <div class="stack" style:--tone="var(--window-{index % 3})">
        <p class="row">
          <strong class="grow">{window.name}</strong>
          {#if window.forecast?.kind === "runs_out" && window.resets_at}
            <span class="soft small fixed">resets {moment(window.resets_at, app.now)}</span>
          {/if}
        </p>
        <div class={["bar", { stale: window.stale }]} aria-hidden="true">
          <div
            style:width="{window.reset_passed && window.stale ? 0 : (window.remaining ?? 0) * 100}%"
          ></div>
        </div>
        <p class={{ low: isLow(window) }}>{window.summary}</p>
      </div>
    {/each}
  </div>
  {#if series.length > 0}
    <Chart {pool} {series} {hours} onselect={(period: Period) => (selected = period)} />
    <Drop {series} bind:period={selected} />
  {/if}
</section>

<style>
  section {
    --window-0: #4666e6;
    --window-1: #1b9a6c;
    --window-2: #b457c8;
  }

  @media (prefers-color-scheme: dark) {
    section {
      --window-0: #7f9bff;
      --window-1: #4fc596;
      --window-2: #d491e3;
    }
  }

  .windows {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(240px, 1fr));
    gap: 14px 28px;
  }

  .stack {
    gap: 5px;
  }

  .bar,
  .bar div {
    height: 8px;
    border-radius: 4px;
    background: var(--hover);
  }

  .bar div {
    background: var(--tone);
  }

  .stale {
    opacity: 0.45;
  }

  .low {
    color: var(--warning);
    font-weight: 500;
  }
</style>
