<!-- A request that waits for a person, shown whole. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Approval } from "../lib/bindings";
  import { requests, shortReason } from "../lib/labels";
  import { duration } from "../lib/time";
  import Note from "./Note.svelte";
  import Sentence from "./Sentence.svelte";

  const { approval }: { approval: Approval } = $props();

  const goOn = $derived(approval.kind === "go_on");
  const question = $derived(approval.kind === "question");
  const answer = (allow: boolean) => app.perform({ name: "answer", approval: approval.id, allow });
</script>

<Note tone="warning">
  <div class="stack">
    <h2>{requests[approval.kind]}{approval.run === null ? ` in ${approval.window}` : ""}</h2>
    {#if approval.subject}<pre class="well">{approval.subject}</pre>{/if}
    <p><Sentence text={shortReason(approval)} /></p>
    <div class="row wrap">
      {#if approval.answerable}
        <button class="primary" onclick={() => answer(true)}>{goOn ? "Go on" : "Approve"}</button>
      {:else if !approval.reason.includes("Antigravity")}
        <span>It can be approved only in Antigravity.</span>
      {/if}
      <button onclick={() => answer(false)}>{goOn ? "Stop" : question ? "Skip" : "Deny"}</button>
      {#if approval.expires_at}
        <span class="soft small fixed" aria-live="off">
          {question ? "Skipped" : "Refused"} in
          {duration(Date.parse(approval.expires_at) - app.now)}
        </span>
      {/if}
    </div>
  </div>
</Note>

<style>
  /* Nothing that is being approved may hide below a scroll bar. */
  pre {
    max-height: none;
    background: var(--card);
  }
</style>
