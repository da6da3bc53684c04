<!-- Above a conversation or a trace: the way back to the list, and any tabs. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import Icon from "../parts/Icon.svelte";
  import { showList } from "./filters.svelte";

  const { children }: { children?: Snippet } = $props();
</script>

<div class="row">
  <button class="quiet back" onclick={showList}><Icon name="back" /> All conversations</button>
  {@render children?.()}
</div>

<style>
  div {
    flex: none;
    justify-content: space-between;
    padding: 6px 14px;
    border-bottom: 1px solid var(--line);
  }
</style>
