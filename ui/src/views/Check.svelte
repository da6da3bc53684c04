<!-- Runs a project's check once, with no agent. It opens on the newest run's check. -->
<script lang="ts">
  import { tick } from "svelte";

  import { app } from "../lib/app.svelte";
  import type { Suggestion } from "../lib/bindings";
  import { withTilde } from "../lib/paths";
  import { followProject, suggestions } from "../lib/project.svelte";
  import CheckField from "../parts/CheckField.svelte";
  import FolderField from "../parts/FolderField.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";

  const { start }: { start: boolean } = $props();

  const newest = app.snapshot.runs.find((run) => run.outcome === null) ?? app.snapshot.runs[0];
  let folder = $state(newest ? withTilde(newest.dir, app.desktop.home) : "");
  /** By folder. */
  const commandByFolder = $state<Record<string, string>>(
    newest?.check ? { [newest.dir]: newest.check } : {},
  );
  let field: { run: () => void };
  let ran = false;

  const project = followProject(() => folder);
  const dir = $derived(project.value?.dir);
  const command = $derived(commandByFolder[dir ?? ""] ?? project.value?.commands.test ?? "");

  $effect(() => {
    if (!start || ran || !newest || dir !== newest.dir) return;
    ran = true;
    void tick().then(field.run);
  });
</script>

<div class="page">
  <header>
    <h1>Check</h1>
    <p class="soft">Run a project's check once, as a loop would, without the agent.</p>
  </header>
  <section class="stack">
    <FolderField bind:value={folder} />
    {#if project.problem}<ProblemNote problem={project.problem} />{/if}
  </section>
  <section class="stack">
    <label class="label" for="check">Command</label>
    <CheckField
      bind:this={field}
      {dir}
      {command}
      verb="Run"
      placeholder={dir ? "No tests were found. Type a command" : "Choose a project first"}
      suggestions={suggestions(project.value)}
      onsuggest={({ command }: Suggestion) => (commandByFolder[dir ?? ""] = command)}
      onedit={(text: string) => (commandByFolder[dir ?? ""] = text)}
    />
  </section>
</div>
