<!-- A state, in words and in colour. -->
<script lang="ts">
  import type { Label } from "../lib/labels";

  const { label }: { label: Label } = $props();
</script>

<span class="badge {label.tone}">{label.text}</span>

<style>
  .badge {
    flex: none;
    padding: 1px 8px;
    border-radius: 10px;
    background: color-mix(in srgb, var(--tone) 12%, transparent);
    color: var(--tone);
    font-size: 11px;
    font-weight: 600;
    line-height: 18px;
    white-space: nowrap;
  }
</style>
