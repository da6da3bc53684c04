<!-- Stands in for a list with nothing in it, and says what to do next. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { IconName } from "../lib/icons";
  import Icon from "./Icon.svelte";

  const { icon, title, children }: { icon: IconName; title: string; children: Snippet } = $props();
</script>

<div class="empty stack">
  <Icon name={icon} size={28} />
  <h2>{title}</h2>
  {@render children()}
</div>

<style>
  .empty {
    align-items: center;
    max-width: 380px;
    margin: auto;
    padding: 24px 0;
    color: var(--soft);
    text-align: center;
  }

  h2 {
    color: var(--text);
    font-size: 15px;
  }
</style>
