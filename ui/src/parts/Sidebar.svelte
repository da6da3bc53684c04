<script lang="ts">
  import logo from "../../../icons/icon.svg";
  import { app, type Page } from "../lib/app.svelte";
  import type { IconName } from "../lib/icons";
  import Icon from "./Icon.svelte";

  const entries: { label: string; icon: IconName; page: Page }[] = [
    { label: "New loop", icon: "plus", page: { name: "new", project: null } },
    { label: "Runs", icon: "loop", page: { name: "runs", run: null } },
    { label: "Quota", icon: "gauge", page: { name: "quota" } },
    { label: "Usage", icon: "bars", page: { name: "usage" } },
    { label: "History", icon: "clock", page: { name: "history" } },
    { label: "Traces", icon: "pulse", page: { name: "traces", files: [] } },
    { label: "Editors", icon: "code", page: { name: "editors" } },
    { label: "Check", icon: "tick", page: { name: "check", start: false } },
    { label: "Antigravity", icon: "window", page: { name: "antigravity" } },
    { label: "Doctor", icon: "heart", page: { name: "doctor" } },
    { label: "Log", icon: "lines", page: { name: "log" } },
    { label: "Settings", icon: "sliders", page: { name: "settings" } },
  ];

  /** The key that opens each entry, in their order, with Ctrl or ⌘. */
  const SHORTCUT_KEYS = "1234567890l,";
  const parentViews: Partial<Record<Page["name"], Page["name"]>> = {
    conversation: "history",
    tracing: "traces",
  };
  const current = $derived(parentViews[app.page.name] ?? app.page.name);
  const pending = $derived(app.snapshot.pending.length);

  function onkeydown(event: KeyboardEvent) {
    const held = (app.desktop.mac ? event.metaKey : event.ctrlKey) && !event.altKey;
    const entry = event.key.length === 1 ? entries[SHORTCUT_KEYS.indexOf(event.key)] : undefined;
    if (held && entry && !event.defaultPrevented) app.show(entry.page);
  }
</script>

<svelte:window {onkeydown} />

<nav aria-label="Views">
  <div class="brand row">
    <img src={logo} alt="" width="26" height="26" />
    <span class="name">Perigee</span>
  </div>
  {#each entries as { label, icon, page }, index (label)}
    {const waiting = $derived(page.name === "runs" ? pending : 0)}
    <button
      class="quiet"
      title="{label} ({app.desktop.mac ? '⌘' : 'Ctrl+'}{SHORTCUT_KEYS.charAt(index).toUpperCase()})"
      aria-label={waiting > 0 ? `${label} ${String(waiting)} waiting for you` : label}
      aria-current={page.name === current ? "page" : undefined}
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
    title="Runs go on without the tray"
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
    width: 156px;
    padding: 14px 8px 8px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--side);
  }

  .brand {
    gap: 5px;
    padding: 4px 5px 14px;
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
