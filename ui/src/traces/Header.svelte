<!-- What the library and the ways to record have in common. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import Icon from "../parts/Icon.svelte";
  import Tabs from "../parts/Tabs.svelte";

  async function open() {
    const files = await backend.pickTraces();
    if (files.length > 0) app.show({ name: "traces", files });
  }
</script>

<header class="row wrap">
  <h1 class="grow">Traces</h1>
  <Tabs
    label="Traces"
    options={[
      ["Library", true],
      ["Recording", false],
    ]}
    chosen={app.page.name === "traces"}
    onchoose={(library: boolean) =>
      app.show(library ? { name: "traces", files: [] } : { name: "tracing" })}
  />
  <button onclick={open}><Icon name="folder" /> Open…</button>
</header>
