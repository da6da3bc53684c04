<!-- A problem whose message goes on, after its first line, with what git, a hook or gh printed. -->
<script lang="ts">
  import type { Problem } from "../../lib/bindings";
  import Output from "../../parts/Output.svelte";
  import ProblemNote from "../../parts/ProblemNote.svelte";

  const { problem }: { problem: Problem | undefined } = $props();
  const [message = "", ...printed] = $derived(problem?.message.split("\n") ?? []);
</script>

{#if problem}
  <ProblemNote problem={{ ...problem, message }} />
  {#if printed.length > 0}<Output label="What it printed" text={printed.join("\n")} follow />{/if}
{/if}
