<!-- A project's folder: typed, picked, or taken from an earlier run. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import { folderName, withTilde } from "../lib/paths";
  import Icon from "./Icon.svelte";

  const MAX_RECENT_FOLDERS = 5;

  let { value = $bindable() }: { value: string } = $props();

  const recent = $derived(
    [...new Set(app.snapshot.runs.map((run) => withTilde(run.dir, app.desktop.home)))]
      .filter((folder) => folder !== withTilde(value, app.desktop.home))
      .slice(0, MAX_RECENT_FOLDERS),
  );

  async function pick() {
    const folder = await backend.pickFolder();
    if (folder) value = withTilde(folder, app.desktop.home);
  }
</script>

<label class="label" for="project">Project</label>
<div class="row">
  <input
    id="project"
    type="text"
    placeholder="The project's folder"
    spellcheck="false"
    autocapitalize="off"
    autocomplete="off"
    required
    bind:value
  />
  <button type="button" onclick={pick}><Icon name="folder" /> Choose…</button>
</div>
{#if recent.length > 0}
  <div class="row wrap small soft">
    Recent
    {#each recent as folder (folder)}
      <button type="button" class="chip" title={folder} onclick={() => (value = folder)}>
        <span class="one-line">{folderName(folder)}</span>
      </button>
    {/each}
  </div>
{/if}
