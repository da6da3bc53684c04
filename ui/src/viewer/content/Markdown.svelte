<!-- What a model wrote. It is formatted only if the user asks, and unless it is huge or has a hit. -->
<script lang="ts">
  import { getContentContext } from "./contentContext";
  import { render } from "./markdown";
  import Text from "./Text.svelte";
  import { textStyle } from "./textStyle.svelte";

  const { text }: { text: string } = $props();
  const contentContext = getContentContext();

  const LONGEST = 40_000;

  const nodes = $derived.by(() => {
    if (!textStyle.rendersMarkdown || text.length > LONGEST) return undefined;
    if (contentContext.searchTerm?.isIn(text)) return undefined;
    return [...render(text, contentContext).children];
  });
</script>

{#if nodes}
  <div {@attach (box: HTMLElement) => box.replaceChildren(...(nodes ?? []))}></div>
{:else}
  <Text {text} lines={300} />
{/if}

<style>
  div :global {
    :is(p, ul, ol, pre, table, blockquote, hr, h4, h5):not(:first-child, li > :is(ul, ol)) {
      margin-top: 8px;
    }

    h4,
    h5 {
      font-size: 13px;
      font-weight: 600;
    }

    h4 {
      font-size: 14px;
    }

    ul,
    ol {
      padding-left: 24px;
      list-style: revert;
    }

    a {
      color: var(--active);
      text-decoration: underline dotted;
      text-underline-offset: 3px;
      cursor: copy;
    }

    code {
      padding: 1px 4px;
      border-radius: 4px;
      background: var(--hover);
    }

    pre {
      padding: 8px 10px;
      border: 1px solid var(--line);
      border-radius: 6px;
      background: var(--well);
      line-height: 1.5;
    }

    blockquote {
      padding-left: 10px;
      border-left: 2px solid var(--edge);
      color: var(--soft);
    }

    table {
      display: block;
      overflow-x: auto;
      border-collapse: collapse;
      overflow-wrap: normal;
    }

    th,
    td {
      padding: 3px 10px;
      border: 1px solid var(--line);
      text-align: left;
    }

    hr {
      border: 0;
      border-top: 1px solid var(--line);
    }
  }
</style>
