<!-- One request of the agent's, and what became of it. -->
<script lang="ts">
  import type { Approval } from "../lib/bindings";
  import { decisionLabel, requests } from "../lib/labels";
  import Badge from "./Badge.svelte";

  const { approval }: { approval: Approval } = $props();
</script>

<div class="decision grow">
  <div class="grow">
    {#if approval.subject}<code>{approval.subject}</code>{:else}{requests[approval.kind]}{/if}
    <p class="soft small">{approval.reason}</p>
  </div>
  <Badge label={decisionLabel(approval)} />
</div>

<style>
  .decision {
    display: flex;
    gap: 8px;
    align-items: start;
  }

  code {
    display: block;
    max-height: 126px;
    overflow-y: auto;
    white-space: pre-wrap;
  }
</style>
