<!-- The chosen call, in tabs. The one before stays on show until the next has been read. -->
<script lang="ts">
  import { tick, untrack } from "svelte";

  import Note from "../parts/Note.svelte";
  import { getContentContext } from "./content/contentContext";
  import Copy from "./content/Copy.svelte";
  import { forgetCurrentHit, type HitCount, stepToHit } from "./content/hits";
  import MarkdownSwitch from "./content/MarkdownSwitch.svelte";
  import Facts from "./Facts.svelte";
  import { isGap, previousCallIndex } from "./heads";
  import { prettyPrint } from "./json";
  import { type Tab, TABS } from "./place";
  import type { CallSelection } from "./selection.svelte";
  import { type Call, errorMessage, type TraceSource } from "./source";
  import Context from "./tabs/Context.svelte";
  import Messages from "./tabs/Messages.svelte";
  import Raw from "./tabs/Raw.svelte";
  import RequestDiff from "./tabs/RequestDiff.svelte";
  import { setPointedTool } from "./turns/pointedTool";
  import { parseExchange } from "./wire/exchange";
  import { count } from "./words";

  interface Props {
    source: TraceSource;
    selection: CallSelection;
    index: number;
    /** How far to scroll the first call that is shown. */
    scrollTop: number | undefined;
    /** Called whenever a call is on show, and at each step to a search's hit. */
    onshow: (hits: HitCount | undefined) => void;
  }

  const { source, selection, index, scrollTop, onshow }: Props = $props();
  const contentContext = getContentContext();
  const id = $props.id();

  let open = $state.raw<{ index: number; call: Call }>();
  let earlier = $state.raw<{ index: number; call: Call }>();
  /** Whether a search's hit is only to be seen in Raw. */
  let detour = $state(false);
  let panel = $state<HTMLElement>();
  let height = $state(0);
  /** From which end the hits of the next call are entered. */
  let direction: 1 | -1 = 1;
  /** How far the call was scrolled before a reload. */
  let restoredTop: number | undefined;
  /** Whether the user has touched the call since it came on show. */
  let isInUse = false;
  let scrolledAtHeight = 0;

  const exchange = $derived(open && parseExchange(open.call));
  const tabs: readonly Tab[] = $derived(exchange ? TABS : ["Raw"]);
  const tab = $derived(exchange && !detour ? selection.tab : "Raw");
  const chosen = $derived(index);
  const searchTerm = $derived(contentContext.searchTerm);
  const failedTools = $derived.by(() => {
    const runs = selection.findings.report?.failedRuns ?? [];
    return runs.filter((run) => run.call === open?.index).map((run) => run.tool);
  });

  setPointedTool(() => selection.pointed?.tool);

  export function turn(steps: number) {
    const next = tabs.at((tabs.indexOf(tab) + steps) % tabs.length);
    if (exchange && next) show(next);
  }

  export function copy() {
    if (open) contentContext.copy(prettyPrint(open.call));
  }

  export const currentScrollTop = () => panel?.scrollTop ?? 0;

  /** Moves to a search's next or previous hit, in this call or else in the nearest that matches. */
  export function step(to: 1 | -1) {
    queue = queue.then(async () => {
      if (!panel || !searchTerm || open?.index !== chosen) return;
      let hits = await stepToHit(panel, to);
      if (!hits && selection.shown.length === 1) {
        forgetCurrentHit(panel);
        hits = await stepToHit(panel, to);
      }
      if (hits) return onshow(hits);
      direction = to;
      selection.cycle(to);
    });
  }

  function show(tab: Tab) {
    selection.tab = tab;
    detour = false;
    if (document.activeElement?.role === "tab") document.getElementById(`${id}-${tab}`)?.focus();
  }

  async function load(index: number) {
    const known = [open, earlier].find((loaded) => loaded?.index === index);
    try {
      return known ?? { index, call: await source.call(index) };
    } catch (error) {
      const head = source.overview.calls[index];
      return { index, call: { label: "", endpoint: "", ...head, incomplete: errorMessage(error) } };
    }
  }

  // One at a time, so that a held key skips calls rather than queue them.
  let queue = Promise.resolve();
  let shownTerm = untrack(() => searchTerm);
  $effect(() => {
    const [index, compares] = [chosen, selection.tab === "Changes" || searchTerm !== undefined];
    void [searchTerm, selection.pointed];
    let stale = false;
    queue = queue.then(async () => {
      if (stale) return;
      const before = compares ? previousCallIndex(source.overview.calls, index) : undefined;
      const own = await load(index);
      const other = before === undefined ? undefined : await load(before);
      if (stale) return;
      const [isFirst, isNew] = [!open, own !== open || searchTerm !== shownTerm];
      [open, earlier, shownTerm] = [own, other, searchTerm];
      if (isNew) detour = false;
      await tick();
      isInUse = false;
      restoredTop = isFirst ? scrollTop : undefined;
      scrollToStart();
      onshow(await enterHits(isNew));
    });
    return () => (stale = true);
  });

  // The findings come later, and take some of the call's room.
  $effect(() => {
    void [height, selection.findings.report];
    untrack(() => {
      if (!searchTerm && !isInUse && panel?.clientHeight !== scrolledAtHeight) scrollToStart();
    });
  });

  const noteUse = () => (isInUse = true);

  function scrollToStart() {
    if (!panel) return;
    // Raw keeps its place from call to call, to compare them.
    if (tab !== "Raw" || panel.dataset.tab !== tab) panel.scrollTo(0, 0);
    panel.dataset.tab = tab;
    const pointed = [...panel.querySelectorAll("[data-pointed]")].at(-1);
    (pointed ?? panel.querySelector("[data-start]"))?.scrollIntoView({ block: "nearest" });
    if (restoredTop !== undefined) panel.scrollTo(0, restoredTop);
    scrolledAtHeight = panel.clientHeight;
  }

  async function enterHits(mayDetour: boolean): Promise<HitCount | undefined> {
    const from = direction;
    direction = 1;
    if (!panel || !searchTerm) return undefined;
    forgetCurrentHit(panel);
    const hits = await stepToHit(panel, from);
    if (hits || !mayDetour || tab !== "Conversation" || !searchTerm?.isIn(open?.call)) return hits;
    detour = true;
    await tick();
    return panel ? stepToHit(panel, from) : undefined;
  }
</script>

{#if open}
  {const { call } = $derived(open)}
  <section aria-label="Call">
    <header class="stack">
      <Facts index={open.index} head={call} mark={selection.findings.markOf(open.index)} />
      <div class="tools row wrap">
        <div class="row grow" role="tablist" aria-label="View">
          {#each tabs as name (name)}
            <button
              id="{id}-{name}"
              role="tab"
              aria-selected={name === tab}
              aria-controls={id}
              tabindex={name === tab ? 0 : -1}
              onclick={() => exchange && show(name)}
            >
              {name}
            </button>
          {/each}
        </div>
        {#if exchange}<MarkdownSwitch />{/if}
        <Copy what="the call as JSON" text={() => prettyPrint(call)} />
      </div>
    </header>
    {#if call.lostBefore || call.incomplete !== undefined}
      <div class="notes stack">
        {#if call.lostBefore}
          <Note tone="warning">
            {count(call.lostBefore, "call")}
            {isGap(call) ? "" : "before this one"} went through, but could not be recorded.
          </Note>
        {/if}
        {#if call.incomplete !== undefined}<Note tone="warning">{call.incomplete}</Note>{/if}
      </div>
    {/if}
    <div
      {id}
      role="tabpanel"
      aria-labelledby="{id}-{tab}"
      tabindex="0"
      bind:this={panel}
      bind:clientHeight={height}
      onwheel={noteUse}
      onpointerdown={noteUse}
      onfocusin={noteUse}
    >
      {#if !exchange || tab === "Raw"}
        <Raw {call} />
      {:else}
        {#key call}
          {#if tab === "Conversation"}
            <Messages
              {call}
              {exchange}
              {failedTools}
              earlier={earlier && parseExchange(earlier.call)}
            />
          {:else if tab === "Context"}
            <Context {exchange} tokens={call.summary?.tokens} />
          {:else if earlier}
            <RequestDiff {call} {exchange} {earlier} choose={selection.choose} />
          {:else if previousCallIndex(source.overview.calls, open.index) === undefined}
            <p class="soft">No earlier call in this trace belongs to the same conversation.</p>
          {/if}
        {/key}
      {/if}
    </div>
  </section>
{/if}

<style>
  section {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    min-height: 0;
  }

  header.stack {
    gap: 4px;
    padding: 10px var(--margin) 0;
    border-bottom: 1px solid var(--line);
  }

  .tools {
    row-gap: 0;
  }

  [role="tablist"] {
    flex: 1 0 auto;
    gap: clamp(10px, 2cqw, 18px);
  }

  [role="tab"] {
    min-height: 32px;
    margin-bottom: -1px;
    padding: 0;
    border: 0;
    border-bottom: 2px solid transparent;
    border-radius: 0;
    background: none;
    color: var(--soft);
  }

  button[role="tab"]:hover,
  [aria-selected="true"] {
    background-image: none;
    color: var(--text);
  }

  [aria-selected="true"] {
    border-color: var(--active);
  }

  @container (max-width: 620px) {
    [role="tab"] {
      font-size: 12px;
    }
  }

  .notes {
    flex: none;
    max-height: 30%;
    padding: 10px var(--margin) 2px;
    overflow-y: auto;
  }

  [role="tabpanel"] {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: 8px;
    min-height: 0;
    padding: 14px max(var(--margin), 100% - 1100px) 24px var(--margin);
    outline-offset: -2px;
    overflow: hidden auto;
  }

  [role="tabpanel"] > :global(*) {
    flex: none;
  }
</style>
