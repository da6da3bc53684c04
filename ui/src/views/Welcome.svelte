<!-- The first screen: what Perigee is for, what it has found, and the switches that suit that. -->
<script lang="ts">
  import { onMount } from "svelte";
  import GuardSwitch from "../guard/GuardSwitch.svelte";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { AgentInfo, AppStatus } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import type { IconName } from "../lib/icons";
  import { Request } from "../lib/request.svelte";
  import Icon from "../parts/Icon.svelte";
  import AutoAccept from "../setup/AutoAccept.svelte";
  import Plugin from "../setup/Plugin.svelte";
  import Products from "../setup/Products.svelte";
  import SetupRow from "../setup/SetupRow.svelte";
  import { loadSetups, setups } from "../setup/setups.svelte";
  import IdeSwitch from "../traces/IdeSwitch.svelte";

  const purposes: [icon: IconName, name: string, purpose: string][] = [
    ["undo", "The guard", "lets you undo any turn of the agent, and can test its work."],
    ["loop", "A loop", "keeps the agent at a task until your tests really pass."],
    ["gauge", "The gauge", "shows how much quota is left, and what used it."],
    ["pulse", "A trace", "shows what the model was sent, and why it went wrong."],
  ];

  const scanned = new Request<AppStatus[]>();
  const agy = new Request<AgentInfo>();

  const { apps } = $derived(app.snapshot);
  const hasIde = $derived(apps.some((it) => it.keep_cdp !== null));
  const hasZed = $derived(setups.value && setups.value.zed.state !== "unavailable");
  const lookForAgy = () => agy.send(backend.agy(null));

  onMount(() => {
    void scanned.send(backend.apps());
    void lookForAgy();
    void loadSetups();
  });

  function startLoop() {
    if (agy.value && apps.every((it) => it.port === null)) draft.agent = "agy";
    app.show({ name: "new", project: null });
  }
</script>

<div class="page">
  <header class="row wrap">
    <h1 class="grow">Welcome to Perigee</h1>
    <button class="primary" onclick={startLoop}>Start a loop</button>
  </header>

  <ul class="stack purposes">
    {#each purposes as [icon, name, purpose] (name)}
      <li class="row">
        <span class="icon"><Icon name={icon} /></span>
        <p><strong>{name}</strong> {purpose}</p>
      </li>
    {/each}
  </ul>

  <section class="stack">
    <h2>Found on this computer</h2>
    <Products {agy} isLookingForApps={scanned.busy} {lookForAgy} />
  </section>

  <section class="stack">
    <h2>Turn on what you want</h2>
    <div class="card list">
      {#if apps.length > 0 || agy.value}<GuardSwitch /><Plugin />{/if}
      {#if hasIde}<IdeSwitch />{/if}
      {#if apps.length > 0}<AutoAccept />{/if}
      {#if agy.value && hasZed}<SetupRow feature="zed" />{/if}
      <SetupRow feature="path" />
      <SetupRow feature="login" />
    </div>
  </section>

  <p class="soft small">
    You can turn each of these off again in Settings.
    {#if app.desktop.tray}
      Perigee stays in the {app.desktop.mac ? "menu bar" : "tray"} when you close this window.
    {/if}
    It is unofficial, and not made by Google.
  </p>
</div>

<style>
  .purposes {
    gap: 6px;
    margin-top: -8px;
  }

  .icon {
    padding: 5px;
    border-radius: 7px;
    background: color-mix(in srgb, var(--active) 12%, transparent);
    color: var(--active);
  }
</style>
