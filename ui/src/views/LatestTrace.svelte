<!-- The trace of the last conversation that has one. -->
<script lang="ts">
  import { onMount } from "svelte";

  import IndexingProgress from "../history/IndexingProgress.svelte";
  import * as backend from "../lib/backend";
  import type { ConversationFilter, ConversationRows } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Conversation from "./Conversation.svelte";
  import Conversations from "./Conversations.svelte";
  import Trace from "./Trace.svelte";

  const period = { since: null, until: null };
  const filter: ConversationFilter = { project: null, period, order: "last_active", limit: 1 };

  const found = new Request<ConversationRows>();
  const latest = $derived(found.value?.rows[0]);

  onMount(() => void found.send(backend.conversations({ text: "", traced_only: true, filter })));
</script>

{#if latest?.conversation}
  <Conversation id={latest.conversation.id} startsOnTrace />
{:else if latest?.trace}
  <Trace files={latest.trace.files} />
{:else if found.value ?? found.problem}
  <Conversations tracedOnly />
{:else}
  <div class="page"><IndexingProgress /></div>
{/if}
