<!-- Opens the files that are dropped anywhere on the window. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import Icon from "../parts/Icon.svelte";

  let over = $state(false);

  onMount(
    () =>
      void backend.onDrag((event) => {
        if (event.type === "over") return;
        const files = event.type === "leave" ? [] : event.paths;
        over = event.type === "enter" && files.length > 0;
        if (event.type === "drop" && files.length > 0) app.show({ name: "traces", files });
      }),
  );
</script>

{#if over}
  <div class="stack">
    <Icon name="pulse" size={32} />
    <h1>Drop to open as a trace</h1>
  </div>
{/if}

<style>
  div {
    position: fixed;
    inset: 10px;
    z-index: 10;
    align-items: center;
    justify-content: center;
    border: 2px dashed var(--active);
    border-radius: 12px;
    background: color-mix(in srgb, var(--page) 90%, transparent);
    color: var(--active);
    pointer-events: none;
  }
</style>
