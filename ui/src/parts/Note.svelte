<!-- Something to know, set off from the page, with any buttons that deal with it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Tone } from "../lib/labels";
  import Icon from "./Icon.svelte";

  interface Props {
    tone: Tone;
    children: Snippet;
    buttons?: Snippet;
  }

  const { tone, children, buttons }: Props = $props();
  const calm = $derived(tone === "neutral" || tone === "active");
</script>

<div class="note {tone}" role={tone === "bad" ? "alert" : "status"}>
  <span class="icon"><Icon name={tone === "good" ? "tick" : calm ? "info" : "alert"} /></span>
  <div class="row wrap grow">
    <div class="text">{@render children()}</div>
    <div class="buttons row wrap">{@render buttons?.()}</div>
  </div>
</div>

<style>
  .note {
    display: flex;
    gap: 10px;
    padding: 9px 12px;
    border: 1px solid color-mix(in srgb, var(--tone) 28%, transparent);
    border-radius: 8px;
    background: color-mix(in srgb, var(--tone) 7%, transparent);
  }

  .icon {
    padding-top: 2px;
    color: var(--tone);
  }

  .text {
    flex: 1 1 280px;
    min-width: 0;
  }

  .buttons:not(:has(:global(button))) {
    display: none;
  }
</style>
