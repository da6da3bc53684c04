<!-- Starts a loop: a project, a task, and the condition that ends it. -->
<script lang="ts">
  import { onMount, tick } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { RunDefaults, RunSummary, Suggestion, WindowStatus } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import { type Condition, conditions } from "../lib/labels";
  import { typedPath, withTilde } from "../lib/paths";
  import { followProject, suggestions } from "../lib/project.svelte";
  import { Request } from "../lib/request.svelte";
  import CheckField from "../parts/CheckField.svelte";
  import Choice from "../parts/Choice.svelte";
  import FolderField from "../parts/FolderField.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import AccountRisk from "../wizard/AccountRisk.svelte";
  import AgentChoice from "../wizard/AgentChoice.svelte";
  import Limits from "../wizard/Limits.svelte";
  import Outlook from "../wizard/Outlook.svelte";
  import TaskList from "../wizard/TaskList.svelte";

  /** `tryCheck` is a command to try as soon as the project is read. */
  const { folder, tryCheck }: { folder: string | null; tryCheck?: string | null } = $props();

  const placeholders: Record<Condition, string> = {
    tests: "The command that runs the tests",
    build: "The command that builds the project",
    done: "Optional: a command that must succeed too",
    custom: "Any command; exit code 0 ends the loop",
  };

  const project = followProject(() => draft.folder);
  const started = new Request<RunSummary>();
  const defaults = new Request<RunDefaults>();
  /** The agent's command that has turned out to be Antigravity. */
  let antigravityCommand = $state<string>();
  let found = $state.raw<WindowStatus>();
  let form: HTMLFormElement;

  const dir = $derived(project.value?.dir);
  const target = $derived(dir && draft.agent === "ide" ? found : undefined);
  const until = $derived(target?.remote ? "custom" : draft.until);
  const detected = $derived.by(() => {
    const commands = project.value?.commands;
    return until === "tests" ? commands?.test : until === "build" ? commands?.build : undefined;
  });
  const command = $derived(draft.commands[until] ?? detected ?? "");
  const iterations = $derived(
    draft.iterations === undefined ? app.snapshot.max_iterations : draft.iterations,
  );

  const riskNotice = $derived.by(() => {
    const risk = draft.defaults?.account_risk;
    if (draft.agent === "ide") return risk?.window;
    const isOnAccount =
      draft.agent === "agy" ? !draft.isBilled : draft.agentCommand === antigravityCommand;
    return isOnAccount ? risk?.headless : undefined;
  });

  $effect(() => {
    if (!dir || dir === draft.commandsFor) return;
    if (draft.commandsFor) draft.commands = {};
    draft.commandsFor = dir;
  });

  let checkField: { run: () => void };
  let hasTried = false;
  $effect(() => {
    if (!tryCheck || hasTried || dir !== folder) return;
    hasTried = true;
    draft.commands[until] = tryCheck;
    void tick().then(() => {
      checkField.run();
      document.getElementById("check")?.scrollIntoView();
    });
  });

  async function loadDefaults() {
    draft.defaults = await defaults.send(backend.runDefaults());
  }

  onMount(() => {
    void loadDefaults();
    if (folder) draft.folder = withTilde(folder, app.desktop.home);
    document.getElementById(draft.folder ? "task" : "project")?.focus();
  });

  /** A linter that passes says nothing of the tests, so the condition follows the command. */
  function suggest({ kind, command }: Suggestion) {
    const own = kind === "test" ? "tests" : kind === "build" ? "build" : "custom";
    if (until !== "done") draft.until = own;
    draft.commands[draft.until] = command;
  }

  async function acceptAndStart(): Promise<RunSummary> {
    const request = draft.request({
      dir: dir ?? typedPath(draft.folder),
      until: until === "tests" && draft.allowsOldFailures ? "no_new_failures" : until,
      check: command.trim() || null,
      max_iterations: iterations,
      window: target?.id ?? null,
    });
    if (riskNotice && draft.acceptsRisk) {
      await backend.setSetting("loop.accept_account_risk", true);
      await loadDefaults();
      draft.acceptsRisk = false;
    }
    return backend.startRun(request);
  }

  async function start(event: SubmitEvent) {
    event.preventDefault();
    if (started.busy) return;
    started.clear();
    const run = await started.send(acceptAndStart());
    if (started.problem?.code === "account_risk") await askAboutRisk();
    if (!run) return;
    draft.task = draft.tasks = "";
    app.show({ name: "runs", run: run.id });
  }

  /** Shows the box in place of an error that speaks of flags. */
  async function askAboutRisk() {
    if (draft.agent === "command") antigravityCommand = draft.agentCommand;
    await loadDefaults();
    if (!riskNotice) return;
    started.clear();
    await tick();
    document.getElementById("accept-risk")?.focus();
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
      {#if project.value?.uncommitted}
        <Note tone="warning">
          {project.value.uncommitted}
          {project.value.uncommitted === 1 ? "file has" : "files have"} uncommitted changes.
          {draft.agent !== "ide" && draft.limits.worktree
            ? "A worktree starts without them."
            : "An undo keeps them, but git will show them with the agent's."}
        </Note>
      {/if}
    </section>

    <section class="stack">
      <label class="label" for="task">Task</label>
      <textarea
        id="task"
        rows="2"
        placeholder="What should the agent do? For example: Make the tests pass"
        required={!draft.tasks.trim()}
        bind:value={draft.task}></textarea>
      <TaskList {dir} />
    </section>

    <section class="stack">
      <AgentChoice {dir} onwindow={(window?: WindowStatus) => (found = window)} />
      {#if riskNotice}<AccountRisk notice={riskNotice} />{/if}
    </section>

    <section class="stack">
      <Choice
        name="until"
        label="Stop when"
        options={conditions}
        chosen={until}
        locked={Boolean(target?.remote)}
        onchoose={(it: typeof until) => (draft.until = it)}
      />
      {#if target?.remote}
        <Note tone="active">
          This window's files are on another machine ({target.remote}), and checks run on this one.
          Give a command that reaches them, such as <code>ssh host make test</code>.
        </Note>
      {/if}
      <CheckField
        bind:this={checkField}
        {dir}
        {command}
        verb="Try it"
        signIn={draft.signIn}
        required={until !== "done" && dir !== undefined && !draft.tasks.trim()}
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
      {#if until === "tests"}
        <label class="row">
          <input id="old-failures" type="checkbox" bind:checked={draft.allowsOldFailures} />
          Tests that fail already may go on failing
        </label>
      {/if}
    </section>

    <section class="stack"><Limits /></section>
  </div>

  <footer class="stack">
    {#if started.problem}<ProblemNote problem={started.problem} />{:else}<Outlook {dir} />{/if}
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
        {iterations === 1 ? "iteration" : "iterations"}{draft.tasks.trim() ? " for each task" : ""}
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
</style>
