<!-- What a run may spend and touch. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { draft } from "../lib/draft.svelte";
  import Fold from "../parts/Fold.svelte";

  const { numbers } = $derived(app.snapshot);
  const isSet = $derived(
    Object.values(draft.limits).some((value) => value === 0 || Boolean(value)),
  );
</script>

{#snippet number(
  key: "reserve" | "wait" | "hours" | "tokens" | "dollars",
  label: string,
  usual: string,
  max?: number,
)}
  <label class="field">
    <span class="soft small">{label}</span>
    <input
      id={key}
      type="number"
      min="0"
      {max}
      step={key === "tokens" ? 1 : "any"}
      placeholder={usual}
      bind:value={draft.limits[key]}
    />
  </label>
{/snippet}

<Fold open={isSet}>
  {#snippet heading()}<strong>Budget and files</strong>{/snippet}
  <div class="fields">
    {#if draft.isBilled}
      {@render number("dollars", "Cost limit, US$", String(draft.defaults?.max_cost ?? ""))}
    {:else}
      {@render number("reserve", "Reserve, %", String(numbers.reserve), 99)}
    {/if}
    {@render number("wait", "Longest wait, hours", "As in settings")}
    {@render number("hours", "Time limit, hours", "None")}
    {@render number("tokens", "Token limit", "None")}
  </div>
  <label class="field">
    <span class="soft small">Paths that the agent must not change, with commas between</span>
    <input
      id="protect"
      class="mono"
      type="text"
      placeholder="migrations, *.lock"
      spellcheck="false"
      bind:value={draft.limits.protect}
    />
  </label>
  <label class="row">
    <input type="checkbox" bind:checked={draft.limits.allowTestChanges} />
    Let it change or delete existing tests, since that is the task
  </label>
  {#if draft.agent !== "ide"}
    <label class="row">
      <input type="checkbox" bind:checked={draft.limits.worktree} />
      Work in a git worktree of its own, and leave a branch
    </label>
    {#if draft.limits.worktree}
      <label class="field">
        <span class="soft small">A command that prepares the worktree</span>
        <input
          id="setup"
          class="mono"
          type="text"
          placeholder="npm ci"
          spellcheck="false"
          bind:value={draft.limits.setup}
        />
      </label>
    {/if}
  {/if}
</Fold>
