<!-- Why a loop did not start, with a button that leads to the field to change. -->
<script lang="ts">
  import type { Code, Problem } from "../lib/bindings";
  import ProblemNote from "../parts/ProblemNote.svelte";

  const PROJECT = { id: "project", label: "Change the project" };
  const CHECK = { id: "check", label: "Change the check" };
  const fields: Partial<Record<Code, { id: string; label: string }>> = {
    folder_not_found: PROJECT,
    unsafe_project: PROJECT,
    no_check: CHECK,
    check_not_found: CHECK,
    remote_window: CHECK,
    task_list: { id: "tasks", label: "Change the list" },
    prompt_too_long: { id: "task", label: "Shorten the task" },
  };

  const { problem, onmended }: { problem: Problem; onmended: () => void } = $props();
  const field = $derived(fields[problem.code]);
</script>

<ProblemNote {problem} {onmended}>
  {#if field}
    <button type="button" onclick={() => document.getElementById(field.id)?.focus()}>
      {field.label}
    </button>
  {/if}
</ProblemNote>
