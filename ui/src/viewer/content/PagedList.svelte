<!-- A list of any length, of which only some is built until the user asks for more. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import { count } from "../words";
  import { getContentContext } from "./contentContext";
  import HiddenHits from "./HiddenHits.svelte";
  import More from "./More.svelte";

  interface Props {
    list: T[];
    noun: string;
    /** Which items show at first. */
    shows?: (index: number) => boolean;
    /** What a search looks through, to show the items with a hit too. */
    content?: (item: T) => unknown;
    /** Whether more is taken from the end of what is left out. */
    backwards?: boolean;
    item: Snippet<[T]>;
  }

  const STEP = 100;
  const MOST_HITS = 20;

  const { list, noun, shows = (index) => index < STEP, content, backwards, item }: Props = $props();
  const contentContext = getContentContext();
  const asked = new SvelteSet<number>();

  const hits = $derived.by(() => {
    const { searchTerm } = contentContext;
    if (!searchTerm || !content) return [];
    return list.flatMap((it, index) => (searchTerm.isIn(content(it)) ? index : []));
  });
  const shownHits = $derived(hits.slice(-MOST_HITS));

  /** Each is one item, or a run of `hidden` ones. */
  const rows = $derived.by(() => {
    const rows: { index: number; value: T; hidden: number }[] = [];
    for (const [index, value] of list.entries()) {
      const last = rows.at(-1);
      const shown = shows(index) || asked.has(index) || shownHits.includes(index);
      if (!shown && last?.hidden) last.hidden++;
      else rows.push({ index, value, hidden: shown ? 0 : 1 });
    }
    return rows;
  });

  function reveal(index: number, hidden: number) {
    for (let step = 0; step < Math.min(STEP, hidden); step++) {
      asked.add(backwards ? index + hidden - 1 - step : index + step);
    }
  }

  /** A run is known by the end that stays, so that its button keeps the keyboard's focus. */
  function keyOf({ index, hidden }: (typeof rows)[number]) {
    return hidden > 1 ? `run ${backwards ? index : index + hidden}` : index;
  }

  function revealHits(indexes: number[]) {
    for (const index of indexes.slice(0, MOST_HITS)) asked.add(index);
  }
</script>

{#each rows as row (keyOf(row))}
  {const { index, value, hidden } = $derived(row)}
  {#if hidden > 1}
    {const hiddenHits = $derived(hits.filter((hit) => hit >= index && hit < index + hidden))}
    <More
      text="Show {hidden > STEP ? `${STEP} of ` : ''}{count(hidden, `more ${noun}`)}"
      onclick={() => reveal(index, hidden)}
    />
    {#if hiddenHits.length > 0}<HiddenHits unfold={() => revealHits(hiddenHits)} />{/if}
  {:else}
    {@render item(value)}
  {/if}
{/each}
