<!-- A trace: its calls, and the chosen one in full. It fills its parent. Key it by the trace. -->
<script lang="ts">
  import { onDestroy, type Snippet, untrack } from "svelte";

  import Empty from "../parts/Empty.svelte";
  import Calls from "./Calls.svelte";
  import { setContentContext } from "./content/contentContext";
  import type { HitCount } from "./content/hits";
  import { textStyle } from "./content/textStyle.svelte";
  import ContextChart from "./ContextChart.svelte";
  import Detail from "./Detail.svelte";
  import Filters from "./Filters.svelte";
  import type { Finding } from "./findings/finding";
  import Findings from "./findings/Findings.svelte";
  import { TraceFindings } from "./findings/traceFindings.svelte";
  import Flaws from "./Flaws.svelte";
  import ListBar from "./ListBar.svelte";
  import MissingEnd from "./MissingEnd.svelte";
  import type { Place } from "./place";
  import { CallSelection } from "./selection.svelte";
  import { errorMessage, type TraceSource } from "./source";
  import Totals from "./Totals.svelte";
  import { count } from "./words";

  interface Props {
    source: TraceSource;
    /** Where the user was before a reload. */
    place?: Place;
    copy?: (text: string) => unknown;
    /** Before the title. */
    back?: Snippet;
    /** At the end of the header. */
    buttons?: Snippet;
  }

  const {
    source,
    place,
    copy = (text) => navigator.clipboard.writeText(text),
    back,
    buttons,
  }: Props = $props();

  const saved = untrack(() => place);
  const findings = new TraceFindings(() => source);
  const selection = new CallSelection(() => source, findings, saved);
  const { title, flaws } = $derived(source.overview);
  const searchTerm = $derived(selection.found?.searchTerm);
  let filters = $state<{ focus(): void }>();
  let detail = $state<{
    turn(steps: number): void;
    step(direction: 1 | -1): void;
    copy(): void;
    currentScrollTop(): number;
  }>();
  let toast = $state.raw<{ text: string }>();

  let hits = $state.raw<HitCount>();
  let hasShownCall = $state(false);
  /** Only a narrow viewer folds its list away. */
  let showsList = $state(false);
  let width = $state(0);

  const NARROW_WIDTH = 620;
  const isNarrow = $derived(width > 0 && width <= NARROW_WIDTH);
  /** A narrow viewer has no room for both the findings and the messages. */
  let showsFindings = $derived(saved?.showsFindings ?? !isNarrow);

  if (saved) textStyle.rendersMarkdown = saved.rendersMarkdown;

  export function currentPlace(): Place {
    const scrollTop = detail?.currentScrollTop() ?? 0;
    return { ...selection.currentPlace(), ...textStyle, showsFindings, scrollTop };
  }

  // The findings need every call, so they wait until the chosen one is on show.
  $effect(() => {
    const mayRead = hasShownCall || selection.selected === undefined;
    if (mayRead && selection.heads.length > 0) untrack(() => void findings.update());
  });
  onDestroy(() => findings.close());

  function follow(finding: Finding) {
    selection.follow(finding);
    if (!isNarrow) return;
    showsFindings = false;
    showsList = false;
  }

  function onshow(count: HitCount | undefined) {
    hits = count;
    hasShownCall = true;
  }

  setContentContext({
    get searchTerm() {
      return searchTerm;
    },
    copy: (text) => void copyAndTell(text),
  });

  async function copyAndTell(text: string) {
    try {
      await copy(text);
      toast = { text: "Copied" };
    } catch (error) {
      toast = { text: `Could not copy: ${errorMessage(error)}` };
    }
  }

  $effect(() => {
    if (!toast) return;
    const timer = setTimeout(() => (toast = undefined), 2500);
    return () => clearTimeout(timer);
  });

  const anywhere: Record<string, () => void> = {
    j: () => selection.move(1),
    k: () => selection.move(-1),
    e: () => selection.cycle(1, selection.hasError),
    c: () => detail?.copy(),
    "/": () => filters?.focus(),
    ArrowLeft: () => detail?.turn(-1),
    ArrowRight: () => detail?.turn(1),
  };
  /** Inside a call, these scroll it. */
  const inTheList: Record<string, () => void> = {
    ArrowDown: () => selection.move(1),
    ArrowUp: () => selection.move(-1),
    PageDown: () => selection.move(10),
    PageUp: () => selection.move(-10),
    End: () => selection.move(Infinity),
    Home: () => selection.move(-Infinity),
  };

  const TEXT_ENTRY = "input:not([type=checkbox]), textarea, dialog";

  function onkeydown(event: KeyboardEvent) {
    const inside = (selector: string) =>
      event.target instanceof Element && event.target.closest(selector);
    if (event.ctrlKey || event.metaKey || event.altKey || inside(TEXT_ENTRY)) return;
    const act =
      anywhere[event.key] ?? (inside("[role=tabpanel]") ? undefined : inTheList[event.key]);
    if (!act) return;
    event.preventDefault();
    act();
  }
</script>

<svelte:window {onkeydown} />

<div class="viewer" bind:clientWidth={width}>
  <header class="row">
    {@render back?.()}
    <div class="heading grow">
      <h1 class="one-line" {title}>{title}</h1>
      <Totals heads={selection.heads} />
    </div>
    {@render buttons?.()}
  </header>
  {#if flaws.length > 0}<Flaws {flaws} />{/if}
  <MissingEnd heads={selection.heads} />
  {#if selection.heads.length > 0}<Filters
      {selection}
      {hits}
      stepToHit={(to: 1 | -1) => detail?.step(to)}
      bind:this={filters}
    />{/if}

  <div class="panes">
    {#if selection.selected !== undefined}
      <div class="list">
        <ListBar {selection} bind:isOpen={showsList} />
        <div class={["calls", { folded: !showsList }]}>
          <ContextChart {selection} />
          <Calls {selection} onchoose={() => (showsList = false)} />
        </div>
      </div>
      <div class="chosen">
        <Findings {findings} {follow} bind:isOpen={showsFindings} />
        <Detail
          {source}
          {selection}
          index={selection.selected}
          scrollTop={hasShownCall ? undefined : saved?.scrollTop}
          {onshow}
          bind:this={detail}
        />
      </div>
    {:else if selection.hiddenMatches > 0}
      <Empty icon="search" title="A filter hides {count(selection.hiddenMatches, 'matching call')}">
        <button onclick={() => selection.clearFilters()}>Clear the filters</button>
      </Empty>
    {:else if selection.heads.length > 0}
      <Empty
        icon="search"
        title={selection.found?.failure ? "The search failed" : "No call matches"}
      >
        {#if selection.found?.failure}<p>{selection.found.failure}</p>{/if}
        <button onclick={() => selection.clear()}>Show all calls</button>
      </Empty>
    {:else}
      <Empty icon="lines" title="No calls">
        <p>{flaws.length > 0 ? "None could be read." : "None has been recorded in this trace."}</p>
      </Empty>
    {/if}
  </div>

  <footer class="row soft">
    <span><kbd>↑</kbd><kbd>↓</kbd> Call</span>
    <span><kbd>←</kbd><kbd>→</kbd> Tab</span>
    <span><kbd>/</kbd> Search</span>
    {#if searchTerm}<span><kbd>Enter</kbd> Next hit</span>{/if}
    <span><kbd>e</kbd> Next error</span>
    <span><kbd>c</kbd> Copy call</span>
  </footer>
  <div role="status">
    {#if toast}<p class="toast">{toast.text}</p>{/if}
  </div>
</div>

<style>
  .viewer {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    height: 100%;
    min-height: 0;
    container-type: inline-size;
    --list: clamp(280px, 34cqw, 480px);
    --margin: clamp(14px, 2cqw, 28px);
  }

  .viewer :global(*) {
    scrollbar-color: var(--edge) transparent;
    scrollbar-width: thin;
  }

  header.row {
    gap: 12px;
    padding: 10px 14px 8px;
  }

  h1 {
    font-size: 16px;
  }

  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    border-block: 1px solid var(--line);
  }

  .list {
    display: flex;
    flex: none;
    flex-direction: column;
    width: var(--list);
    border-right: 1px solid var(--line);
    background: var(--side);
  }

  .calls,
  .chosen {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    min-height: 0;
  }

  /* One line, of the hints that fit. */
  footer.row {
    flex: none;
    flex-wrap: wrap;
    gap: 8px 16px;
    height: 26px;
    padding: 4px 14px;
    overflow: hidden;
    font-size: 11px;
    white-space: nowrap;
  }

  kbd {
    display: inline-block;
    margin-right: 2px;
    line-height: 15px;
  }

  .toast {
    position: absolute;
    bottom: 44px;
    left: 50%;
    padding: 5px 14px;
    border-radius: 15px;
    background: var(--text);
    color: var(--page);
    translate: -50%;
  }

  @container (max-width: 620px) {
    /* The totals get a row of their own. */
    header.row {
      flex-wrap: wrap;
      gap: 0 8px;
    }

    .heading {
      display: contents;
    }

    h1 {
      flex: 1;
    }

    .heading :global(ul) {
      flex-basis: 100%;
      order: 1;
    }

    .panes {
      flex-direction: column;
    }

    .list {
      width: auto;
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }

    .calls {
      flex: none;
      height: 40vh;
      border-top: 1px solid var(--line);
    }

    .folded,
    .list :global(figure),
    footer.row {
      display: none;
    }
  }
</style>
