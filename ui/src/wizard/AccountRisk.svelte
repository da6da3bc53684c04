<!-- What Google has said of loops on a personal sign-in, and the box that accepts the risk. -->
<script lang="ts">
  import { draft } from "../lib/draft.svelte";
  import Note from "../parts/Note.svelte";

  const { notice }: { notice: string } = $props();

  function useApiKey() {
    draft.agent = "agy";
    draft.signIn = "api-key";
  }
</script>

<Note tone="warning">
  <div class="stack">
    <p class="notice">{notice}</p>
    <div class="row wrap">
      <label class="row grow">
        <input id="accept-risk" type="checkbox" required bind:checked={draft.acceptsRisk} />
        I accept the risk to my account, for this and later loops
      </label>
      <button type="button" onclick={useApiKey}>Use an API key</button>
    </div>
  </div>
</Note>

<style>
  .notice {
    overflow-wrap: anywhere;
    user-select: text;
  }
</style>
