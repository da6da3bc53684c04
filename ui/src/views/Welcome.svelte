<!-- The first launch: what Perigee does, and the two steps to a first run. -->
<script lang="ts">
  import logo from "../../../icons/icon.svg";
  import { app } from "../lib/app.svelte";
  import Badge from "../parts/Badge.svelte";

  const open = $derived(app.snapshot.apps.find((it) => it.port !== null));
</script>

<div class="page">
  <div class="welcome stack">
    <img src={logo} alt="" width="72" height="72" />
    <h1>Welcome to Perigee</h1>
    <p class="soft">
      Give it a task. It prompts Antigravity's agent, approves what is safe, runs your tests and
      feeds the failures back until they pass.
    </p>
    <ol class="card list">
      <li class="row wrap">
        <div class="step">
          <h2>1. Let Perigee reach Antigravity</h2>
          <p class="soft">It needs Antigravity's debugging port (CDP).</p>
        </div>
        {#if open}
          <Badge label={{ text: `Port ${String(open.port)} is open`, tone: "good" }} />
        {:else}
          <button
            class="primary"
            onclick={() => {
              app.show({ name: "relaunch", cdp: true });
            }}
          >
            Enable CDP and relaunch…
          </button>
        {/if}
      </li>
      <li class="row wrap">
        <div class="step">
          <h2>2. Start a loop</h2>
          <p class="soft">Choose a project and say what to do.</p>
        </div>
        <button
          class={{ primary: open }}
          onclick={() => {
            app.show({ name: "new", project: null });
          }}
        >
          Start a loop
        </button>
      </li>
    </ol>
    <button
      class="quiet"
      onclick={() => {
        app.show({ name: "antigravity" });
      }}
    >
      Keep CDP on, or relaunch without the port…
    </button>
    <p class="soft small">
      {#if app.desktop.tray}
        Perigee stays in the {app.desktop.mac ? "menu bar" : "tray"} when you close this window.
      {/if}
      It is unofficial, and not made by Google.
    </p>
  </div>
</div>

<style>
  .welcome {
    align-items: center;
    max-width: 560px;
    margin: auto;
    text-align: center;
  }

  h1 {
    font-size: 22px;
  }

  ol {
    width: 100%;
    margin: 14px 0 6px;
    padding: 0;
    text-align: left;
  }

  .step {
    flex: 1 1 220px;
  }
</style>
