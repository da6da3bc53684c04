<!-- A bar for each local day, those without a call included. The table has the same figures,
  and leads to the same days by keyboard. -->
<script lang="ts">
  import type { UsageRow } from "../lib/bindings";
  import { formatDay } from "../lib/time";
  import { formatCompact } from "../viewer/words";
  import { noonOf } from "./periods";
  import { BAR_SEGMENTS, formatTally } from "./tokens";

  interface Props {
    rows: UsageRow[];
    since: string | null;
    onchoose: (day: Date) => void;
  }

  const { rows, since, onchoose }: Props = $props();

  const MAX_DAYS = 366;

  const days = $derived.by(() => {
    const noon = (key: string | null) => noonOf(key ?? "");
    const known = new Map(rows.map((row) => [noon(row.key).toDateString(), row.tokens]));
    const first = since ? new Date(since) : noon(rows.find((row) => row.key)?.key ?? null);
    const today = new Date();
    return Array.from({ length: MAX_DAYS }, (_, place) => {
      const date = today.getDate() + 1 + place - MAX_DAYS;
      const day = new Date(today.getFullYear(), today.getMonth(), date, 12);
      const label = formatDay(day, today.getTime());
      return { day, label, tokens: known.get(day.toDateString()) };
    }).filter(({ day }) => day >= first);
  });
  const largestTotal = $derived(Math.max(1, ...days.map(({ tokens }) => tokens?.total ?? 0)));
</script>

<figure
  class="soft small"
  role="img"
  aria-label="Tokens by day, up to {formatCompact(largestTotal)}"
>
  <p>{formatCompact(largestTotal)}{days.length === MAX_DAYS ? " · the last year only" : ""}</p>
  <div class="days">
    {#each days as { day, label, tokens } (day.getTime())}
      <div
        role="presentation"
        class={{ used: tokens }}
        title="{label}: {tokens ? formatTally(tokens) : 'no'} tokens"
        onclick={() => tokens && onchoose(day)}
      >
        {#each BAR_SEGMENTS as [part] (part)}
          <span
            style:height="{(100 * (tokens?.[part] ?? 0)) / largestTotal}%"
            style:background="var(--{part})"
          ></span>
        {/each}
      </div>
    {/each}
  </div>
  <p class="row"><span class="grow">{days[0]?.label}</span> Today</p>
</figure>

<style>
  .days {
    display: flex;
    height: 120px;
    border-block: 1px solid var(--line);
  }

  .days div {
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    align-items: center;
  }

  .used {
    cursor: pointer;
  }

  .days div:hover {
    background: var(--hover);
  }

  .days span {
    width: min(72%, 44px);
  }
</style>
