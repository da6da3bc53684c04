<!-- A request that waits for a person, shown whole. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Approval } from "../lib/bindings";
  import { approvalTitles, shortReason } from "../lib/labels";
  import { formatCountdown } from "../lib/time";
  import Note from "./Note.svelte";
  import Sentence from "./Sentence.svelte";

  const { approval }: { approval: Approval } = $props();

  const goOn = $derived(approval.kind === "go_on");
  const question = $derived(approval.kind === "question");
  // These would show a command in another order than the one it runs in.
  const subject = $derived(approval.subject.replace(/\p{Bidi_Control}/gu, "\ufffd"));

  function answer(click: MouseEvent, allow: boolean) {
    // By the second half of a double click, another request may be in this one's place.
    if (click.detail <= 1) void app.perform({ name: "answer", approval: approval.id, allow });
  }
</script>

<Note tone="warning">
  <div class="stack">
    <h2>{approvalTitles[approval.kind]}{approval.run === null ? ` in ${approval.window}` : ""}</h2>
    {#if subject}<pre class="well">{subject}</pre>{/if}
    <p><Sentence text={shortReason(approval)} /></p>
    <div class="row wrap">
      {#if approval.answerable}
        <button class="primary" onclick={(click) => answer(click, true)}>
          {goOn ? "Go on" : "Approve"}
        </button>
      {:else if !approval.reason.includes("Antigravity")}
        <span>It can be approved only in Antigravity.</span>
      {/if}
      <button onclick={(click) => answer(click, false)}>
        {goOn ? "Stop" : question ? "Skip" : "Deny"}
      </button>
      {#if approval.expires_at}
        <span class="soft small fixed" aria-live="off">
          Will be {question ? "skipped" : "denied"} automatically in
          {formatCountdown(Date.parse(approval.expires_at) - app.now)}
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
