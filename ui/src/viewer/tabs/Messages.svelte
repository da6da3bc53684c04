<!-- What the model was sent, and what it answered. -->
<script lang="ts">
  import Block from "../content/Block.svelte";
  import { getContentContext } from "../content/contentContext";
  import { diffHunks } from "../content/diff";
  import PagedList from "../content/PagedList.svelte";
  import SearchScope from "../content/SearchScope.svelte";
  import Section from "../content/Section.svelte";
  import { hasFailed } from "../heads";
  import { deepEqual } from "../json";
  import type { Call } from "../source";
  import Message from "../turns/Message.svelte";
  import { isSameToolCall, pairToolResults, type Part, type ToolPart } from "../turns/turn";
  import Turns from "../turns/Turns.svelte";
  import { answerFault } from "../wire/answerFault";
  import type { Exchange, Tool } from "../wire/exchange";
  import { count, firstWords } from "../words";
  import CallProblems from "./CallProblems.svelte";

  interface Props {
    call: Call;
    exchange: Exchange;
    /** The previous call of the conversation. A search skips what that had already sent. */
    earlier: Exchange | undefined;
    /** The tools that failed after this call asked for them, with their results. */
    failedTools: ToolPart[];
  }

  const { call, exchange, earlier, failedTools }: Props = $props();
  const { system, tools, settings, messages, answer } = $derived(exchange);

  const turns = $derived.by(() => {
    const hunks = diffHunks(earlier?.messages ?? [], messages, (one, other) =>
      deepEqual(one.raw, other.raw),
    );
    const added = new Set(hunks.flatMap((hunk) => hunk.added));
    return pairToolResults(messages.map((it) => ({ ...it, isResent: !added.has(it) })));
  });

  const contentContext = getContentContext();

  /** A result was sent with a later call, and that is where a search finds it. */
  function withFailure(part: Part): Part {
    if (contentContext.searchTerm) return part;
    return failedTools.find((failed) => isSameToolCall(part, failed)) ?? part;
  }
</script>

<div class="card setup">
  {#if system}
    <SearchScope isSearched={system !== earlier?.system}>
      <Section title="System prompt" hint={count(system.length, "character")} content={system}>
        <Block value={system} />
      </Section>
    </SearchScope>
  {/if}
  {#if tools.length > 0}
    <SearchScope isSearched={!deepEqual(tools, earlier?.tools)}>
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
    </SearchScope>
  {/if}
  {#if Object.keys(settings).length > 0}
    <SearchScope isSearched={!deepEqual(settings, earlier?.settings)}>
      <Section
        title="Settings"
        hint={firstWords(Object.keys(settings).join(", "))}
        content={settings}
      >
        <Block value={settings} depth={3} />
      </Section>
    </SearchScope>
  {/if}
</div>

<Turns {turns} />

<section class="stack" aria-label="Answer" data-start>
  <h3 class="rule">Answer</h3>
  {#if answer}
    <Message
      turn={{ ...answer, parts: answer.parts.map(withFailure) }}
      open={answer.parts.length <= 4}
    />
  {:else if call.response !== undefined && !call.summary?.refusal}
    <Block value={call.response} depth={1} />
  {:else if !hasFailed(call) && !call.cancelled}
    <p class="soft">No response was recorded.</p>
  {/if}
  <CallProblems {call} fault={answerFault(call, exchange)} />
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
