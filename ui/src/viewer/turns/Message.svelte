<!-- One turn of a conversation: who speaks, and each part of what they say. -->
<script lang="ts">
  import Note from "../../parts/Note.svelte";
  import Block from "../content/Block.svelte";
  import Copy from "../content/Copy.svelte";
  import Markdown from "../content/Markdown.svelte";
  import PagedList from "../content/PagedList.svelte";
  import Section from "../content/Section.svelte";
  import Text from "../content/Text.svelte";
  import { firstWords } from "../words";
  import Picture from "./Picture.svelte";
  import ToolCall from "./ToolCall.svelte";
  import { type Part, searchableContent, toPlainText, type Turn } from "./turn";

  /** `open` shows tool calls unfolded. */
  const { turn, open = false }: { turn: Turn; open?: boolean } = $props();
  const speaker = $derived({ user: "User", model: "Model", tool: "Tool" }[turn.role]);
</script>

<article class="{turn.role} copies" aria-label={speaker}>
  <h3>{speaker}</h3>
  <div class="parts stack">
    <PagedList list={turn.parts} noun="part" content={searchableContent}>
      {#snippet item(part: Part)}
        {#if part.kind === "tool"}
          <ToolCall use={part} {open} />
        {:else if part.kind === "image"}
          <Picture image={part} />
        {:else if part.kind === "data"}
          <Block value={part.value} />
        {:else if part.kind === "aside"}
          <div class="soft small">
            <Section title={part.title} hint={firstWords(part.text)} content={part.text}>
              <Text text={part.text} />
            </Section>
          </div>
        {:else if part.kind === "error"}
          <Note tone="warning"><Text text={part.text} /></Note>
        {:else if part.kind === "thinking"}
          <div class="soft">
            <Section title="Thinking" hint={firstWords(part.text)} content={part.text}>
              <Markdown text={part.text} />
            </Section>
          </div>
        {:else if turn.role === "model"}
          <Markdown text={part.text} />
        {:else}
          <Text text={part.text} />
        {/if}
      {/snippet}
    </PagedList>
    {#if turn.parts.length === 0}<p class="soft">Empty.</p>{/if}
  </div>
  <Copy what="the message" text={() => toPlainText(turn)} />
</article>

<style>
  article {
    display: grid;
    grid-template-columns: 44px minmax(0, 1fr) auto;
    gap: 4px;
    align-items: start;
    padding: 4px 4px 4px 10px;
    border-radius: 8px;
    line-height: 22px;
  }

  .user {
    padding-block: 8px;
    background: color-mix(in srgb, var(--active) 7%, transparent);
  }

  h3 {
    color: var(--soft);
    font-size: 11px;
    font-weight: 600;
  }

  /* One speaker, going on. */
  :global(.model) + .model {
    margin-top: -10px;

    h3 {
      opacity: 0;
    }
  }

  article:has(> .parts > :global(.card:first-child)) h3 {
    padding-top: 4px;
  }

  .user h3 {
    color: var(--active);
  }

  .parts {
    gap: 6px;
  }

  @container (max-width: 420px) {
    article {
      grid-template-columns: minmax(0, 1fr) auto;
      gap: 0;
      padding-inline: 6px;
    }

    .parts {
      grid-area: 2 / span 2;
    }
  }
</style>
