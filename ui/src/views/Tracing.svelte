<!-- The three ways to record, with the evidence that each works. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { AppStatus, ShadowState, TraceMode } from "../lib/bindings";
  import type { Label, Tone } from "../lib/labels";
  import { Request } from "../lib/request.svelte";
  import { moment } from "../lib/time";
  import Badge from "../parts/Badge.svelte";
  import Note from "../parts/Note.svelte";
  import Sentence from "../parts/Sentence.svelte";
  import Switch from "../parts/Switch.svelte";
  import Header from "../traces/Header.svelte";
  import { ideTracing } from "../traces/ide";

  const tones: Record<ShadowState, Tone> = {
    original: "warning",
    stale: "warning",
    unsupported: "warning",
    unregistered: "warning",
    not_loaded: "neutral",
    no_call: "neutral",
    recording: "good",
  };

  const apps = new Request<AppStatus[]>();
  $effect(() => apps.poll(backend.apps, 3000));

  const { shadow, gaps } = $derived(app.snapshot);
  const tracing = $derived(ideTracing({ ...app.snapshot, apps: apps.value ?? app.snapshot.apps }));
  let busy = $state(false);

  async function traceIde(mode: TraceMode, replace_original = false) {
    if (busy) return;
    busy = true;
    await app.perform({ name: "trace_ide", mode, replace_original });
    busy = false;
  }

  function relaunch({ path, port, recording }: AppStatus) {
    const trace = recording ? "off" : "on";
    app.relaunch = { app: path, cdp: !recording || port !== null, port: null, trace };
  }

  function label({ running, recording }: AppStatus): Label {
    if (!recording) return { text: running ? "Not recorded" : "Not running", tone: "neutral" };
    return recording.saw_model_call
      ? { text: "Recording", tone: "good" }
      : { text: "No model call yet", tone: "warning" };
  }

  const when = (time: string | null) => (time ? moment(time, app.now) : "not yet");
</script>

<div class="page">
  <Header />
  {#each gaps as gap, index (index)}
    <Note tone="warning">{moment(gap.since, app.now)}: {gap.message}</Note>
  {/each}

  <section class="stack">
    <h2>The IDE</h2>
    <div class="card list" aria-busy={busy}>
      <div class="row">
        <div class="grow">
          <p>Trace the IDE</p>
          <p class="soft small">
            {tracing.detail} Turning it off leaves Antigravity as it was.
          </p>
        </div>
        <Switch
          label="Trace the IDE"
          on={tracing.on}
          onchange={(on: boolean) => traceIde(on ? "on" : "off")}
        />
      </div>
      <div class="row">
        <div class="grow">
          <p>Verbose</p>
          <p class="soft small">
            {tracing.needsRecorder
              ? "Every call to Cloud Code, not only model calls."
              : "Every channel between the editor, its server and Google."}
          </p>
        </div>
        <Switch
          label="Verbose"
          on={tracing.verbose}
          onchange={(on: boolean) => traceIde(on ? "verbose" : "on")}
        />
      </div>
    </div>
    {#each shadow.shadows as one (one.folder)}
      <Note tone={one.gap ? "warning" : tones[one.state]}>
        <p><strong>{one.name}: {one.summary}</strong></p>
        {#if one.state !== "original"}
          <p>Loaded by the editor: {when(one.loaded_at)}. Last call: {when(one.last_call)}.</p>
          {#if one.advice}<p><Sentence text={one.advice} /></p>{/if}
        {:else}
          <p>Perigee can take its place, and puts it back when you turn tracing off.</p>
        {/if}
        {#if one.gap}<p>{one.gap}</p>{/if}
        {#snippet buttons()}
          {#if one.state === "original"}
            <button onclick={() => traceIde("on", true)}>Replace it</button>
          {/if}
        {/snippet}
      </Note>
    {/each}
  </section>

  <section class="stack">
    <h2>Behind the recorder</h2>
    <div class="card list">
      {#each apps.value ?? app.snapshot.apps as found (found.path)}
        <div class="row wrap">
          <p class="row app">{found.name} <Badge label={label(found)} /></p>
          <button onclick={() => relaunch(found)}>
            Relaunch {found.recording ? "without" : "behind"} the recorder…
          </button>
        </div>
      {:else}
        <p class="soft">Antigravity was not found on this computer.</p>
      {/each}
    </div>
  </section>

  <section class="stack">
    <h2>The command line</h2>
    <div class="card list">
      <div>
        <p><code>perigee trace run -- agy</code></p>
        <p class="soft small">
          Records a Google sign-in or an API key. With a Cloud sign-in, model calls may be missing.
        </p>
      </div>
    </div>
  </section>
</div>

<style>
  .app {
    flex: 1 1 240px;
  }
</style>
