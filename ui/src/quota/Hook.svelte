<!-- The switch of the quota hook, and what stands in its way. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { PluginStatus } from "../lib/bindings";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Switch from "../parts/Switch.svelte";

  const { plugin }: { plugin: PluginStatus } = $props();
  const { threshold, reserve } = $derived(app.snapshot.numbers);
  const turn = (on: boolean) => app.perform({ name: "set_hook", on });
</script>

<section class="stack">
  <h2>The hook</h2>
  <div class="card list">
    <div class="row">
      <div class="grow">
        <p>Warn the agent of low quota</p>
        <p class="soft small">
          Adds a plugin to Antigravity, and reads the quota from <code>agy</code>'s status line.
          Turning it off leaves both as they were.
        </p>
      </div>
      <Switch label="Warn the agent of low quota" on={plugin.installed} onchange={turn} />
    </div>
    <div class="row">
      <p class="grow soft">
        {threshold < 0 ? "No warnings" : `Warnings at ${threshold}% left`},
        {reserve > 0 ? `and turns stop at ${reserve}%` : "and no reserve"}.
      </p>
      <button class="chip" onclick={() => app.show({ name: "settings" })}>Change</button>
    </div>
  </div>
  {#if plugin.problem}<ProblemNote problem={plugin.problem} />{/if}
  {#if plugin.hook === "outdated" || plugin.status_line === "outdated"}
    <Note tone="warning">
      The plugin was installed by a Perigee in another place, or has been edited.
      {#snippet buttons()}<button onclick={() => turn(true)}>Install it again</button>{/snippet}
    </Note>
  {/if}
  {#if plugin.original}
    <Note tone="warning">
      The check-usage plugin is installed too. It has been silent since <code>agy</code> 1.2.2, and
      slows every model call.
      {#snippet buttons()}
        <button onclick={() => app.perform({ name: "remove_original_plugin" })}>Remove it</button>
      {/snippet}
    </Note>
  {/if}
</section>
