<!-- The first launch: what was found, and each feature with what turning it on changes. -->
<script lang="ts">
  import { onMount } from "svelte";
  import logo from "../../../icons/icon.svg";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { AgentInfo, AppStatus } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Feature from "../parts/Feature.svelte";
  import Switch from "../parts/Switch.svelte";
  import SetupRow from "../setup/SetupRow.svelte";
  import { loadSetups } from "../setup/setups.svelte";
  import { ideTracing } from "../traces/ide";

  const scanned = new Request<AppStatus[]>();
  const agy = new Request<AgentInfo>();

  const { apps, plugin, auto_accept } = $derived(app.snapshot);
  const tracing = $derived(ideTracing(app.snapshot));

  onMount(() => {
    void scanned.send(backend.apps());
    void agy.send(backend.agy(null));
    void loadSetups();
  });

  function startLoop() {
    if (agy.value && apps.every((it) => it.port === null)) draft.agent = "agy";
    app.show({ name: "new", project: null });
  }
</script>

<div class="page">
  <header class="row wrap">
    <img src={logo} alt="" width="52" height="52" />
    <div class="words">
      <h1>Welcome to Perigee</h1>
      <p class="soft">Start a task, walk away, and return to verified work and a receipt.</p>
    </div>
    <button class="primary" onclick={startLoop}>Start a loop</button>
  </header>

  <section class="stack">
    <h2>Found on this computer</h2>
    <div class="card list">
      {#each apps as { name, version, path, port } (path)}
        <Feature
          title="{name} {version ?? ''}"
          detail="Loops in its window need its debugging port (CDP)."
        >
          {#if port === null}
            <button onclick={() => (app.relaunch = { app: path, cdp: true, port: null })}>
              Enable CDP and relaunch…
            </button>
          {:else}
            <Badge label={{ text: `Port ${String(port)} is open`, tone: "good" }} />
          {/if}
        </Feature>
      {:else}
        <Feature
          title="Antigravity's IDE or app"
          detail={scanned.busy ? "Looking…" : "If one is installed, give its path in Settings."}
        >
          {#if !scanned.busy}<Badge label={{ text: "Not found", tone: "neutral" }} />{/if}
        </Feature>
      {/each}
      <Feature
        title="agy {agy.value?.version ?? ''}"
        detail={agy.problem
          ? `${agy.problem.message} ${agy.problem.fix}`
          : agy.value
            ? "Loops and editors can use it with no window."
            : "Looking…"}
      >
        {#if agy.value}
          <Badge label={{ text: "Ready", tone: "good" }} />
        {:else if agy.problem?.code === "agy_not_found"}
          <Badge label={{ text: "Not found", tone: "neutral" }} />
        {:else if agy.problem}
          <Badge
            label={{
              text: agy.problem.code === "signed_out" ? "Signed out" : "Not usable",
              tone: "warning",
            }}
          />
        {/if}
      </Feature>
    </div>
  </section>

  <section class="stack">
    <h2>Turn on what you want</h2>
    <div class="card list">
      <Feature
        title="Warn the agent of low quota"
        detail="Adds a plugin to Antigravity, and sets `agy`'s status line."
      >
        <Switch
          label="Warn the agent of low quota"
          on={plugin?.installed ?? false}
          onchange={(on: boolean) => app.perform({ name: "set_hook", on })}
        />
      </Feature>
      {#if apps.some((it) => it.keep_cdp !== null)}
        <Feature title="Trace the IDE" detail={tracing.detail}>
          <Switch
            label="Trace the IDE"
            on={tracing.on}
            onchange={(on: boolean) =>
              app.perform({ name: "trace_ide", mode: on ? "on" : "off", replace_original: false })}
          />
        </Feature>
      {/if}
      <Feature
        title="Auto-accept in all windows"
        detail="Approves ordinary work, and asks you about the rest. It changes no file."
      >
        <Switch
          label="Auto-accept in all windows"
          on={auto_accept}
          onchange={(on: boolean) => app.perform({ name: "set_auto_accept", on })}
        />
      </Feature>
      <SetupRow feature="zed" />
      <SetupRow feature="path" />
      <SetupRow feature="login" />
    </div>
  </section>

  <p class="soft small">
    Each of these can be turned off again, which leaves things as they were.
    {#if app.desktop.tray}
      Perigee stays in the {app.desktop.mac ? "menu bar" : "tray"} when you close this window.
    {/if}
    It is unofficial, and not made by Google.
  </p>
</div>

<style>
  header {
    gap: 14px;
  }

  .words {
    flex: 1 1 240px;
  }
</style>
