<!-- A request that waits for a person, shown whole. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Approval, RuleList } from "../lib/bindings";
  import { approvalTitles, inReadingOrder, shortReason } from "../lib/labels";
  import { formatCountdown } from "../lib/time";
  import Note from "./Note.svelte";
  import Sentence from "./Sentence.svelte";

  const { approval }: { approval: Approval } = $props();

  const goOn = $derived(approval.kind === "go_on");
  const question = $derived(approval.kind === "question");
  const subject = $derived(inReadingOrder(approval.subject));

  const ruleAllows: Record<RuleList, string> = {
    commands: "run this exact command",
    files: "read and change this file",
    urls: "open this address",
    mcp: "call this MCP tool",
  };

  function answer(click: MouseEvent, allow: boolean) {
    // By the second half of a double click, another request may be in this one's place.
    if (click.detail <= 1) void app.perform({ name: "answer", approval: approval.id, allow });
  }

  function alwaysAllow(click: MouseEvent) {
    if (click.detail <= 1) void app.perform({ name: "always_allow", approval: approval.id });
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
      {#if approval.rule}<button onclick={alwaysAllow}>Always allow</button>{/if}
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
    {#if approval.rule}
      <p class="soft small">
        Always allow saves a rule in Settings, by which the agent may
        {ruleAllows[approval.rule.list]} in every project: <code>{approval.rule.pattern}</code>
      </p>
    {/if}
  </div>
</Note>

<style>
  /* Nothing that is being approved may hide below a scroll bar. */
  pre {
    max-height: none;
    background: var(--card);
  }
</style>
