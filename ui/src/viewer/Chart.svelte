<!-- The context of each listed model call, and how much came from the cache. A click opens one. -->
<script lang="ts">
  import "uplot/dist/uPlot.min.css";

  import { untrack } from "svelte";
  import { MediaQuery } from "svelte/reactivity";
  import uPlot from "uplot";

  import { context } from "./heads";
  import type { Reading } from "./reading.svelte";
  import { percent, short } from "./words";

  const { reading }: { reading: Reading } = $props();

  const HEIGHT = 84;
  const MOST_BARS = 400;
  const dark = new MediaQuery("prefers-color-scheme: dark");

  const tokensOf = (index: number | undefined) => reading.heads[index ?? -1]?.summary?.tokens;
  const fresh = (index: number) => tokensOf(index)?.input ?? -1;

  const listed = $derived(reading.shown.filter((index) => reading.heads[index]?.summary));
  const perBar = $derived(Math.ceil(listed.length / MOST_BARS));
  /** Of calls that share a bar, it shows the one with the most new tokens. */
  const calls = $derived(
    Array.from({ length: Math.ceil(listed.length / perBar) }, (_, bar) =>
      listed
        .slice(bar * perBar, (bar + 1) * perBar)
        .reduce((best, index) => (fresh(index) > fresh(best) ? index : best)),
    ),
  );
  const counts = $derived(calls.map(tokensOf));
  const most = $derived(Math.max(0, ...counts.map((tokens) => (tokens ? context(tokens) : 0))));
  const selected = $derived(Math.floor(listed.indexOf(reading.selected ?? -1) / perBar));
  let pointed = $state<number>();
  const told = $derived(calls[pointed ?? -1] ?? (selected < 0 ? undefined : reading.selected));
  let width = $state(0);
  let plot = $state.raw<uPlot>();

  function draw(box: HTMLElement) {
    const style = getComputedStyle(box);
    const colour = (name: string) => () => style.getPropertyValue(name);
    const bars = (name: string): uPlot.Series => ({
      paths: uPlot.paths.bars?.({ size: [0.8, 28] }),
      fill: colour(name),
      width: 0,
      points: { show: false },
    });
    const options: uPlot.Options = {
      width: untrack(() => width),
      height: HEIGHT,
      padding: [6, 0, 6, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: (plot) => [-0.5, plot.data[0].length - 0.5] },
        y: { range: (_plot, _least, most) => [0, most] },
      },
      axes: [
        { show: false },
        {
          size: 38,
          gap: 4,
          space: 16,
          font: `10px ${style.fontFamily}`,
          stroke: colour("--soft"),
          grid: { stroke: colour("--line"), width: 1 },
          ticks: { show: false },
          values: (_plot, splits) => splits.map(short),
        },
      ],
      series: [{}, bars("--fresh"), bars("--cached")],
      hooks: {
        setCursor: [({ cursor }) => (pointed = cursor.idx ?? undefined)],
        draw: [markSelected],
      },
    };
    const made = new uPlot(options, [[], [], []], box);
    made.over.addEventListener("click", ({ clientX }) => {
      const index = calls[made.posToIdx(clientX - made.over.getBoundingClientRect().left)];
      if (index !== undefined) reading.choose(index);
    });
    plot = made;
    return () => made.destroy();
  }

  function markSelected(plot: uPlot) {
    if (selected < 0) return;
    const { ctx, bbox } = plot;
    const [x, y, unit] = [
      plot.valToPos(selected, "x", true),
      bbox.top + bbox.height,
      uPlot.pxRatio,
    ];
    ctx.fillStyle = getComputedStyle(plot.root).color;
    ctx.fill(new Path2D(`M${x} ${y}l${4 * unit} ${6 * unit}h${-8 * unit}z`));
  }

  $effect(() => {
    plot?.setData([
      [...counts.keys()],
      counts.map((tokens) => (tokens ? context(tokens) : null)),
      counts.map((tokens) => tokens?.cached || null),
    ]);
  });
  $effect(() => plot?.setSize({ width, height: HEIGHT }));
  $effect(() => {
    void [selected, dark.current];
    plot?.redraw(false);
  });
</script>

{#if most > 0 && counts.filter(Boolean).length > 1}
  {const tokens = $derived(tokensOf(told))}
  <figure>
    <figcaption class="row soft">
      <span class="grow one-line">
        <strong>Context</strong>
        {#if told !== undefined}#{told + 1}{/if}
      </span>
      <span class="fixed"><i class="fresh"></i> {tokens && short(tokens.input)} new</span>
      <span class="fixed">
        <i></i>
        {tokens && percent(tokens.cached, context(tokens))} cached
      </span>
    </figcaption>
    <div
      role="img"
      aria-label="The context of {listed.length} calls, up to {short(most)} tokens"
      bind:clientWidth={width}
      {@attach draw}
    ></div>
  </figure>
{/if}

<style>
  figure {
    --fresh: #4666e6;
    --cached: #7cc7a2;
    padding: 8px 12px 4px 14px;
    border-bottom: 1px solid var(--line);
  }

  @media (prefers-color-scheme: dark) {
    figure {
      --fresh: #7f9bff;
      --cached: #2f7d5a;
    }
  }

  figcaption.row {
    gap: 6px;
  }

  figcaption,
  strong {
    font-size: 11px;
  }

  strong {
    color: var(--text);
  }

  i {
    display: inline-block;
    width: 8px;
    height: 8px;
    border-radius: 2px;
    background: var(--cached);
  }

  .fresh {
    background: var(--fresh);
  }

  div {
    height: 84px;
    overflow: hidden;
    cursor: pointer;
  }

  @media (max-height: 480px) {
    figure {
      display: none;
    }
  }
</style>
