<!-- A call of a tool, with its result if that is at hand. -->
<script lang="ts">
  import Badge from "../../parts/Badge.svelte";
  import Block from "../content/Block.svelte";
  import Diff from "../content/Diff.svelte";
  import Section from "../content/Section.svelte";
  import { prettyPrint } from "../json";
  import { firstWords, formatCompact } from "../words";
  import { getPointedTool } from "./pointedTool";
  import { isSameToolCall, type ToolPart } from "./turn";

  const { use, open = false }: { use: ToolPart; open?: boolean } = $props();
  const { name, input, result } = $derived(use);
  const pointedTool = getPointedTool();
  const isPointed = $derived(isSameToolCall(use, pointedTool()));
</script>

<div class={["card", { failed: result?.failed }]}>
  <Section
    title={name}
    hint={firstWords(use.gist ?? "")}
    content={[input, result?.output]}
    open={open || isPointed}
    code
  >
    {#snippet end()}
      {#if result?.failed}
        <Badge
          label={{ text: result.exitCode ? `Exit code ${result.exitCode}` : "Error", tone: "bad" }}
        />
      {:else if result}
        <span class="soft small fixed">
          {formatCompact(prettyPrint(result.output).length)} chars
        </span>
      {/if}
    {/snippet}
    {#if use.edit}<Diff {...use.edit} />{/if}
    {#if input !== undefined}<Block value={input} />{/if}
    {#if result}
      <div class="stack" data-pointed={isPointed || undefined}>
        {#if input !== undefined}<h4 class="soft">Result</h4>{/if}
        <Block value={result.output} />
      </div>
    {/if}
  </Section>
</div>

<style>
  .card {
    padding: 2px 8px;
    border-radius: 6px;
  }

  .failed {
    border-color: color-mix(in srgb, var(--bad) 45%, transparent);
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
