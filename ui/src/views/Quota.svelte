<!-- What is left of each pool, when it resets, and whether it will last. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { QuotaAccount, QuotaSeries } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import { moment } from "../lib/time";
  import Badge from "../parts/Badge.svelte";
  import Empty from "../parts/Empty.svelte";
  import Icon from "../parts/Icon.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Sentence from "../parts/Sentence.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import Hook from "../quota/Hook.svelte";
  import Pool from "../quota/Pool.svelte";
  import Suspension from "../quota/Suspension.svelte";
  import { formatNumber } from "../viewer/words";

  const RANGES = [
    ["Day", 24],
    ["Week", 7 * 24],
    ["Month", 30 * 24],
    ["Year", 365 * 24],
  ] as const;
  const sources: Record<QuotaAccount["source"], string> = {
    status_line: "agy's status line",
    summary: "Antigravity",
    usage: "agy's /usage",
    user_status: "Antigravity",
    trace: "a refused call",
  };

  const { quota, plugin } = $derived(app.snapshot);
  const latest = $derived(quota.accounts[0]?.read_at);
  const history = new Request<QuotaSeries[]>();
  const problem = $derived(quota.problem ?? history.problem);
  let hours = $state<number>(7 * 24);
  let busy = $state(false);

  $effect(() => {
    void latest;
    void history.send(backend.quotaHistory(new Date(Date.now() - hours * 3_600_000)));
  });

  async function refresh() {
    busy = true;
    await app.perform({ name: "refresh_quota" });
    busy = false;
  }
</script>

<div class="page">
  <header class="row wrap">
    <h1 class="grow">Quota</h1>
    {#if latest}
      <Tabs
        label="History"
        options={RANGES}
        chosen={hours}
        onchoose={(it: number) => (hours = it)}
      />
    {/if}
    <button disabled={busy} onclick={refresh}>
      <Icon name="loop" />
      {busy ? "Reading…" : "Refresh"}
    </button>
  </header>

  {#if quota.suspension}
    <Suspension suspension={quota.suspension} />
  {:else if !latest}
    <Empty icon="gauge" title="The quota is not known yet">
      {#if quota.problem}
        <p><Sentence text={quota.problem.message} /></p>
        <p><Sentence text={quota.problem.fix} /></p>
      {/if}
    </Empty>
  {:else if problem}
    <ProblemNote {problem} />
  {/if}

  {#if quota.advice}
    <Note tone="neutral"><Sentence text={quota.advice} /></Note>
  {/if}

  {#each quota.accounts as account (account.name + account.key)}
    <section class="stack">
      <div class="row wrap">
        <h2>{account.name}</h2>
        {#if account.plan}<Badge label={{ text: account.plan, tone: "active" }} />{/if}
        {#if !account.in_use}<Badge label={{ text: "Not signed in", tone: "neutral" }} />{/if}
        {#if account.stale}<Badge label={{ text: "Out of date", tone: "warning" }} />{/if}
        <span class="grow"></span>
        <p class="soft small">
          {#if account.credits !== null}{formatNumber(account.credits)} AI credits ·{/if}
          Read {moment(account.read_at, app.now)} from {sources[account.source]}
        </p>
      </div>
      {#each account.pools as pool (pool.id)}
        {const series = $derived(
          history.value?.filter((it) => it.account === account.key && it.pool === pool.id),
        )}
        <Pool {pool} series={series ?? []} {hours} />
      {/each}
    </section>
  {/each}

  {#if plugin}<Hook {plugin} />{/if}
</div>
