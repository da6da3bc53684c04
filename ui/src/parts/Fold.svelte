<!-- A heading that opens. Its content is built only while it is open. -->
<script lang="ts">
  import { type Snippet, tick } from "svelte";

  import Icon from "./Icon.svelte";

  interface Props {
    /** Whether it is open until the user decides. */
    open: boolean;
    heading: Snippet;
    children: Snippet;
  }

  const { open, heading, children }: Props = $props();
  let chosen = $state<boolean>();
  const shown = $derived(chosen ?? open);
  let button = $state<HTMLElement>();

  /** Opens it, and brings it to the top with the keyboard's focus. */
  export async function reveal() {
    chosen = true;
    await tick();
    button?.focus({ preventScroll: true });
    button?.scrollIntoView({ block: "start" });
  }
</script>

<div class="fold stack">
  <button bind:this={button} type="button" aria-expanded={shown} onclick={() => (chosen = !shown)}>
    <span class="chevron soft"><Icon name="chevron" size={14} /></span>
    {@render heading()}
  </button>
  {#if shown}{@render children()}{/if}
</div>

<style>
  button {
    justify-content: start;
    gap: 8px;
    min-height: 24px;
    margin: 0 -4px;
    padding: 0 4px;
    border: 0;
    background: none;
    font-weight: 400;
    text-align: left;
  }

  [aria-expanded="true"] .chevron {
    rotate: 90deg;
  }
</style>
