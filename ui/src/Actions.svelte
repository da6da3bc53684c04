<!-- The menu of actions that the global shortcut opens: type to narrow it, Enter to choose. -->
<script lang="ts">
  import * as backend from "./lib/backend";
  import type { Choice } from "./lib/bindings";
  import Icon from "./parts/Icon.svelte";

  const { choices }: { choices: Choice[] } = $props();

  let filterText = $state("");
  let index = $state(0);
  const matches = $derived.by(() => {
    const words = filterText.toLowerCase().split(/\s+/);
    const having = (text: (choice: Choice) => string) =>
      choices.filter((choice) => words.every((word) => text(choice).toLowerCase().includes(word)));
    // A match in the name comes before one that needs the detail.
    const named = having((choice) => choice.label);
    const all = having((choice) => `${choice.label} ${choice.detail}`);
    return [...named, ...all.filter((choice) => !named.includes(choice))];
  });

  $effect(() => {
    document.getElementById(`choice-${String(index)}`)?.scrollIntoView({ block: "nearest" });
  });

  function onkeydown(event: KeyboardEvent) {
    if (event.isComposing) return;
    const chosen = matches[index];
    if (event.key === "Escape") void backend.close();
    else if (!chosen) return;
    else if (event.key === "Enter") void backend.choose(chosen.action);
    else if (event.key === "ArrowDown") index = (index + 1) % matches.length;
    else if (event.key === "ArrowUp") index = (index + matches.length - 1) % matches.length;
    else return;
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

<main>
  <div class="search row">
    <Icon name="search" />
    <input
      role="combobox"
      aria-label="Action"
      aria-expanded="true"
      aria-controls="choices"
      aria-activedescendant="choice-{index}"
      placeholder="What should Perigee do?"
      spellcheck="false"
      bind:value={filterText}
      oninput={() => (index = 0)}
      {@attach (input: HTMLElement) => {
        input.focus();
      }}
    />
  </div>
  <div id="choices" role="listbox" aria-label="Actions">
    {#each matches as choice, place (choice)}
      <button
        id="choice-{place}"
        role="option"
        tabindex="-1"
        aria-selected={place === index}
        onclick={() => backend.choose(choice.action)}
      >
        {choice.label}
        <span class="detail grow one-line">{choice.detail}</span>
      </button>
    {:else}
      <p class="soft">No action has these words.</p>
    {/each}
  </div>
  <footer class="row soft small">
    <kbd>↑</kbd><kbd>↓</kbd> <span class="grow">Move</span>
    <kbd>Enter</kbd> Choose <kbd>Esc</kbd> Close
  </footer>
</main>

<style>
  main {
    display: flex;
    flex-direction: column;
    height: 100%;
    border: 1px solid var(--edge);
  }

  .search {
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
    color: var(--soft);
  }

  input {
    flex: 1;
    height: 46px;
    border: 0;
    outline: 0;
    background: none;
    color: var(--text);
    font-size: 15px;
  }

  #choices {
    flex: 1;
    padding: 6px;
    overflow-y: auto;
    scroll-padding: 6px;
  }

  button {
    display: flex;
    gap: 16px;
    width: 100%;
    height: 34px;
    border: 0;
    background: none;
  }

  button[aria-selected="true"] {
    background: var(--accent);
    color: #fff;
  }

  .detail {
    font-weight: 400;
    text-align: right;
    opacity: 0.75;
  }

  p {
    padding: 8px 12px;
  }

  footer {
    gap: 6px;
    padding: 7px 16px;
    border-top: 1px solid var(--line);
  }
</style>
