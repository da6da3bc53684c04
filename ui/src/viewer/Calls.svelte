<!-- The list of calls. Rows have one height, so only those in view need be built. -->
<script lang="ts">
  import type { Head } from "../lib/bindings";
  import Badge from "../parts/Badge.svelte";
  import { badges, contextTokens, describeCall, isGap, purposeLabels } from "./heads";
  import type { CallSelection } from "./selection.svelte";
  import { firstWords, formatCompact, formatSeconds, UNKNOWN } from "./words";

  interface Props {
    selection: CallSelection;
    /** Called when the user has clicked a call. */
    onchoose: () => void;
  }

  const { selection, onchoose }: Props = $props();
  const id = $props.id();

  const ROW = 48;
  const SPARE = 4;

  let box = $state<HTMLElement>();
  let top = $state(0);
  let height = $state(0);
  const first = $derived(Math.max(0, Math.floor(top / ROW) - SPARE));
  const built = $derived(
    selection.shown.slice(first, first + Math.ceil(height / ROW) + 2 * SPARE + 1),
  );

  $effect(() => {
    const start = selection.position * ROW;
    if (!box || height === 0 || selection.selected === undefined) return;
    const { scrollTop } = box;
    box.scrollTop = Math.min(start, Math.max(scrollTop, start + ROW - height));
    top = box.scrollTop;
  });

  function choose(index: number) {
    selection.choose(index);
    box?.focus();
    onchoose();
  }
</script>

<div
  class="calls"
  role="listbox"
  aria-label="Calls"
  aria-activedescendant={built.includes(selection.selected ?? -1)
    ? `${id}-${selection.selected}`
    : undefined}
  tabindex="0"
  bind:this={box}
  bind:clientHeight={height}
  onscroll={(event) => (top = event.currentTarget.scrollTop)}
>
  <div style:height="{selection.shown.length * ROW}px" style:padding-top="{first * ROW}px">
    {#each built as index, offset (index)}
      {const head = $derived(selection.heads[index] as Head)}
      {const { summary } = $derived(head)}
      <button
        id="{id}-{index}"
        role="option"
        tabindex="-1"
        aria-selected={index === selection.selected}
        aria-posinset={first + offset + 1}
        aria-setsize={selection.shown.length}
        class={{ "after-gap": head.lostBefore }}
        style:height="{ROW}px"
        onclick={() => choose(index)}
      >
        <span class="row">
          <span class="number soft fixed">{index + 1}</span>
          <span class="grow one-line">{firstWords(describeCall(head))}</span>
          {#each badges(head, selection.findings.markOf(index)) as label (label.text)}<Badge
              {label}
            />{/each}
        </span>
        {#if !isGap(head)}
          <span class="facts row soft">
            <span class="time fixed">{head.time?.slice(0, 8)}</span>
            <span class={["one-line", { aside: summary && summary.purpose !== "agent" }]}>
              {summary ? purposeLabels[summary.purpose] : head.label}
            </span>
            <span class="grow one-line">{summary ? summary.model : head.method}</span>
            {#if summary}
              {const { tokens } = $derived(summary)}
              <span class="fixed" title="Tokens in, and out with thinking">
                {tokens
                  ? `${formatCompact(contextTokens(tokens))} → ${formatCompact(tokens.output)}`
                  : UNKNOWN}
              </span>
            {/if}
            <span class="latency fixed">{formatSeconds(head.duration)}</span>
          </span>
        {/if}
      </button>
    {/each}
  </div>
</div>

<style>
  .calls {
    flex: 1;
    min-height: 0;
    outline: 0;
    overflow: hidden auto;
    overflow-anchor: none;
    container-type: inline-size;
  }

  button {
    display: flex;
    flex-direction: column;
    gap: 0;
    align-items: stretch;
    width: 100%;
    padding: 0 12px 0 14px;
    border: 0;
    border-bottom: 1px solid var(--line);
    border-radius: 0;
    background: none;
    font-weight: 400;
    text-align: left;
  }

  .after-gap {
    border-top: 2px dashed var(--warning);
  }

  [aria-selected="true"] {
    background-color: color-mix(in srgb, var(--active) 11%, transparent);
    box-shadow: inset 3px 0 var(--active);
  }

  .calls:focus-visible [aria-selected="true"] {
    outline: 1px solid var(--active);
    outline-offset: -1px;
  }

  .row {
    gap: 7px;
  }

  .number {
    padding-top: 2px;
  }

  .number,
  .facts {
    font-size: 11px;
  }

  .time:empty {
    display: none;
  }

  /* Opaque, to keep its contrast on any row. */
  .row :global(.badge) {
    background: color-mix(in srgb, var(--tone) 10%, var(--page));
  }

  .aside {
    color: var(--active);
  }

  .latency {
    min-width: 44px;
    text-align: right;
  }

  @container (max-width: 330px) {
    .facts .grow {
      visibility: hidden;
    }

    .facts {
      gap: 5px;
    }
  }
</style>
