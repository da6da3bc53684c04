<!-- How an export went. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { withTilde } from "../lib/paths";
  import type { Request } from "../lib/request.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";

  const { request }: { request: Request<string | null> } = $props();
</script>

{#if request.problem}
  <ProblemNote problem={request.problem} />
{:else if request.value}
  <Note tone="good">Saved as <code>{withTilde(request.value, app.desktop.home)}</code></Note>
{/if}
