<!-- The few settings that have controls. The rest are in the settings file. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Shortcuts } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Note from "../parts/Note.svelte";
  import NumberSetting from "../parts/NumberSetting.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import ShortcutField from "../parts/ShortcutField.svelte";
  import Switch from "../parts/Switch.svelte";

  const purposes: [keyof Shortcuts, string][] = [
    ["menu", "Menu of actions"],
    ["accept", "Auto-accept on or off"],
    ["copy_prompt", "Copy the continuation prompt"],
  ];

  const saved = new Request<null>();
  const snapshot = $derived(app.snapshot);
</script>

<div class="page">
  <h1>Settings</h1>

  <section class="stack">
    <h2>Auto-accept</h2>
    <div class="card list">
      <div class="row">
        <div class="grow">
          <p>Auto-accept in all windows</p>
          <p class="soft small">
            Approves ordinary development work and asks you about the rest. A run always does so in
            its own window. This is not a sandbox.
          </p>
        </div>
        <Switch
          label="Auto-accept in all windows"
          on={snapshot.auto_accept}
          onchange={(on: boolean) => app.perform({ name: "set_auto_accept", on })}
        />
      </div>
    </div>
    {#if snapshot.accept_problem}<ProblemNote problem={snapshot.accept_problem} />{/if}
  </section>

  <section class="stack">
    <h2>Quota</h2>
    <div class="card list">
      <NumberSetting name="threshold" label="Warn at" unit="% left" min={-1} max={100}>
        For notifications and for the hook. −1 turns the warnings off.
      </NumberSetting>
      <NumberSetting name="reserve" label="Keep a reserve of" unit="%" min={0} max={100}>
        The hook stops a turn when no more than this is left. 0 keeps none.
      </NumberSetting>
    </div>
  </section>

  <section class="stack">
    <h2>Traces</h2>
    <div class="card list">
      <NumberSetting name="keep_days" label="Delete traces after" unit="days" min={0} max={36500}>
        Only those that Perigee recorded. 0 keeps them for ever.
      </NumberSetting>
    </div>
  </section>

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
    <h2>Everything else</h2>
    <div class="card list">
      <div class="row wrap">
        <p class="file soft">Approval rules, timeouts, the port and Antigravity's path.</p>
        <button onclick={() => app.perform({ name: "open_settings" })}>
          Open the settings file
        </button>
      </div>
    </div>
  </section>
</div>

<style>
  .file {
    flex: 1 1 220px;
  }
</style>
