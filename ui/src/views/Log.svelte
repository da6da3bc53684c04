<!-- Every decision of auto-accept, and the text of the log. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Approval } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import { moment, startOfDay, withLocalTimes } from "../lib/time";
  import Decision from "../parts/Decision.svelte";
  import Output from "../parts/Output.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";

  const decisions = new Request<Approval[]>();
  const text = new Request<string>();
  const today = $derived(startOfDay(app.now).getTime());

  $effect(() => decisions.poll(backend.decisions, 2000));
  $effect(() => text.poll(backend.logText, 2000));
</script>

<div class="page">
  <section class="stack">
    <h2>Decisions on the agent's requests</h2>
    {#if decisions.problem}
      {#if !app.snapshot.problem}<ProblemNote problem={decisions.problem} />{/if}
    {:else if decisions.value?.length}
      <ul class="card list">
        {#each decisions.value as approval (approval.id)}
          <li>
            <div class="where soft small">
              <p>{moment(approval.asked_at, app.now)}</p>
              <p class="one-line" title={approval.window}>{approval.window}</p>
            </div>
            <Decision {approval} />
          </li>
        {/each}
      </ul>
    {:else if decisions.value}
      <p class="soft">
        None yet. Start a loop or turn on auto-accept, and each request appears here with what was
        decided and why.
      </p>
    {/if}
  </section>
  <section class="stack">
    <h2>Perigee's messages</h2>
    {#if text.value}
      <Output label="Log" text={withLocalTimes(text.value.trimEnd(), today)} follow />
    {:else}
      <p class="soft">Nothing has been logged yet.</p>
    {/if}
  </section>
</div>

<style>
  ul {
    max-height: 50vh;
    overflow-y: auto;
  }

  li {
    display: flex;
    gap: 14px;
  }

  .where {
    flex: none;
    width: min(130px, 25%);
  }
</style>
