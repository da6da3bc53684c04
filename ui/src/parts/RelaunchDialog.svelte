<!-- Says what a relaunch will do, asks, and follows it to the end. -->
<script lang="ts">
  import { onMount } from "svelte";

  import * as backend from "../lib/backend";
  import type { AppStatus, RelaunchPlan, RelaunchRequest } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Note from "./Note.svelte";
  import ProblemNote from "./ProblemNote.svelte";

  const { request, onclose }: { request: RelaunchRequest; onclose: () => void } = $props();

  const plan = new Request<RelaunchPlan>();
  const apps = new Request<AppStatus[]>();
  const result = new Request<AppStatus>();
  let step = $state("");

  const ambiguous = $derived(plan.problem?.code === "ambiguous_install");
  const problem = $derived(result.problem ?? plan.problem);
  const ready = $derived(plan.value?.needed && !result.value ? plan.value : undefined);

  async function prepare(app: string | null) {
    await plan.send(backend.planRelaunch({ ...request, app }));
    if (ambiguous) await apps.send(backend.apps());
  }

  function confirm({ app }: RelaunchPlan) {
    step = "Starting…";
    result.clear();
    void result.send(backend.relaunch({ ...request, app: app.path }, (now) => (step = now)));
  }

  onMount(() => void prepare(request.app));
</script>

<dialog
  aria-labelledby="relaunch-title"
  {onclose}
  oncancel={(event) => {
    if (result.busy) event.preventDefault();
  }}
  {@attach (dialog: HTMLDialogElement) => {
    dialog.showModal();
  }}
>
  <div class="stack">
    <h1 id="relaunch-title">
      {request.cdp ? "Enable CDP and relaunch" : "Relaunch without the port"}
    </h1>
    {#if result.value}
      <Note tone="good">
        {result.value.name} is running
        {result.value.port === null
          ? "without a debugging port"
          : `with port ${String(result.value.port)} open`}.
      </Note>
    {:else if result.busy}
      <Note tone="active">{step}</Note>
    {:else if ambiguous}
      <p>More than one Antigravity is installed. Which one?</p>
      {#each apps.value ?? [] as app (app.path)}
        <button class="app" onclick={() => prepare(app.path)}>
          {app.name} <span class="soft small one-line">{app.path}</span>
        </button>
      {/each}
    {:else if problem}
      <ProblemNote {problem} />
    {:else if plan.value}
      <p>{plan.value.summary}</p>
      {#each plan.value.warnings as warning, index (index)}
        <Note tone="warning">{warning}</Note>
      {/each}
      {#if plan.value.port_notice}<Note tone="neutral">{plan.value.port_notice}</Note>{/if}
    {:else}
      <p class="soft" role="status">Looking for Antigravity…</p>
    {/if}
    <footer class="row">
      <button disabled={result.busy} onclick={onclose}>{ready ? "Cancel" : "Close"}</button>
      {#if ready}
        <button
          class="primary"
          disabled={result.busy}
          onclick={() => {
            confirm(ready);
          }}
        >
          {result.problem ? "Try again" : ready.app.running ? "Relaunch" : "Launch"}
        </button>
      {/if}
    </footer>
  </div>
</dialog>

<style>
  .stack {
    gap: 12px;
  }

  .app {
    justify-content: start;
  }

  footer {
    justify-content: end;
    margin-top: 6px;
  }
</style>
