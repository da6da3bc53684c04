<!-- A call of a tool, with its result if that is at hand. -->
<script lang="ts">
  import Badge from "../../parts/Badge.svelte";
  import Block from "../content/Block.svelte";
  import Diff from "../content/Diff.svelte";
  import Section from "../content/Section.svelte";
  import { prettyPrint } from "../json";
  import { firstWords, formatCompact } from "../words";
  import type { ToolPart } from "./turn";

  const { use, open = false }: { use: ToolPart; open?: boolean } = $props();
  const { name, input, result } = $derived(use);
</script>

<div class="card">
  <Section
    title={name}
    hint={firstWords(use.gist ?? "")}
    content={[input, result?.output]}
    {open}
    code
  >
    {#snippet end()}
      {#if result?.failed}
        <Badge label={{ text: "Error", tone: "bad" }} />
      {:else if result}
        <span class="soft small fixed">
          {formatCompact(prettyPrint(result.output).length)} chars
        </span>
      {/if}
    {/snippet}
    {#if use.edit}<Diff {...use.edit} />{/if}
    {#if input !== undefined}<Block value={input} />{/if}
    {#if result}
      {#if input !== undefined}<h4 class="soft">Result</h4>{/if}
      <Block value={result.output} />
    {/if}
  </Section>
</div>

<style>
  .card {
    padding: 2px 8px;
    border-radius: 6px;
  }

  .card :global(.inside) {
    padding-left: 0;
  }

  h4 {
    margin: -4px 0 -8px;
    font-size: 11px;
    font-weight: 600;
  }
</style>
