<!-- What each check of an iteration showed. A heading above says how they stand together. -->
<script lang="ts">
  import type { CheckResult } from "../lib/bindings";
  import CheckReport from "../parts/CheckReport.svelte";

  const { checks }: { checks: CheckResult[] } = $props();
</script>

{#each checks as check, place (place)}<CheckReport {check} named={checks.length === 1} />{/each}
