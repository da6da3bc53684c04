<!-- A button that copies. Inside a `.copies`, it shows only when the pointer or the focus is there. -->
<script lang="ts">
  import Icon from "../../parts/Icon.svelte";
  import { getContentContext } from "./contentContext";

  const { what, text }: { what: string; text: () => string } = $props();
  const contentContext = getContentContext();
</script>

<button
  class="quiet"
  title="Copy {what}"
  aria-label="Copy {what}"
  onclick={() => contentContext.copy(text())}
>
  <Icon name="copy" size={14} />
</button>

<style>
  button {
    width: 22px;
    min-height: 20px;
    padding: 0;
  }

  @media (hover: hover) {
    :global(.copies:not(:hover)) > button:not(:focus-visible) {
      opacity: 0;
    }
  }
</style>
