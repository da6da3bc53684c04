<!-- "Debug CDP": the apps that were found, their ports, and what each window's panel shows. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { AppStatus, WindowStatus } from "../lib/bindings";
  import { type Label, panelLabels } from "../lib/labels";
  import { withTilde } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Empty from "../parts/Empty.svelte";
  import Output from "../parts/Output.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Switch from "../parts/Switch.svelte";

  const apps = new Request<AppStatus[]>();
  const windows = new Request<WindowStatus[]>();

  $effect(() => apps.poll(backend.apps, 3000));
  $effect(() => windows.poll(backend.windows, 1500));

  const snapshotProblemMessage = $derived(app.snapshot.problem?.message);

  function label({ running, port }: AppStatus): Label {
    if (port !== null) return { text: `Port ${String(port)} is open`, tone: "good" };
    return running
      ? { text: "Running without a port", tone: "warning" }
      : { text: "Not running", tone: "neutral" };
  }

  async function keepCdp(path: string, on: boolean) {
    await app.perform({ name: "set_keep_cdp", app: path, on });
    await apps.send(backend.apps());
  }
</script>

<div class="page">
  <p class="soft">What Perigee sees through Antigravity's debugging port (CDP), as it happens.</p>

  {#if apps.problem && ![snapshotProblemMessage, windows.problem?.message].includes(apps.problem.message)}
    <ProblemNote problem={apps.problem} />
  {/if}
  {#each apps.value ?? [] as found (found.path)}
    <section class="card list" aria-label={found.name}>
      <div class="row wrap">
        <div class="app">
          <h2 class="row">{found.name} <Badge label={label(found)} /></h2>
          <p class="soft small">{withTilde(found.path, app.desktop.home)}</p>
        </div>
        <button
          class={{ primary: found.port === null }}
          onclick={() => (app.relaunch = { app: found.path, cdp: found.port === null, port: null })}
        >
          {found.port === null ? "Enable CDP and relaunch…" : "Relaunch without the port…"}
        </button>
      </div>
      {#if found.keep_cdp !== null}
        <div class="row">
          <div class="grow">
            <p>Keep CDP on</p>
            <p class="soft small">
              Opens the port at every start. While it is open, any program on this computer can
              control Antigravity.
            </p>
          </div>
          <Switch
            label="Keep CDP on"
            on={found.keep_cdp}
            onchange={(on: boolean) => keepCdp(found.path, on)}
          />
        </div>
      {:else if found.port === null}
        <p class="soft small">
          From version 2.33, the app has a debugging port only when Perigee has started it.
        </p>
      {/if}
    </section>
  {/each}

  <section class="stack">
    <h2>Windows</h2>
    {#if windows.problem}
      {#if windows.problem.message !== snapshotProblemMessage}<ProblemNote
          problem={windows.problem}
        />{/if}
    {:else if !windows.value}
      <p class="soft" role="status">Looking for Antigravity…</p>
    {:else if windows.value.length === 0}
      <Empty icon="window" title="No window is open">
        <p>Open a project in Antigravity, and its window appears here.</p>
      </Empty>
    {:else}
      <ul class="card list">
        {#each windows.value as window (window.id)}
          <li class="stack">
            <div class="row">
              <div class="grow">
                <strong>{window.title}</strong>
                <p class="soft small">
                  Port {window.port}
                  {#if window.generation}· panel generation {window.generation}{/if}
                  {#if window.remote}· remote: {window.remote}{/if}
                  {#if window.draft}· has an unsent message{/if}
                </p>
              </div>
              {#if window.run}
                <button
                  class="chip"
                  onclick={() => {
                    app.show({ name: "runs", run: window.run });
                  }}
                >
                  Show its run
                </button>
              {/if}
              <Badge label={panelLabels[window.state]} />
            </div>
            {#if window.problem}<ProblemNote problem={window.problem} />{/if}
            {#if window.detail}<Output label="Detail" text={window.detail} />{/if}
            {#if window.command}
              <p class="soft small">Awaiting approval</p>
              <Output label="Command awaiting approval" text={window.command} />
            {/if}
            {#if window.last_answer}
              <p class="soft small">Last answer</p>
              <Output label="Last answer" text={window.last_answer} />
            {/if}
          </li>
        {/each}
      </ul>
    {/if}
  </section>
</div>

<style>
  .app {
    flex: 1 1 240px;
  }
</style>
