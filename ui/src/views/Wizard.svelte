<!-- Starts a loop: a project, a task, and the condition that ends it. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { RunSummary, Suggestion, Until, WindowStatus } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import { conditions } from "../lib/labels";
  import { typedPath, withTilde } from "../lib/paths";
  import { followProject, suggestions } from "../lib/project.svelte";
  import { Request } from "../lib/request.svelte";
  import CheckField from "../parts/CheckField.svelte";
  import FolderField from "../parts/FolderField.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import WindowChoice from "../parts/WindowChoice.svelte";

  const { folder }: { folder: string | null } = $props();

  const placeholders: Record<Until, string> = {
    tests: "The command that runs the tests",
    build: "The command that builds the project",
    done: "Optional: a command that must succeed too",
    custom: "Any command; exit code 0 ends the loop",
  };

  const project = followProject(() => draft.folder);
  const started = new Request<RunSummary>();
  let found = $state.raw<WindowStatus>();
  let form: HTMLFormElement;

  const dir = $derived(project.value?.dir);
  const target = $derived(dir ? found : undefined);
  const until = $derived(target?.remote ? "custom" : draft.until);
  const detected = $derived.by(() => {
    const commands = project.value?.commands;
    return until === "tests" ? commands?.test : until === "build" ? commands?.build : undefined;
  });
  const command = $derived(draft.commands[until] ?? detected ?? "");
  const iterations = $derived(
    draft.iterations === undefined ? app.snapshot.max_iterations : draft.iterations,
  );

  $effect(() => {
    if (!dir || dir === draft.commandsFor) return;
    if (draft.commandsFor) draft.commands = {};
    draft.commandsFor = dir;
  });

  onMount(() => {
    if (folder) draft.folder = withTilde(folder, app.desktop.home);
    document.getElementById(draft.folder ? "task" : "project")?.focus();
  });

  /** A linter that passes says nothing of the tests, so the condition follows the command. */
  function suggest({ kind, command }: Suggestion) {
    const own = kind === "test" ? "tests" : kind === "build" ? "build" : "custom";
    if (until !== "done") draft.until = own;
    draft.commands[draft.until] = command;
  }

  async function start(event: SubmitEvent) {
    event.preventDefault();
    if (started.busy) return;
    started.clear();
    const run = await started.send(
      backend.startRun({
        task: draft.task,
        dir: dir ?? typedPath(draft.folder),
        until,
        check: command.trim() || null,
        max_iterations: iterations,
        // A port would be kept for the whole run, and a restart of Antigravity can change it.
        port: null,
        window: target?.id ?? null,
        if_passing: draft.goOn ? "go_on" : "ask",
      }),
    );
    if (!run) return;
    draft.task = "";
    app.show({ name: "runs", run: run.id });
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
</script>

<svelte:window {onkeydown} />

<form
  bind:this={form}
  onsubmit={start}
  oninput={() => {
    if (started.problem) started.clear();
  }}
>
  <div class="page">
    <h1>New loop</h1>

    <section class="stack">
      <FolderField bind:value={draft.folder} />
      {#if project.problem}<ProblemNote problem={project.problem} />{/if}
      {#if dir}
        {#key dir}<WindowChoice
            {dir}
            onchange={(window?: WindowStatus) => (found = window)}
          />{/key}
      {/if}
      {#if project.value?.uncommitted}
        <Note tone="warning">
          {project.value.uncommitted}
          {project.value.uncommitted === 1 ? "file has" : "files have"} uncommitted changes. Commit or
          stash first, so that you can tell the agent's work from yours.
        </Note>
      {/if}
    </section>

    <section class="stack">
      <label class="label" for="task">Task</label>
      <textarea
        id="task"
        rows="3"
        placeholder="What should the agent do? For example: Make the tests pass"
        required
        bind:value={draft.task}></textarea>
    </section>

    <section class="stack">
      <span class="label" id="until">Stop when</span>
      <div class="conditions" role="radiogroup" aria-labelledby="until">
        {#each Object.keys(conditions) as Until[] as condition (condition)}
          <label>
            <input
              class="unseen"
              type="radio"
              name="until"
              checked={condition === until}
              disabled={Boolean(target?.remote) && condition !== "custom"}
              onchange={() => (draft.until = condition)}
            />
            {conditions[condition]}
          </label>
        {/each}
      </div>
      {#if target?.remote}
        <Note tone="active">
          This window's files are on another machine ({target.remote}), and checks run on this one.
          Give a command that reaches them, such as <code>ssh host make test</code>.
        </Note>
      {/if}
      <CheckField
        {dir}
        {command}
        verb="Try it"
        required={until !== "done" && dir !== undefined}
        placeholder={placeholders[until]}
        suggestions={target?.remote ? [] : suggestions(project.value)}
        onsuggest={suggest}
        onedit={(typed: string) => (draft.commands[until] = typed)}
      />
      {#if detected === null && !command}
        <p class="soft small">
          No {until === "tests" ? "test" : "build"} command was found in this folder. Type one, or choose
          another condition.
        </p>
      {/if}
      {#each project.value?.commands.warnings ?? [] as warning, index (index)}
        <Note tone="warning">{warning}</Note>
      {/each}
      <label class="row">
        <input id="go-on" type="checkbox" bind:checked={draft.goOn} />
        Go on even if the check passes already, as for a new feature
      </label>
    </section>
  </div>

  <footer class="stack">
    {#if started.problem}<ProblemNote problem={started.problem} />{/if}
    <div class="row">
      <label class="row grow">
        At most
        <input
          id="iterations"
          type="number"
          min="1"
          max="100"
          required
          bind:value={() => iterations, (typed) => (draft.iterations = typed)}
        />
        {iterations === 1 ? "iteration" : "iterations"}
      </label>
      <span class="soft small fixed">{app.desktop.mac ? "⌘" : "Ctrl+"}Enter</span>
      <button class="primary start" disabled={started.busy}>
        {started.busy ? "Starting…" : "Start"}
      </button>
    </div>
  </footer>
</form>

<style>
  form {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }

  .conditions {
    display: grid;
    grid-template-columns: repeat(4, 1fr);
    gap: 2px;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--well);
  }

  .conditions label {
    position: relative;
    padding: 4px;
    border-radius: 6px;
    color: var(--soft);
    font-weight: 500;
    text-align: center;
  }

  .conditions label:has(:checked) {
    background: var(--card);
    box-shadow: 0 0 0 1px var(--edge);
    color: var(--text);
  }

  .conditions label:has(:focus-visible) {
    outline: 2px solid var(--active);
  }

  .conditions label:has(:disabled) {
    opacity: 0.5;
  }

  footer {
    padding: 12px max(22px, (100% - 760px) / 2);
    border-top: 1px solid var(--line);
  }

  #iterations {
    width: 68px;
  }

  .start {
    min-width: 92px;
  }

  @container (max-width: 560px) {
    .conditions {
      grid-template-columns: 1fr 1fr;
    }
  }
</style>
