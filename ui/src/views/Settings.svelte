<!-- Every setting, and what Perigee can set up on this computer. -->
<script lang="ts">
  import { onMount } from "svelte";
  import GuardSettings from "../guard/GuardSettings.svelte";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Settings, Shortcuts } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import CopyButton from "../parts/CopyButton.svelte";
  import Feature from "../parts/Feature.svelte";
  import Fold from "../parts/Fold.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import ShortcutField from "../parts/ShortcutField.svelte";
  import AutoAccept from "../setup/AutoAccept.svelte";
  import { fields, type Name, type Section, sections, valueOf } from "../setup/fields";
  import Plugin from "../setup/Plugin.svelte";
  import { requested } from "../setup/sections.svelte";
  import Setting from "../setup/Setting.svelte";
  import SetupRow from "../setup/SetupRow.svelte";
  import { loadSetups } from "../setup/setups.svelte";
  import UninstallDialog from "../setup/UninstallDialog.svelte";
  import IdeSwitch from "../traces/IdeSwitch.svelte";

  const purposes: [keyof Shortcuts, string][] = [
    ["menu", "Menu of actions"],
    ["accept", "Auto-accept on or off"],
    ["copy_prompt", "Copy the continuation prompt"],
  ];
  const ACTIONS_COMMAND = "perigee-app --show actions";

  const openSection = requested.section;
  requested.section = undefined;

  const settings = new Request<Settings>();
  const saved = new Request<null>();
  const checkpoints = new Request<number>();
  let uninstalling = $state(false);

  const snapshot = $derived(app.snapshot);
  const within = (section: string) =>
    (Object.keys(fields) as Name[]).filter((name) => fields[name].section === section);

  function scrollToIfRequested(fold: HTMLElement, section: Section) {
    if (section === openSection) fold.scrollIntoView();
  }

  // A change to the file brings a new snapshot. A broken file is told above every view.
  $effect(() => void (snapshot.problem ?? settings.send(backend.settings())));
  onMount(() => {
    void loadSetups();
    void checkpoints.send(backend.checkpointBytes());
  });
</script>

{#snippet list(all: Settings, section: string)}
  <div class="card list">
    {#each within(section) as name (name)}<Setting {name} value={valueOf(all, name)} />{/each}
    {#if section === "Loops" && typeof checkpoints.value === "number"}
      <Feature title="Disk space that undo takes now" detail="For all projects together.">
        <span>{(checkpoints.value / 1e6).toFixed(1)} MB</span>
      </Feature>
    {/if}
  </div>
{/snippet}

<div class="page">
  <section class="stack">
    <h2>Guard</h2>
    <GuardSettings />
  </section>

  <section class="stack">
    <h2>Features</h2>
    <div class="card list">
      <Plugin />
      <AutoAccept />
      <IdeSwitch />
      <SetupRow feature="path" />
      <SetupRow feature="login" />
    </div>
  </section>

  {#if settings.value}
    {const all = $derived(settings.value)}
    <section class="stack">
      <h2>Fine-tuning</h2>
      {#each sections as section (section)}
        <div {@attach (fold: HTMLElement) => scrollToIfRequested(fold, section)}>
          <Fold open={section === openSection}>
            {#snippet heading()}{section}{/snippet}
            {@render list(all, section)}
          </Fold>
        </div>
      {/each}
    </section>
  {/if}

  <section class="stack">
    <h2>Global shortcuts</h2>
    <div class="card list">
      {#each purposes as [name, label] (name)}
        <ShortcutField
          {label}
          shortcut={snapshot.shortcuts[name]}
          usual={app.desktop.default_shortcuts[name]}
          onchange={(keys: string | null) =>
            saved.send(backend.setShortcuts({ ...snapshot.shortcuts, [name]: keys }))}
        />
      {/each}
    </div>
    {#if saved.problem && !snapshot.problem}<ProblemNote problem={saved.problem} />{/if}
    {#each snapshot.shortcut_problems as problem (problem)}<ProblemNote {problem} />{/each}
    {#if app.desktop.wayland}
      <Note tone="neutral">
        On Wayland these keys reach Perigee only from X11 windows. In your desktop's keyboard
        settings, you can give a key the command that opens the menu of actions.
        {#snippet buttons()}
          <CopyButton label="Copy the command" copy={() => backend.copy(ACTIONS_COMMAND)} />
        {/snippet}
      </Note>
    {/if}
  </section>

  <div class="card list">
    <Feature title="Uninstall" detail="Undoes every change outside Perigee's own folders.">
      <button onclick={() => (uninstalling = true)}>Uninstall…</button>
    </Feature>
  </div>
</div>

{#if uninstalling}
  <UninstallDialog
    onclose={() => {
      uninstalling = false;
      void loadSetups();
    }}
  />
{/if}
