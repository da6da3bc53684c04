<!-- The plugin's switch, and what stands in its way. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import Feature from "../parts/Feature.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Switch from "../parts/Switch.svelte";

  const TITLE = "Use the plugin";

  const { plugin } = $derived(app.snapshot);
  const turn = (on: boolean) => app.perform({ name: "set_hook", on });
</script>

<div class="stack">
  <Feature
    title={TITLE}
    detail="Adds Perigee to Antigravity and to `agy`'s status line. It keeps the gauge up to date, and tells the agent when the quota is low."
  >
    <Switch label={TITLE} on={plugin?.installed ?? false} onchange={turn} />
  </Feature>
  {#if plugin?.problem}<ProblemNote problem={plugin.problem} />{/if}
  {#if plugin?.hook === "outdated" || plugin?.status_line === "outdated"}
    <Note tone="warning">
      The plugin was installed by another copy of Perigee, or has been edited.
      {#snippet buttons()}<button onclick={() => turn(true)}>Install it again</button>{/snippet}
    </Note>
  {/if}
  {#if plugin?.original}
    <Note tone="warning">
      The old check-usage plugin is installed too. It has not worked since <code>agy</code> 1.2.2,
      and slows every model call.
      {#snippet buttons()}
        <button onclick={() => app.perform({ name: "remove_original_plugin" })}>Remove it</button>
      {/snippet}
    </Note>
  {/if}
</div>
