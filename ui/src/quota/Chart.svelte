<!-- What was left of a pool's windows over time, with their resets and their forecasts. -->
<script lang="ts">
  import "uplot/dist/uPlot.min.css";

  import { untrack } from "svelte";
  import { MediaQuery } from "svelte/reactivity";
  import uPlot from "uplot";

  import { app } from "../lib/app.svelte";
  import type { Period, QuotaPool, QuotaSeries } from "../lib/bindings";
  import { moment } from "../lib/time";
  import { forecastLine, historyLine, resetTimes } from "./lines";

  interface Props {
    pool: QuotaPool;
    series: QuotaSeries[];
    /** How far back it reaches. */
    hours: number;
    /** The user has dragged across this period. */
    onselect: (period: Period) => void;
  }

  const { pool, series, hours, onselect }: Props = $props();

  const HEIGHT = 150;
  /** The share of `hours` that is shown of the future. */
  const AHEAD = 0.4;
  const dark = new MediaQuery("prefers-color-scheme: dark");

  const ids = $derived(pool.windows.map((window) => window.id).join());
  const windows = $derived(
    pool.windows.map((window) => ({
      window,
      samples: series.find((one) => one.window === window.id)?.samples ?? [],
    })),
  );
  const now = $derived(Math.ceil(app.now / 60_000) * 60);
  let width = $state(0);
  let pointed = $state<string>();
  let plot = $state.raw<uPlot>();

  function draw(box: HTMLElement) {
    const style = getComputedStyle(box);
    const colour = (name: string) => () => style.getPropertyValue(name);
    const axis: uPlot.Axis = {
      font: `11px ${style.fontFamily}`,
      stroke: colour("--soft"),
      ticks: { show: false },
    };
    const lines = ids.split(",").flatMap((_, index): uPlot.Series[] => {
      const stroke = colour(`--window-${index % 3}`);
      return [
        { stroke, width: 2, points: { size: 4, fill: stroke, show: false, filter: lonePoints } },
        { stroke, width: 1.5, dash: [4, 4], points: { show: false } },
      ];
    });
    const options: uPlot.Options = {
      width: untrack(() => width),
      height: HEIGHT,
      padding: [12, 4, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 } },
      scales: {
        x: { range: () => [now - hours * 3600, now + hours * 3600 * AHEAD] },
        y: { range: [0, 100] },
      },
      axes: [
        { ...axis, size: 26, space: 80, grid: { show: false }, values: times },
        {
          ...axis,
          size: 42,
          splits: [0, 50, 100],
          grid: { stroke: colour("--line"), width: 1 },
          values: (_plot, splits) => splits.map((percent) => `${percent}%`),
        },
      ],
      series: [{}, ...lines],
      hooks: { drawAxes: [(plot) => mark(plot, style)], setCursor: [point], setSelect: [select] },
    };
    const made = new uPlot(options, [[], ...lines.map(() => [])], box);
    plot = made;
    return () => made.destroy();
  }

  function times(_plot: uPlot, splits: number[], _axis: number, _space: number, step: number) {
    const format: Intl.DateTimeFormatOptions =
      step < 86_400 ? { hour: "numeric", minute: "2-digit" } : { month: "short", day: "numeric" };
    return splits.map((time) => new Date(time * 1000).toLocaleString(undefined, format));
  }

  /** Readings that no line leads to or from. */
  function lonePoints({ data }: uPlot, line: number) {
    const known = [...(data[line] ?? []).entries()].filter(([, value]) => value !== undefined);
    const isLone = (at: number) => (known[at - 1]?.[1] ?? known[at + 1]?.[1] ?? null) === null;
    return known.filter(([, value], at) => value !== null && isLone(at)).map(([index]) => index);
  }

  /** Shades the future, and puts a triangle above each reset. */
  function mark(plot: uPlot, style: CSSStyleDeclaration) {
    const { ctx, bbox } = plot;
    const [right, unit] = [bbox.left + bbox.width, uPlot.pxRatio];
    const place = (time: number) => plot.valToPos(time, "x", true);
    ctx.save();
    ctx.fillStyle = style.getPropertyValue("--hover");
    ctx.fillRect(place(now), bbox.top, right - place(now), bbox.height);
    for (const [index, { window, samples }] of windows.entries()) {
      ctx.fillStyle = style.getPropertyValue(`--window-${index % 3}`);
      for (const x of resetTimes(samples, window).map(place)) {
        const triangle = `M${x} ${bbox.top - 2 * unit}l${4 * unit} ${-6 * unit}h${-8 * unit}z`;
        if (x >= bbox.left && x <= right) ctx.fill(new Path2D(triangle));
      }
    }
    ctx.restore();
  }

  function select(plot: uPlot) {
    const { left, width } = plot.select;
    const time = (x: number) => new Date(plot.posToVal(x, "x") * 1000).toISOString();
    if (width > 0) onselect({ since: time(left), until: time(left + width) });
  }

  function point(plot: uPlot) {
    const left = plot.cursor.left ?? -1;
    const time = plot.posToVal(left, "x") * 1000;
    const values = windows.flatMap(({ window, samples }) => {
      const sample = samples.findLast(({ since }) => Date.parse(since) <= time);
      if (!sample) return [];
      const readAt = new Date(Math.min(time, Date.parse(sample.until))).toISOString();
      return `${window.name}: ${Math.round(sample.remaining * 100)}% at ${moment(readAt, app.now)}`;
    });
    pointed = left >= 0 && values.length > 0 ? values.join(" · ") : undefined;
  }

  $effect(() => {
    void [now, hours, dark.current];
    const lines = windows.flatMap(({ window, samples }) => [
      historyLine(samples),
      forecastLine(window),
    ]);
    plot?.setData(uPlot.join(lines));
  });
  $effect(() => plot?.setSize({ width, height: HEIGHT }));
</script>

<figure>
  <div
    role="img"
    aria-label="What was left of {pool.name} over time"
    bind:clientWidth={width}
    {@attach draw}
  ></div>
  <figcaption class="soft small one-line">
    {pointed ?? "▾ is a reset. Dashes are Perigee's forecast. Drag across a drop to see what ran."}
  </figcaption>
</figure>

<style>
  div {
    height: 150px;
    overflow: hidden;
  }

  div :global(.u-select) {
    background: color-mix(in srgb, var(--active) 18%, transparent);
  }

  figcaption {
    text-align: center;
  }
</style>
