<!-- A conversation in the list, or a trace that belongs to none. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { ConversationFailure, ConversationRow } from "../lib/bindings";
  import { type Label, productNames } from "../lib/labels";
  import { folderName } from "../lib/paths";
  import Badge from "../parts/Badge.svelte";
  import Listed from "../parts/Listed.svelte";
  import { count, formatCompact } from "../viewer/words";
  import { taskInTitle } from "./titles";
  import { formatTally } from "./tokens";

  const failures: Record<ConversationFailure, Label> = {
    agent_error: { text: "Failed", tone: "bad" },
    last_tool: { text: "Last tool failed", tone: "bad" },
  };

  const { row }: { row: ConversationRow } = $props();
  const { conversation, trace } = $derived(row);
  const task = $derived(taskInTitle(conversation?.title ?? trace?.title ?? ""));

  const labels = $derived.by(() => {
    const all: Label[] = [];
    if (task !== undefined) all.push({ text: "Run", tone: "neutral" });
    if (conversation?.failure) all.push(failures[conversation.failure]);
    if (!conversation && trace?.errors)
      all.push({ text: count(trace.errors, "error"), tone: "bad" });
    if (conversation?.wastes.length) all.push({ text: "Wasteful", tone: "warning" });
    if (conversation?.parent) all.push({ text: "Subagent", tone: "neutral" });
    if (trace) all.push({ text: trace.live ? "Live trace" : "Trace", tone: "active" });
    return all;
  });
</script>

{#snippet badges()}
  {#each labels as label (label.text)}<Badge {label} />{/each}
{/snippet}

{#if conversation}
  <Listed
    title={task ?? conversation.title}
    figure="{formatTally(conversation.tokens)} tokens"
    details={[
      conversation.product && productNames[conversation.product],
      conversation.workspace && folderName(conversation.workspace),
      ...conversation.models,
    ]}
    time={conversation.updated_at}
    onclick={() => app.show({ name: "conversation", id: conversation.id })}
    {badges}
  >
    {#each conversation.snippets as { before, matched, after }, index (index)}
      <span class="snippet small">{before}<mark>{matched}</mark>{after}</span>
    {/each}
  </Listed>
{:else if trace}
  {const { tokens, files } = $derived(trace)}
  <Listed
    title={task ?? trace.title}
    figure={tokens ? `${formatCompact(tokens.input + tokens.cached + tokens.output)} tokens` : ""}
    details={[count(trace.calls, "call"), ...trace.models]}
    time={trace.last_call_at}
    onclick={() => app.show({ name: "traces", files })}
    {badges}
  />
{/if}

<style>
  .snippet {
    margin-top: 3px;
    padding-left: 8px;
    border-left: 2px solid var(--line);
    white-space: normal;
  }
</style>
