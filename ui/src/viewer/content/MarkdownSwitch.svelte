<!-- Switches what models wrote between the text as written and formatted Markdown. -->
<script lang="ts">
  import { textStyle } from "./textStyle.svelte";
</script>

<label class="row small fixed" title="Format the model's text as Markdown">
  <input type="checkbox" bind:checked={textStyle.rendersMarkdown} /> Markdown
</label>

<style>
  label.row {
    gap: 5px;
    min-height: 24px;
    color: var(--soft);
  }
</style>
