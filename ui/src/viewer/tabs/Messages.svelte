<!-- What the model was sent, and what it answered. -->
<script lang="ts">
  import type { Call } from "../../lib/bindings";
  import Block from "../content/Block.svelte";
  import PagedList from "../content/PagedList.svelte";
  import Section from "../content/Section.svelte";
  import { hasFailed } from "../heads";
  import Message from "../turns/Message.svelte";
  import { pairToolResults } from "../turns/turn";
  import Turns from "../turns/Turns.svelte";
  import type { Exchange, Tool } from "../wire";
  import { count, firstWords } from "../words";
  import CallProblems from "./CallProblems.svelte";

  const { call, exchange }: { call: Call; exchange: Exchange } = $props();
  const { system, tools, settings, messages, answer, stop } = $derived(exchange);
  const turns = $derived(pairToolResults(messages));
</script>

<div class="card setup">
  {#if system}
    <Section title="System prompt" hint={count(system.length, "character")} content={system}>
      <Block value={system} />
    </Section>
  {/if}
  {#if tools.length > 0}
    <Section
      title={count(tools.length, "tool")}
      hint={firstWords(tools.map((tool) => tool.name).join(", "))}
      content={tools.map((tool) => tool.raw)}
    >
      <div>
        <PagedList list={tools} noun="tool" content={(tool: Tool) => tool.raw}>
          {#snippet item({ name, description, raw }: Tool)}
            <Section title={name} hint={firstWords(description)} content={raw} code>
              <Block value={raw} depth={3} />
            </Section>
          {/snippet}
        </PagedList>
      </div>
    </Section>
  {/if}
  {#if Object.keys(settings).length > 0}
    <Section
      title="Settings"
      hint={firstWords(Object.keys(settings).join(", "))}
      content={settings}
    >
      <Block value={settings} depth={3} />
    </Section>
  {/if}
</div>

<Turns {turns} />

<section class="stack" aria-label="Answer" data-start>
  <h3 class="rule">Answer</h3>
  {#if answer}
    <Message turn={answer} open={answer.parts.length <= 4} />
  {:else if call.response !== undefined && !call.summary?.refusal}
    <p class="soft">The response holds no text and no tool call.</p>
    <Block value={call.response} depth={1} />
  {:else if !hasFailed(call) && !call.cancelled}
    <p class="soft">No response was recorded.</p>
  {/if}
  <CallProblems {call} {stop} />
</section>

<style>
  .setup {
    padding: 4px 10px;
  }

  .setup:not(:has(:global(button))) {
    display: none;
  }

  section {
    scroll-margin: 16px;
  }
</style>
