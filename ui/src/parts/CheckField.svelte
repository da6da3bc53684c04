<!-- A check's command, with a button that runs it once and shows what it printed. -->
<script lang="ts">
  import * as backend from "../lib/backend";
  import type { CheckResult, SignIn, Suggestion } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import CheckReport from "./CheckReport.svelte";
  import Icon from "./Icon.svelte";
  import ProblemNote from "./ProblemNote.svelte";

  interface Props {
    /** Undefined until a project is chosen. */
    dir: string | undefined;
    command: string;
    placeholder: string;
    suggestions: Suggestion[];
    verb: string;
    required?: boolean;
    /** That of the run which the check is for, if not the one in the settings. */
    signIn?: SignIn;
    onedit: (command: string) => void;
    onsuggest: (chosen: Suggestion) => void;
  }

  const {
    dir,
    command,
    placeholder,
    suggestions,
    verb,
    required,
    signIn,
    onedit,
    onsuggest,
  }: Props = $props();

  const checkRun = new Request<CheckResult | null>();
  const others = $derived(suggestions.filter((other) => other.command !== command));
  const subject = $derived(dir && command.trim() ? `${dir}\n${command}` : undefined);

  export function run() {
    checkRun.clear();
    if (dir && subject) void checkRun.send(backend.tryCheck(dir, command.trim(), signIn ?? null));
  }

  // A result says nothing of another command or folder, and nothing runs on out of sight.
  $effect(() => {
    if (!subject) return;
    return () => {
      if (checkRun.busy) void backend.stopCheck();
      checkRun.clear();
    };
  });

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
    event.preventDefault();
    run();
  }
</script>

<div class="row">
  <input
    id="check"
    class="mono"
    type="text"
    aria-label="Check command"
    spellcheck="false"
    autocapitalize="off"
    autocomplete="off"
    {placeholder}
    {required}
    value={command}
    oninput={(event) => {
      onedit(event.currentTarget.value);
    }}
    {onkeydown}
  />
  <button type="button" disabled={!subject} onclick={checkRun.busy ? backend.stopCheck : run}>
    <Icon name={checkRun.busy ? "stop" : "play"} />
    {checkRun.busy ? "Stop" : verb}
  </button>
</div>
{#if others.length > 0}
  <div class="row wrap small soft">
    Also found
    {#each others as other (other.kind + other.command)}
      <button
        type="button"
        class="chip"
        onclick={() => {
          onsuggest(other);
        }}
      >
        <span class="soft">{other.kind}</span>
        <code class="one-line">{other.command}</code>
      </button>
    {/each}
  </div>
{/if}
{#if checkRun.busy}
  <p class="soft" role="status">Running…</p>
{:else if checkRun.problem}
  <ProblemNote problem={checkRun.problem} />
{:else if checkRun.value}
  <div class="stack" role="status"><CheckReport check={checkRun.value} /></div>
{/if}
