<!-- One file's diff, with line numbers and the colours of its language. -->
<script lang="ts">
  import { count } from "../../viewer/words";
  import type { tokensOf } from "./colours";
  import { patchLines } from "./patch";

  const PAGE = 500;
  const signs = { added: "+", removed: "−", context: " ", heading: "" };

  const { path, patch }: { path: string; patch: string } = $props();

  let most = $state(PAGE);
  let tokenise = $state.raw<typeof tokensOf>();
  void import("./colours").then((colours) => (tokenise = colours.tokensOf));

  const lines = $derived(patchLines(patch));
  const shown = $derived(lines.slice(0, most));
  const tokens = $derived(tokenise?.(path, shown));
</script>

<div class="patch mono" role="group" aria-label="Diff of {path}">
  {#each shown as line, index (index)}
    <div class={["line", line.kind]}>
      <span class="number" data-number={line.old}></span>
      <span class="number" data-number={line.new}></span>
      <!-- prettier-ignore -->
      <span class="text"><span class="sign">{signs[line.kind]}</span>{#each tokens?.get(line) ?? [{ text: line.text, kind: undefined }] as token, place (place)}<span class={token.kind}>{token.text}</span>{/each}</span>
    </div>
  {:else}
    <div class="line heading"><span></span><span></span>The file is empty.</div>
  {/each}
  {#if lines.length > most}
    <button class="quiet" onclick={() => (most *= 2)}>
      Show more ({count(lines.length - most, "line")} left)
    </button>
  {/if}
</div>

<style>
  .patch {
    background: var(--well);
    line-height: 19px;
    tab-size: 4;
  }

  .line {
    display: grid;
    grid-template-columns: minmax(38px, max-content) minmax(38px, max-content) minmax(0, 1fr);
  }

  .number {
    padding-right: 6px;
    color: var(--soft);
    text-align: right;
  }

  /* Not being text, the numbers stay out of what is copied. */
  .number::before {
    content: attr(data-number);
  }

  .text {
    padding: 0 8px 0 18px;
    white-space: pre-wrap;
  }

  .sign {
    display: inline-block;
    width: 14px;
    margin-left: -14px;
    -webkit-user-select: none;
    user-select: none;
  }

  .added {
    background: color-mix(in srgb, var(--good) 11%, var(--card));
  }

  .removed {
    background: color-mix(in srgb, var(--bad) 9%, var(--card));
  }

  .heading {
    background: color-mix(in srgb, var(--active) 6%, var(--card));
    color: var(--soft);
  }

  .text :global(:is(.hljs-keyword, .hljs-selector-tag, .hljs-name, .hljs-meta)) {
    color: var(--bad);
  }

  .text :global(:is(.hljs-string, .hljs-regexp, .hljs-code)) {
    color: var(--good);
  }

  .text :global(:is(.hljs-title, .hljs-section, .hljs-attr, .hljs-attribute, .hljs-built_in)) {
    color: var(--active);
  }

  .text :global(:is(.hljs-number, .hljs-literal, .hljs-type, .hljs-variable, .hljs-symbol)) {
    color: var(--warning);
  }

  .text :global(:is(.hljs-comment, .hljs-quote)) {
    color: var(--soft);
  }
</style>
