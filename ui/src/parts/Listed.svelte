<!-- A row of a list that opens something: a title and a figure, above details and a time. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { app } from "../lib/app.svelte";
  import { moment } from "../lib/time";

  interface Props {
    title: string;
    figure: string;
    details: (string | null | undefined)[];
    time: string | null;
    onclick: () => void;
    badges?: Snippet;
    /** Below the rest. */
    children?: Snippet;
  }

  const { title, figure, details, time, onclick, badges, children }: Props = $props();
</script>

<li>
  <button {onclick}>
    <span class="row wrap title">
      <strong class="one-line">{title}</strong>{@render badges?.()}
    </span>
    <span class="fixed">{figure}</span>
    <span class="soft small one-line">{details.filter(Boolean).join(" · ")}</span>
    <span class="soft small fixed">{time && moment(time, app.now)}</span>
    {#if children}<span class="more">{@render children()}</span>{/if}
  </button>
</li>

<style>
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  button {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 1px 16px;
    width: 100%;
    padding: 9px 14px;
    border: 0;
    border-radius: 7px;
    outline-offset: -2px;
    font-weight: 400;
    text-align: left;
  }

  .title {
    row-gap: 1px;
  }

  .fixed {
    text-align: right;
  }

  .more {
    display: grid;
    grid-column: span 2;
  }
</style>
