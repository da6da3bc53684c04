<!-- What a check showed. -->
<script lang="ts">
  import type { CheckResult } from "../lib/bindings";
  import { checkLabels } from "../lib/labels";
  import { formatDuration } from "../lib/time";
  import Badge from "./Badge.svelte";
  import Output from "./Output.svelte";

  /** `named` if a heading above gives the status already. */
  const { check, named = false }: { check: CheckResult; named?: boolean } = $props();
  const newFailures = $derived(check.tests?.progress?.new_failures ?? []);
  const took = $derived(
    check.duration_ms < 1000 ? `${String(check.duration_ms)}ms` : formatDuration(check.duration_ms),
  );
</script>

<div class="row">
  {#if !named}<Badge label={checkLabels[check.status]} />{/if}
  {#if check.name}<strong>{check.name}</strong>{/if}
  <code class="grow">{check.command}</code>
  {#if check.status !== "running"}
    <span class="soft small fixed">
      {#if check.exit_code !== null}exit {check.exit_code} ·{/if}
      {check.reused ? "not run again: the files are the same" : took}
    </span>
  {/if}
</div>
{#if check.doubt}<p>This does not count as a pass. {check.doubt}</p>{/if}
{#if check.tests}
  <p class="soft">Tests: {check.tests.words}.</p>
  {#if newFailures.length > 0}<p>New failures: <code>{newFailures.join(", ")}</code></p>{/if}
{:else if check.status === "passed" || check.status === "failed"}
  <p class="soft">Judged by its exit code, since no test results were found in its output.</p>
{/if}
{#if check.output}<Output label="Check output" text={check.output.trimEnd()} follow />{/if}
