<!-- The search, the filters and the order of the list of conversations. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { withTilde } from "../lib/paths";
  import { filters } from "./filters.svelte";

  const { projects }: { projects: string[] } = $props();
</script>

<input
  id="search-history"
  type="text"
  aria-label="Search the conversations"
  placeholder="Search for words, code or a path"
  spellcheck="false"
  bind:value={filters.text}
  {@attach (input: HTMLElement) => input.focus()}
/>
<div class="row wrap">
  <select id="filter-project" aria-label="Project" bind:value={filters.project}>
    <option value={null}>All projects</option>
    {#each projects as project (project)}
      <option value={project}>{withTilde(project, app.desktop.home)}</option>
    {/each}
  </select>
  <select id="filter-days" aria-label="Date" bind:value={filters.days}>
    <option value={null}>Any date</option>
    <option value={1}>Today</option>
    <option value={2}>Since yesterday</option>
    <option value={7}>Last 7 days</option>
    <option value={30}>Last 30 days</option>
  </select>
  <select id="order" aria-label="Order" bind:value={filters.order}>
    <option value="last_active">Newest first</option>
    <option value="most_tokens">Most tokens first</option>
  </select>
  <label class="row">
    <input type="checkbox" bind:checked={filters.tracedOnly} /> With a trace
  </label>
</div>

<style>
  select {
    flex: 1 1 150px;
    width: 0;
    text-overflow: ellipsis;
  }

  label {
    padding-inline: 4px;
  }
</style>
