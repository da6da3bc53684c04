<!-- A conversation. Of a long one, the start, the end and a search's hits show at first. -->
<script lang="ts">
  import PagedList from "../content/PagedList.svelte";
  import SearchScope from "../content/SearchScope.svelte";
  import Message from "./Message.svelte";
  import { getPointedTool } from "./pointedTool";
  import { isSameToolCall, searchableContent, type Turn } from "./turn";

  /** `open` shows tool calls unfolded. */
  const { turns, open = false }: { turns: Turn[]; open?: boolean } = $props();

  const LAST = 12;

  const pointedTool = getPointedTool();
  const pointed = $derived(
    turns.findLastIndex((turn) => turn.parts.some((it) => isSameToolCall(it, pointedTool()))),
  );
</script>

<PagedList
  list={turns}
  noun="message"
  shows={(index) => index === 0 || index === pointed || index >= turns.length - LAST}
  content={(turn: Turn) => (turn.isResent ? [] : turn.parts.map(searchableContent))}
  backwards
>
  {#snippet item(turn: Turn)}<SearchScope isSearched={!turn.isResent}>
      <Message {turn} {open} />
    </SearchScope>{/snippet}
</PagedList>
