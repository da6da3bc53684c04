<!-- One request of the agent's, and what became of it. -->
<script lang="ts">
  import type { Approval } from "../lib/bindings";
  import { approvalTitles, decisionLabel, shortReason } from "../lib/labels";
  import Badge from "./Badge.svelte";
  import Sentence from "./Sentence.svelte";

  const { approval }: { approval: Approval } = $props();
</script>

<div class="decision grow">
  <div class="grow">
    {#if approval.subject}<code>{approval.subject}</code>{:else}{approvalTitles[approval.kind]}{/if}
    <p class="soft small"><Sentence text={shortReason(approval)} /></p>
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
