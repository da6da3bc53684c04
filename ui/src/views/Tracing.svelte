<!-- The three ways to record, with the evidence that each works. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { AppStatus, ShadowState, TraceMode } from "../lib/bindings";
  import type { Label, Tone } from "../lib/labels";
  import { Request } from "../lib/request.svelte";
  import { moment } from "../lib/time";
  import Badge from "../parts/Badge.svelte";
  import CopyButton from "../parts/CopyButton.svelte";
  import Feature from "../parts/Feature.svelte";
  import Note from "../parts/Note.svelte";
  import Sentence from "../parts/Sentence.svelte";
  import Switch from "../parts/Switch.svelte";
  import { relaunchTraced } from "../problems/remedies";
  import Remedies from "../problems/Remedies.svelte";
  import { withoutTerminalSteps } from "../problems/wording";
  import { ideTracing } from "../traces/ide";
  import IdeSwitch from "../traces/IdeSwitch.svelte";
  import Storage from "../traces/Storage.svelte";

  const TRACED_AGY = "perigee trace run -- agy";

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
  <p class="soft">
    A trace records what the model was sent and what it answered. You find each one under
    Conversations.
  </p>
  {#each gaps as gap, index (index)}
    <Note tone="warning">{moment(gap.since, app.now)}: {gap.message}</Note>
  {/each}

  <section class="stack">
    <h2>The IDE</h2>
    <div class="card list" aria-busy={busy}>
      <IdeSwitch />
      <div class="row">
        <div class="grow">
          <p>Verbose</p>
          <p class="soft small">
            {tracing.needsRecorder
              ? "Also records the IDE's other calls to Google."
              : "Also records all other traffic between the editor, its server and Google."}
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
          <p><Sentence text={withoutTerminalSteps(one.advice ?? "")} /></p>
        {:else}
          <p>Perigee can take its place, and puts it back when you turn tracing off.</p>
        {/if}
        {#if one.gap}<p>{one.gap}</p>{/if}
        {#snippet buttons()}
          {#if one.state === "original"}
            <button onclick={() => traceIde("on", true)}>Replace it</button>
          {:else if one.state === "not_loaded" || one.state === "no_call"}
            <Remedies remedies={[relaunchTraced]} />
          {:else if one.state !== "recording"}
            <button onclick={() => traceIde(tracing.verbose ? "verbose" : "on")}>Repair</button>
          {/if}
        {/snippet}
      </Note>
    {/each}
  </section>

  <section class="stack">
    <h2>Behind the recorder</h2>
    <p class="soft small">
      The recorder is a small program on this computer. It passes each call on to Google unchanged.
    </p>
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
    <h2>In a terminal</h2>
    <div class="card list">
      <Feature
        title="Trace agy"
        detail="Start `agy` with this command. With a Cloud sign-in, model calls may be missing."
      >
        <CopyButton
          label="Copy the command"
          title={TRACED_AGY}
          copy={() => backend.copy(TRACED_AGY)}
        />
      </Feature>
    </div>
  </section>

  <Storage />
</div>

<style>
  .app {
    flex: 1 1 240px;
  }
</style>
