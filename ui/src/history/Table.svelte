<!-- Rows of usage, each with a bar of its share. A conversation's row or a day's opens it. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { UsageGrouping, UsageRow } from "../lib/bindings";
  import { withTilde } from "../lib/paths";
  import { formatDay } from "../lib/time";
  import { formatNumber } from "../viewer/words";
  import { noonOf } from "./periods";
  import { shownTitle } from "./titles";
  import { BAR_SEGMENTS, formatTally, formatTokens } from "./tokens";

  interface Props {
    by: UsageGrouping;
    rows: UsageRow[];
    onchooseday?: (day: Date) => void;
  }

  const { by, rows, onchooseday }: Props = $props();

  const PAGE_SIZE = 50;
  let shown = $state(PAGE_SIZE);
  const largestTotal = $derived(
    rows.reduce((most, row) => Math.max(most, row.tokens.total ?? 0), 1),
  );

  function name({ key, title }: UsageRow): string {
    if (key === null) return "Unknown";
    if (by !== "day") return title ? shownTitle(title) : withTilde(key, app.desktop.home);
    return formatDay(noonOf(key), app.now);
  }

  function open(key: string) {
    if (by === "day") onchooseday?.(noonOf(key));
    else app.show({ name: "conversation", id: key });
  }
</script>

<table>
  <thead class="soft small">
    <tr>
      <th class="by">{by}</th>
      <th class="wide">Calls</th>
      {#each BAR_SEGMENTS as [part, label] (part)}<th class="wide">
          <i class={part}></i>
          {label}
        </th>{/each}
      <th>Total</th>
    </tr>
  </thead>
  <tbody>
    {#each rows.slice(0, shown) as row (row.key)}
      {const key = $derived(by === "conversation" || by === "day" ? row.key : null)}
      <tr>
        <td>
          {#if key}
            <button class="one-line" onclick={() => open(key)}>
              {name(row)}
            </button>
          {:else}
            <p class="one-line" title={name(row)}>{name(row)}</p>
          {/if}
          <div class="bar" aria-hidden="true">
            {#each BAR_SEGMENTS as [part] (part)}
              <span class={part} style:width="{(100 * (row.tokens[part] ?? 0)) / largestTotal}%"
              ></span>
            {/each}
          </div>
        </td>
        <td class="wide">{formatNumber(row.calls)}</td>
        {#each BAR_SEGMENTS as [part] (part)}<td class="wide">
            {formatTokens(row.tokens[part])}
          </td>{/each}
        <td><strong>{formatTally(row.tokens)}</strong></td>
      </tr>
    {/each}
  </tbody>
</table>
{#if rows.length > shown}<button onclick={() => (shown += PAGE_SIZE)}>Show more</button>{/if}

<style>
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
    font-variant-numeric: tabular-nums;
  }

  th,
  td {
    width: 82px;
    padding: 6px 0;
    font-weight: 400;
    text-align: right;
    white-space: nowrap;
  }

  td {
    border-top: 1px solid var(--line);
  }

  tr > :first-child {
    width: auto;
    text-align: left;
  }

  .by {
    text-transform: capitalize;
  }

  td button {
    display: block;
    max-width: 100%;
    min-height: 0;
    padding: 0;
    border: 0;
    background: none;
    color: var(--active);
    font-weight: 400;
  }

  .bar {
    display: flex;
    height: 4px;
    margin: 3px 0;
  }

  i {
    display: inline-block;
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }

  .input {
    background: var(--input);
  }

  .cached {
    background: var(--cached);
  }

  .output {
    background: var(--output);
  }

  @container (max-width: 600px) {
    .wide {
      display: none;
    }
  }
</style>
