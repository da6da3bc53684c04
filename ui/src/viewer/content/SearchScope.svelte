<!-- Content that a search looks through only if `isSearched`. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { getContentContext, setContentContext } from "./contentContext";

  const { isSearched, children }: { isSearched: boolean; children: Snippet } = $props();
  const outer = getContentContext();

  setContentContext({
    get searchTerm() {
      return isSearched ? outer.searchTerm : undefined;
    },
    copy: (text) => outer.copy(text),
  });
</script>

{@render children()}
