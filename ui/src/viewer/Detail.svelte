<!-- The chosen call, in tabs. The one before stays on show until the next has been read. -->
<script lang="ts">
  import { tick, untrack } from "svelte";

  import type { Call } from "../lib/bindings";
  import Note from "../parts/Note.svelte";
  import { getContentContext } from "./content/contentContext";
  import Copy from "./content/Copy.svelte";
  import Facts from "./Facts.svelte";
  import { isGap, previousCallIndex } from "./heads";
  import { prettyPrint } from "./json";
  import { errorMessage, type TraceSource } from "./source";
  import Context from "./tabs/Context.svelte";
  import Messages from "./tabs/Messages.svelte";
  import Raw from "./tabs/Raw.svelte";
  import RequestDiff from "./tabs/RequestDiff.svelte";
  import { parseExchange } from "./wire";
  import { count } from "./words";

  interface Props {
    source: TraceSource;
    index: number;
    choose: (index: number) => void;
  }

  const { source, index, choose }: Props = $props();
  const contentContext = getContentContext();
  const id = $props.id();

  const TABS = ["Conversation", "Changes", "Context", "Raw"] as const;
  type Tab = (typeof TABS)[number];

  let open = $state.raw<{ index: number; call: Call }>();
  let earlier = $state.raw<{ index: number; call: Call }>();
  let wanted = $state<Tab>("Conversation");
  /** Whether a search's hit is only to be seen in Raw. */
  let detour = $state(false);
  let panel = $state<HTMLElement>();

  const exchange = $derived(open && parseExchange(open.call));
  const tabs: readonly Tab[] = $derived(exchange ? TABS : ["Raw"]);
  const tab = $derived(exchange && !detour ? wanted : "Raw");
  const compares = $derived(wanted === "Changes");
  const chosen = $derived(index);

  export function turn(steps: number) {
    const next = tabs.at((tabs.indexOf(tab) + steps) % tabs.length);
    if (exchange && next) show(next);
  }

  export function copy() {
    if (open) contentContext.copy(prettyPrint(open.call));
  }

  function show(tab: Tab) {
    wanted = tab;
    detour = false;
    if (document.activeElement?.role === "tab") document.getElementById(`${id}-${tab}`)?.focus();
  }

  async function load(index: number) {
    try {
      return { index, call: await source.call(index) };
    } catch (error) {
      const head = source.overview.calls[index];
      return { index, call: { label: "", endpoint: "", ...head, incomplete: errorMessage(error) } };
    }
  }

  // One at a time, so that a held key skips calls rather than queue them.
  let queue = Promise.resolve();
  $effect(() => {
    const [index, compare] = [chosen, compares];
    let stale = false;
    queue = queue.then(async () => {
      if (stale) return;
      const before = compare ? previousCallIndex(source.overview.calls, index) : undefined;
      const own = open?.index === index ? open : await load(index);
      const other = before === undefined ? undefined : await load(before);
      if (!stale) [open, earlier] = [own, other];
    });
    return () => (stale = true);
  });

  /** The first hit in the last message that has one, since that is what the call brought. */
  function hit() {
    const last = [...(panel?.querySelectorAll("mark") ?? [])].at(-1);
    return (last?.closest("article") ?? panel)?.querySelector("mark");
  }

  $effect(() => {
    if (contentContext.searchTerm && untrack(() => wanted) !== "Raw") wanted = "Conversation";
  });

  $effect(() => {
    const { searchTerm } = contentContext;
    const call = open?.call;
    detour = false;
    void tick().then(() => {
      if (searchTerm && searchTerm === contentContext.searchTerm && call === open?.call && !hit()) {
        detour = wanted === "Conversation" && searchTerm.isIn(call);
      }
    });
  });

  $effect(() => {
    void [open, tab, contentContext.searchTerm];
    untrack(() => {
      // Raw keeps its place from call to call, to compare them.
      if (tab !== "Raw" || panel?.dataset.tab !== tab) panel?.scrollTo(0, 0);
      if (panel) panel.dataset.tab = tab;
      const mark = hit();
      if (mark) mark.scrollIntoView({ block: "center" });
      else panel?.querySelector("[data-start]")?.scrollIntoView({ block: "nearest" });
    });
  });
</script>

{#if open}
  {const { call } = $derived(open)}
  <section aria-label="Call">
    <header class="stack">
      <Facts index={open.index} head={call} />
      <div class="row">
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
    <div {id} role="tabpanel" aria-labelledby="{id}-{tab}" tabindex="0" bind:this={panel}>
      {#if !exchange || tab === "Raw"}
        <Raw {call} />
      {:else}
        {#key call}
          {#if tab === "Conversation"}
            <Messages {call} {exchange} />
          {:else if tab === "Context"}
            <Context {exchange} tokens={call.summary?.tokens} />
          {:else if earlier}
            <RequestDiff {call} {exchange} {earlier} {choose} />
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
    --margin: clamp(14px, 2cqw, 28px);
  }

  header.stack {
    gap: 4px;
    padding: 10px var(--margin) 0;
    border-bottom: 1px solid var(--line);
  }

  [role="tablist"] {
    gap: 18px;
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
