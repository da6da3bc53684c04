<!-- A conversation. Of a long one, the start, the end and a search's hits show at first. -->
<script lang="ts">
  import PagedList from "../content/PagedList.svelte";
  import Message from "./Message.svelte";
  import { searchableContent, type Turn } from "./turn";

  /** `open` shows tool calls unfolded. */
  const { turns, open = false }: { turns: Turn[]; open?: boolean } = $props();

  const LAST = 12;
</script>

<PagedList
  list={turns}
  noun="message"
  shows={(index) => index === 0 || index >= turns.length - LAST}
  content={(turn: Turn) => turn.parts.map(searchableContent)}
  backwards
>
  {#snippet item(turn)}<Message {turn} {open} />{/snippet}
</PagedList>
