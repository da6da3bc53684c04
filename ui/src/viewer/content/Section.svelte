<!-- A named fold that opens by itself when a search has a hit in it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import Fold from "../../parts/Fold.svelte";
  import { getContentContext } from "./contentContext";
  import Marked from "./Marked.svelte";

  interface Props {
    title: string;
    /** Follows the title, as far as there is room. */
    hint?: string;
    /** What a search looks through. */
    content?: unknown;
    open?: boolean;
    /** Whether the title is an identifier. */
    code?: boolean;
    end?: Snippet;
    children: Snippet;
  }

  const { title, hint, content, open = false, code = false, end, children }: Props = $props();
  const contentContext = getContentContext();
</script>

<Fold open={open || contentContext.searchTerm?.isIn(content) === true}>
  {#snippet heading()}
    <span class={["title one-line", { mono: code }]}>
      {#if code}<Marked text={title} />{:else}{title}{/if}
    </span>
    <span class="hint soft grow one-line">{hint}</span>
    {@render end?.()}
  {/snippet}
  <div class="inside stack">{@render children()}</div>
</Fold>

<style>
  .title {
    flex: 0 1 auto;
    font-weight: 500;
  }

  .hint {
    font-size: 12px;
  }

  .inside {
    margin: -4px 0 4px;
    padding-left: 22px;
  }
</style>
