<!-- One pool: its windows side by side, and what used them. -->
<script lang="ts">
  import { lastDays } from "../history/periods";
  import { app } from "../lib/app.svelte";
  import type { DropRequest, Period, QuotaPool } from "../lib/bindings";
  import Drop from "./Drop.svelte";
  import Window from "./Window.svelte";

  const { account, pool }: { account: string; pool: QuotaPool } = $props();

  let asked = $state.raw<DropRequest>();

  function ask(window: string, period: Period) {
    asked = { account, window, ...period };
  }

  /** The longest window does not reset during the day, so its fall is the day's share. */
  function askAboutToday() {
    const longest = pool.windows.find(({ span }) => span === "weekly") ?? pool.windows[0];
    if (longest) ask(longest.id, lastDays(1, app.now));
  }
</script>

<section class="card list" aria-label={pool.name}>
  <div class="windows">
    {#each pool.windows as window (window.id)}
      <Window {account} {window} onselect={(period: Period) => ask(window.id, period)} />
    {/each}
  </div>
  {#if asked}
    <Drop
      request={asked}
      windowName={pool.windows.find(({ id }) => id === asked?.window)?.name ?? pool.name}
      onclose={() => (asked = undefined)}
    />
  {:else}
    <div class="row wrap">
      <button onclick={askAboutToday}>What used it today?</button>
      <p class="soft small">Or drag across a drop. Dashes are a forecast, and ▾ is a reset.</p>
    </div>
  {/if}
</section>

<style>
  .windows {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(260px, 1fr));
    gap: 14px 28px;
  }
</style>
