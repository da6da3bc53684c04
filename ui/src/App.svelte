<!-- The main window: the sidebar, problems that concern every view, and the view on show. -->
<script lang="ts">
  import { app } from "./lib/app.svelte";
  import ProblemNote from "./parts/ProblemNote.svelte";
  import RelaunchDialog from "./parts/RelaunchDialog.svelte";
  import Sidebar from "./parts/Sidebar.svelte";
  import ViewHeader from "./parts/ViewHeader.svelte";
  import DropZone from "./traces/DropZone.svelte";
  import Antigravity from "./views/Antigravity.svelte";
  import Conversation from "./views/Conversation.svelte";
  import Conversations from "./views/Conversations.svelte";
  import Doctor from "./views/Doctor.svelte";
  import Editors from "./views/Editors.svelte";
  import LatestTrace from "./views/LatestTrace.svelte";
  import Log from "./views/Log.svelte";
  import Quota from "./views/Quota.svelte";
  import Runs from "./views/Runs.svelte";
  import Settings from "./views/Settings.svelte";
  import Trace from "./views/Trace.svelte";
  import Tracing from "./views/Tracing.svelte";
  import Usage from "./views/Usage.svelte";
  import Welcome from "./views/Welcome.svelte";
  import Wizard from "./views/Wizard.svelte";

  const page = $derived(app.page);
  const { runs } = $derived(app.snapshot);
  const newestRun = $derived(runs.find((run) => run.outcome === null) ?? runs[0]);
  const snapshotProblem = $derived(app.snapshot.problem);
  const isRepeated = $derived(app.problem?.message === snapshotProblem?.message);
  const actionProblem = $derived(isRepeated ? undefined : app.problem);
</script>

<div class="window">
  <Sidebar />
  <main>
    {#if snapshotProblem ?? actionProblem}
      <div class="problems stack">
        {#if snapshotProblem}<ProblemNote problem={snapshotProblem} />{/if}
        {#if actionProblem}
          <ProblemNote problem={actionProblem} onretry={app.retry}>
            <button onclick={() => (app.problem = undefined)}>Dismiss</button>
          </ProblemNote>
        {/if}
      </div>
    {/if}
    <ViewHeader />
    {#if page.name === "runs"}
      <Runs chosen={page.run} />
    {:else}
      {#key page}
        {#if page.name === "welcome"}
          <Welcome />
        {:else if page.name === "new"}
          <Wizard folder={page.project} />
        {:else if page.name === "check"}
          <Wizard folder={newestRun?.dir ?? null} toTry={page.start ? newestRun?.checks : []} />
        {:else if page.name === "quota"}
          <Quota />
        {:else if page.name === "usage"}
          <Usage />
        {:else if page.name === "conversations"}
          <Conversations tracedOnly={false} />
        {:else if page.name === "conversation"}
          <Conversation id={page.id} />
        {:else if page.name === "traces" && page.files.length > 0}
          <Trace files={page.files} />
        {:else if page.name === "traces"}
          <Conversations tracedOnly />
        {:else if page.name === "latest_trace"}
          <LatestTrace />
        {:else if page.name === "tracing"}
          <Tracing />
        {:else if page.name === "antigravity"}
          <Antigravity />
        {:else if page.name === "editors"}
          <Editors />
        {:else if page.name === "doctor"}
          <Doctor />
        {:else if page.name === "log"}
          <Log />
        {:else if page.name === "settings"}
          <Settings />
        {:else}
          <!-- This does not compile while a view has no branch above. -->
          {page satisfies never}
        {/if}
      {/key}
    {/if}
  </main>
</div>

<DropZone />

{#if app.relaunch}
  <RelaunchDialog request={app.relaunch} onclose={() => (app.relaunch = undefined)} />
{/if}

<style>
  .window {
    display: flex;
    height: 100%;
  }

  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    container-type: inline-size;
  }

  .problems {
    padding: 12px 22px;
    border-bottom: 1px solid var(--line);
  }
</style>
