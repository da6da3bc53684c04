<!-- Plain text of any length. A long one shows its start, or the place of a search's first hit. -->
<script lang="ts">
  import { count } from "../words";
  import { getContentContext } from "./contentContext";
  import HiddenHits from "./HiddenHits.svelte";
  import Marked from "./Marked.svelte";
  import More from "./More.svelte";

  const { text, lines = 24 }: { text: string; lines?: number } = $props();
  const contentContext = getContentContext();

  const STEP = 100_000;
  const LEAD = 200;

  /** Where the first lines from `start` end, unless little would be left. */
  function endFrom(start: number): number {
    const seen = text.slice(start, start + lines * 120).split("\n", lines);
    const end = start + seen.join("\n").length;
    return text.length - end < LEAD ? text.length : end;
  }

  let shown = $derived.by(() => {
    const hit = contentContext.searchTerm?.indexIn(text) ?? -1;
    const hitEnd = hit < 0 ? 0 : hit + (contentContext.searchTerm?.text.length ?? 0);
    const end = endFrom(0);
    if (hitEnd <= end) return { start: 0, end };
    const from = Math.max(0, hit - LEAD);
    const start = from + text.slice(from, hit).indexOf("\n") + 1;
    return { start, end: Math.max(hitEnd, endFrom(hit)) };
  });
  const { start, end } = $derived(shown);

  const hidesHit = $derived.by(() => {
    const { searchTerm } = contentContext;
    // A hit may begin in what is shown.
    return searchTerm?.isIn(text.slice(Math.max(start, end - searchTerm.text.length + 1)));
  });

  const showMore = () => (shown = { start, end: end + STEP });
  const offer = (left: number, noun: string) =>
    `Show ${left > STEP ? "some of " : ""}${count(left, noun)}`;
</script>

<div>
  {#if start > 0}
    <More
      text={offer(start, "earlier character")}
      onclick={() => (shown = { start: Math.max(0, start - STEP), end })}
    />
  {/if}
  <p><Marked text={text.slice(start, end)} /></p>
  {#if end < text.length}
    <More text={offer(text.length - end, "more character")} onclick={showMore} />
    {#if hidesHit}<HiddenHits unfold={showMore} />{/if}
  {/if}
</div>

<style>
  div {
    min-width: 0;
  }

  p {
    white-space: pre-wrap;
    tab-size: 4;
  }
</style>
