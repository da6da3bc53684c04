<!-- One global shortcut. A click on it listens for new keys. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { keyCaps, pressedShortcut } from "../lib/keys";

  interface Props {
    label: string;
    shortcut: string | null;
    usual: string | null;
    onchange: (shortcut: string | null) => unknown;
  }

  const { label, shortcut, usual, onchange }: Props = $props();
  let listening = $state(false);

  function listen({ currentTarget }: { currentTarget: HTMLElement }) {
    // Safari's engine gives a clicked button no focus.
    currentTarget.focus();
    listening = true;
  }

  function onkeydown(event: KeyboardEvent) {
    if (!listening || event.key === "Tab") return;
    event.preventDefault();
    const pressed = pressedShortcut(event);
    if (!pressed) return;
    listening = false;
    if (pressed !== "Escape") onchange(pressed);
  }
</script>

<div class="row wrap" role="group" aria-label={label}>
  <span class="what">{label}</span>
  {#if shortcut !== usual}
    <button class="quiet" onclick={() => onchange(usual)}>Reset</button>
  {/if}
  {#if shortcut}<button class="quiet" onclick={() => onchange(null)}>Turn off</button>{/if}
  <button
    class={["keys", { listening }]}
    title="Change the keys"
    onclick={listen}
    onblur={() => (listening = false)}
    {onkeydown}
  >
    {#if listening}
      Press the new keys…
    {:else if shortcut}
      {#each keyCaps(shortcut, app.desktop.mac) as key, index (index)}<kbd>{key}</kbd>{/each}
    {:else}
      Off
    {/if}
  </button>
</div>

<style>
  .what {
    flex: 1 1 140px;
  }

  .keys {
    gap: 3px;
    min-width: 160px;
    margin-left: auto;
  }

  .listening {
    border-color: var(--active);
    color: var(--active);
  }
</style>
