<!-- Stands for the list of calls where there is no room for it beside a call. -->
<script lang="ts">
  import Icon from "../parts/Icon.svelte";
  import type { CallSelection } from "./selection.svelte";
  import { count } from "./words";

  let { selection, isOpen = $bindable() }: { selection: CallSelection; isOpen: boolean } = $props();
</script>

<div class="row">
  <button class="toggle quiet" aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
    <span class="chevron"><Icon name="chevron" size={14} /></span>
    List of {count(selection.shown.length, "call")}
  </button>
  <button class="chip" onclick={() => selection.move(-1)}>Previous</button>
  <button class="chip" onclick={() => selection.move(1)}>Next</button>
</div>

<style>
  div.row {
    display: none;
    padding: 2px 14px 2px 10px;
  }

  button.toggle {
    flex: 1;
    gap: 8px;
    justify-content: start;
    padding: 0 3px;
    color: var(--text);
    font-weight: 600;
  }

  button.chip {
    min-height: 26px;
  }

  [aria-expanded="true"] .chevron {
    rotate: 90deg;
  }

  @container (max-width: 620px) {
    div.row {
      display: flex;
    }
  }
</style>
