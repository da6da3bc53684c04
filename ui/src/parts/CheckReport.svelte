<!-- What a check showed. -->
<script lang="ts">
  import type { CheckResult } from "../lib/bindings";
  import { checkLabels } from "../lib/labels";
  import { formatDuration } from "../lib/time";
  import Badge from "./Badge.svelte";
  import Output from "./Output.svelte";

  /** `named` if a heading above gives the status already. */
  const { check, named = false }: { check: CheckResult; named?: boolean } = $props();
  const took = $derived(
    check.duration_ms < 1000
      ? `${String(check.duration_ms)} ms`
      : formatDuration(check.duration_ms),
  );
</script>

<div class="row">
  {#if !named}<Badge label={checkLabels[check.status]} />{/if}
  <code class="grow">{check.command}</code>
  {#if check.status !== "running"}
    <span class="soft small fixed">
      {#if check.exit_code !== null}exit {check.exit_code} ·{/if}
      {took}
    </span>
  {/if}
</div>
{#if check.output}<Output label="Check output" text={check.output.trimEnd()} follow />{/if}
