<!-- The library: every trace in the user's folder, the latest first. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { ListedTrace, Listing } from "../lib/bindings";
  import { withTilde } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Empty from "../parts/Empty.svelte";
  import Listed from "../parts/Listed.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Header from "../traces/Header.svelte";
  import { count, formatCompact } from "../viewer/words";

  const PAGE_SIZE = 100;

  const listing = new Request<Listing>();
  $effect(() => listing.poll(backend.traces, 2000));

  let filterText = $state("");
  let limit = $state(PAGE_SIZE);
  const matches = $derived.by(() => {
    const words = filterText.toLowerCase().split(/\s+/);
    const text = (trace: ListedTrace) => `${trace.title} ${trace.models.join(" ")}`.toLowerCase();
    return listing.value?.traces.filter((it) => words.every((word) => text(it).includes(word)));
  });
  const days = $derived(app.snapshot.numbers.keep_days);

  const size = (bytes: number) => formatCompact(bytes).replace(/[kM]?$/, " $&B");
</script>

<div class="page">
  <Header />
  {#if listing.problem}
    <ProblemNote problem={listing.problem} />
  {:else if !listing.value || !matches}
    <p class="soft" role="status">Reading the traces…</p>
  {:else if listing.value.traces.length === 0}
    <Empty icon="pulse" title="No traces yet">
      <p>
        A trace shows what the model was really sent, and what it cost. Record one, or drop a trace
        file on this window.
      </p>
      <button class="primary" onclick={() => app.show({ name: "tracing" })}>Start recording</button>
    </Empty>
  {:else}
    <div class="stack">
      <input
        id="find-trace"
        type="text"
        aria-label="Find a trace"
        placeholder="Find by title or model"
        bind:value={filterText}
      />
      <ul class="card">
        {#each matches.slice(0, limit) as trace (trace.files[0])}
          {const { tokens, files } = $derived(trace)}
          <Listed
            title={trace.title}
            figure={tokens
              ? `${formatCompact(tokens.input + tokens.cached + tokens.output)} tokens`
              : ""}
            details={[count(trace.calls, "call"), size(trace.bytes), ...trace.models]}
            time={trace.last_call_at}
            onclick={() => app.show({ name: "traces", files })}
          >
            {#snippet badges()}
              {#if trace.live}<Badge label={{ text: "Live", tone: "active" }} />{/if}
              {#if trace.errors > 0}
                <Badge label={{ text: count(trace.errors, "error"), tone: "bad" }} />
              {/if}
            {/snippet}
          </Listed>
        {:else}
          <li class="none soft">No trace has these words.</li>
        {/each}
      </ul>
      {#if matches.length > limit}<button onclick={() => (limit += PAGE_SIZE)}>
          Show more
        </button>{/if}
      <p class="row wrap soft small">
        <span class="grow">
          {count(listing.value.traces.length, "trace")}, {size(listing.value.bytes)} in
          <code>{withTilde(listing.value.folder, app.desktop.home)}</code>
        </span>
        <button class="chip" onclick={() => app.show({ name: "settings" })}>
          {days > 0 ? `Kept for ${count(days, "day")}` : "Kept for ever"}
        </button>
      </p>
    </div>
  {/if}
</div>

<style>
  .none {
    padding: 9px 14px;
  }
</style>
