<!-- One conversation, with its messages and its trace as tabs. -->
<script lang="ts">
  import BackBar from "../history/BackBar.svelte";
  import { filters } from "../history/filters.svelte";
  import IndexingProgress from "../history/IndexingProgress.svelte";
  import Messages from "../history/Messages.svelte";
  import { shownTitle } from "../history/titles";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Conversation } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Empty from "../parts/Empty.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import TraceFiles from "../traces/TraceFiles.svelte";

  /** One that changed no longer ago than this may still be growing. */
  const LIVE_MS = 10 * 60_000;
  const TABS = [
    ["Messages", false],
    ["Trace", true],
  ] as const;

  const { id, startsOnTrace }: { id: string; startsOnTrace?: boolean } = $props();

  const conversation = new Request<Conversation>();
  const trace = $derived(conversation.value?.trace);
  let chosenTab = $state<boolean>();
  const showsTrace = $derived(chosenTab ?? startsOnTrace ?? (filters.tracedOnly && !!trace));
  const live = $derived(
    !!conversation.value && app.now - Date.parse(conversation.value.updated_at) < LIVE_MS,
  );

  const read = () => backend.conversation(id);
  $effect(() => (live ? conversation.poll(read, 2000) : void conversation.send(read())));
</script>

<BackBar>
  <Tabs
    label="Show"
    options={TABS}
    chosen={showsTrace}
    onchoose={(it: boolean) => (chosenTab = it)}
  />
</BackBar>
{#if conversation.problem}
  <div class="page">
    <h1>Conversation</h1>
    <ProblemNote problem={conversation.problem} onretry={() => conversation.send(read())} />
  </div>
{:else if !conversation.value}
  <div class="page"><IndexingProgress /></div>
{:else if !showsTrace}
  <Messages conversation={conversation.value} />
{:else if trace}
  <TraceFiles files={trace.files} />
{:else}
  <div class="page">
    <h1 class="one-line">{shownTitle(conversation.value.title)}</h1>
    <Empty icon="pulse" title="This conversation was not traced">
      <p>
        With tracing on, you see here what the model was sent in each call, and what went wrong.
      </p>
      <button class="primary" onclick={() => app.show({ name: "tracing" })}>Set up tracing</button>
    </Empty>
  </div>
{/if}
