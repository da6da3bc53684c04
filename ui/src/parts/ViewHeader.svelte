<!-- The name and the tabs of the view on show, if it has tabs. -->
<script lang="ts">
  import { app, type Page } from "../lib/app.svelte";
  import { viewOf } from "../lib/views";
  import Tabs from "./Tabs.svelte";

  const view = $derived(viewOf(app.page));
</script>

{#if view?.tabs}
  <header class="row wrap">
    <h1 class="grow">{view.label}</h1>
    <Tabs
      label={view.label}
      options={view.tabs}
      chosen={view.tabs.find(([, page]) => page.name === app.page.name)?.[1]}
      onchoose={(page?: Page) => page && app.show(page)}
    />
  </header>
{/if}

<style>
  header {
    padding: 14px max(22px, (100% - 760px) / 2) 12px;
    border-bottom: 1px solid var(--line);
  }
</style>
