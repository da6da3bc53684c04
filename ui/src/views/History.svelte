<!-- The conversations of all three products, and their search. -->
<script lang="ts">
  import IndexingProgress from "../history/IndexingProgress.svelte";
  import { search } from "../history/search.svelte";
  import Skipped from "../history/Skipped.svelte";
  import { formatTally } from "../history/tokens";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { ConversationList, ConversationSearch } from "../lib/bindings";
  import { productNames } from "../lib/labels";
  import { folderName } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Empty from "../parts/Empty.svelte";
  import Listed from "../parts/Listed.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";

  const PAGE_SIZE = 50;
  const SEARCH_DELAY_MS = 150;

  const found = new Request<ConversationList | ConversationSearch>();
  const text = $derived(search.text.trim());
  let limit = $state(PAGE_SIZE);

  $effect(() => {
    const [words, most] = [text, limit];
    if (!words) return found.poll(() => backend.conversations(most), 10_000);
    const ask = () => void found.send(backend.searchConversations(words, most));
    const timer = setTimeout(ask, SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="page">
  <h1>History</h1>
  <div class="stack">
    <input
      id="search-history"
      type="text"
      aria-label="Search the conversations"
      placeholder="Search for words, code or a path"
      spellcheck="false"
      bind:value={search.text}
      {@attach (input: HTMLElement) => input.focus()}
    />
    {#if found.problem}
      <ProblemNote problem={found.problem} />
    {:else if !found.value}
      <IndexingProgress />
    {:else}
      {const list = $derived(found.value)}
      {#if list.conversations.length > 0}
        <ul class="card">
          {#each list.conversations as one (one.id)}
            <Listed
              title={one.title}
              figure="{formatTally(one.tokens)} tokens"
              details={[
                one.product && productNames[one.product],
                one.workspace && folderName(one.workspace),
                ...one.models,
              ]}
              time={one.updated_at}
              onclick={() => app.show({ name: "conversation", id: one.id })}
            >
              {#snippet badges()}
                {#if one.parent}<Badge label={{ text: "Subagent", tone: "neutral" }} />{/if}
                {#if one.wastes.length > 0}<Badge label={{ text: "Waste", tone: "warning" }} />{/if}
              {/snippet}
              {#each "snippets" in one ? one.snippets : [] as { before, matched, after }, index (index)}
                <span class="snippet small">{before}<mark>{matched}</mark>{after}</span>
              {/each}
            </Listed>
          {/each}
        </ul>
      {:else if "more" in list}
        <Empty icon="search" title="No conversation has these words">
          <p>Try fewer words, or a part of one.</p>
        </Empty>
      {:else}
        <Empty icon="clock" title="No conversations yet">
          <p>
            Those that you have in the IDE, the app or <code>agy</code> appear here by themselves.
          </p>
        </Empty>
      {/if}
      {#if "more" in list ? list.more : list.total > limit}
        <button onclick={() => (limit += 2 * PAGE_SIZE)}>Show more</button>
      {/if}
      <Skipped encrypted={list.encrypted} warnings={list.warnings} />
    {/if}
  </div>
</div>

<style>
  .snippet {
    margin-top: 3px;
    padding-left: 8px;
    border-left: 2px solid var(--line);
    white-space: normal;
  }
</style>
