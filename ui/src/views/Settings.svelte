<!-- Every setting, and what Perigee can set up on this computer. -->
<script lang="ts">
  import { onMount } from "svelte";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Settings, Shortcuts } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Feature from "../parts/Feature.svelte";
  import Fold from "../parts/Fold.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import ShortcutField from "../parts/ShortcutField.svelte";
  import { fields, type Name, sections, valueOf } from "../setup/fields";
  import Setting from "../setup/Setting.svelte";
  import SetupRow from "../setup/SetupRow.svelte";
  import { loadSetups } from "../setup/setups.svelte";
  import UninstallDialog from "../setup/UninstallDialog.svelte";

  const purposes: [keyof Shortcuts, string][] = [
    ["menu", "Menu of actions"],
    ["accept", "Auto-accept on or off"],
    ["copy_prompt", "Copy the continuation prompt"],
  ];
  const usual: readonly string[] = ["Loops", "Quota", "Auto-accept", "Traces"];

  const settings = new Request<Settings>();
  const saved = new Request<null>();
  const checkpoints = new Request<number>();
  let uninstalling = $state(false);

  const snapshot = $derived(app.snapshot);
  const within = (section: string) =>
    (Object.keys(fields) as Name[]).filter((name) => fields[name].section === section);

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
      <Feature title="Space that checkpoints take" detail="For all projects together.">
        <span>{(checkpoints.value / 1e6).toFixed(1)} MB</span>
      </Feature>
    {/if}
  </div>
{/snippet}

<div class="page">
  <h1>Settings</h1>

  <section class="stack">
    <h2>This computer</h2>
    <div class="card list">
      <SetupRow feature="login" />
      <SetupRow feature="path" />
    </div>
  </section>

  {#if settings.value}
    {#each usual as section (section)}
      <section class="stack">
        <h2>{section}</h2>
        {@render list(settings.value, section)}
        {#if section === "Auto-accept" && snapshot.accept_problem}
          <ProblemNote problem={snapshot.accept_problem} />
        {/if}
      </section>
    {/each}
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
        On Wayland these keys reach Perigee only from X11 windows. Bind
        <code>perigee-app --show actions</code> in your desktop's keyboard settings instead.
      </Note>
    {/if}
  </section>

  <section class="stack">
    <h2>More</h2>
    {#if settings.value}
      {const all = $derived(settings.value)}
      {#each sections.filter((it) => !usual.includes(it)) as section (section)}
        <Fold open={false}>
          {#snippet heading()}{section === "Antigravity" ? "Paths and port" : section}{/snippet}
          {@render list(all, section)}
        </Fold>
      {/each}
    {/if}
    <div class="card list">
      <Feature title="The settings file" detail="It holds all of these. Your comments in it stay.">
        <button onclick={() => app.perform({ name: "open_settings" })}>
          Open the settings file
        </button>
      </Feature>
      <Feature title="Uninstall" detail="Undoes every change outside Perigee's own folders.">
        <button onclick={() => (uninstalling = true)}>Uninstall…</button>
      </Feature>
    </div>
  </section>
</div>

{#if uninstalling}
  <UninstallDialog
    onclose={() => {
      uninstalling = false;
      void loadSetups();
    }}
  />
{/if}
