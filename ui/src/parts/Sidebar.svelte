<!-- The five views, and their shortcuts. -->
<script lang="ts">
  import logo from "../../../icons/icon.svg";
  import { app, type Page } from "../lib/app.svelte";
  import { viewOf, views } from "../lib/views";
  import Icon from "./Icon.svelte";

  const entries = Object.values(views);
  /** What each key opens, with Ctrl or ⌘. */
  const shortcuts: Record<string, Page> = {
    ...Object.fromEntries(entries.map(({ page }, index) => [index + 1, page])),
    n: { name: "new", project: null },
    l: { name: "log" },
    ",": { name: "settings" },
  };
  const pending = $derived(app.snapshot.pending.length);

  function onkeydown(event: KeyboardEvent) {
    const held = (app.desktop.mac ? event.metaKey : event.ctrlKey) && !event.altKey;
    const page = event.key.length === 1 ? shortcuts[event.key] : undefined;
    if (held && page && !event.defaultPrevented) app.show(page);
  }
</script>

<svelte:window {onkeydown} />

<nav aria-label="Views">
  <button
    class="quiet brand"
    title="What Perigee does"
    aria-label="Perigee"
    onclick={() => app.show({ name: "welcome" })}
  >
    <img src={logo} alt="" width="26" height="26" />
    <span class="name">Perigee</span>
  </button>
  {#each entries as { label, icon, page }, index (label)}
    {const waiting = $derived(page.name === "runs" ? pending : 0)}
    <button
      class="quiet"
      title="{label} ({app.desktop.mac ? '⌘' : 'Ctrl+'}{index + 1})"
      aria-label={waiting > 0 ? `${label} ${String(waiting)} waiting for you` : label}
      aria-current={label === viewOf(app.page)?.label ? "page" : undefined}
      onclick={() => {
        app.show(page);
      }}
    >
      <Icon name={icon} />
      <span class="name">{label}</span>
      {#if waiting > 0}<span class="count">{waiting}</span>{/if}
    </button>
  {/each}
  <span class="grow"></span>
  {#if !app.desktop.tray}
    <p class="name soft small">This desktop has no tray, so closing the window quits Perigee.</p>
  {/if}
  <button
    class="quiet"
    title="Quit Perigee. Runs that have started go on"
    aria-label="Quit"
    onclick={() => app.perform({ name: "quit" })}
  >
    <Icon name="power" />
    <span class="name">Quit</span>
  </button>
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: 164px;
    padding: 14px 8px 8px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--side);
  }

  button.brand {
    gap: 5px;
    margin: 2px 0 10px;
    padding: 0 4px;
    color: var(--text);
    font-size: 14px;
    font-weight: 600;
  }

  button {
    position: relative;
    justify-content: start;
    gap: 10px;
    padding: 0 9px;
  }

  button[aria-current] {
    background-color: var(--hover);
    color: var(--text);
  }

  .count {
    position: absolute;
    right: 6px;
    min-width: 16px;
    border-radius: 8px;
    background: var(--warning);
    color: var(--page);
    font-size: 11px;
    line-height: 16px;
  }

  p {
    padding: 6px 10px;
  }

  @media (max-width: 760px) {
    nav {
      width: 53px;
    }

    .name {
      display: none;
    }

    .count {
      top: -2px;
      right: -4px;
    }
  }
</style>
