<!-- A trace: its calls, and the chosen one in full. It fills its parent. Key it by the trace. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Source } from "./source";

  interface Props {
    source: Source;
    copy?: (text: string) => unknown;
    /** Before the title. */
    back?: Snippet;
    /** At the end of the header. */
    buttons?: Snippet;
  }

  const {
    source,
    copy = (text) => navigator.clipboard.writeText(text),
    back,
    buttons,
  }: Props = $props();
</script>

<header class="row">
  {@render back?.()}
  <h1 class="grow one-line">{source.overview.title}</h1>
  {@render buttons?.()}
</header>
<div role="listbox" aria-label="Calls">
  {#each source.overview.calls as head, index (index)}
    <button
      role="option"
      aria-selected="false"
      onclick={async () => copy(JSON.stringify(await source.call(index)))}
    >
      {head.summary?.gist ?? head.endpoint}
    </button>
  {/each}
</div>
