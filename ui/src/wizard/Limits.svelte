<!-- What a run may spend and touch, beside what is left and what such runs have cost. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { TypicalCost } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import { Request } from "../lib/request.svelte";
  import Fold from "../parts/Fold.svelte";
  import Icon from "../parts/Icon.svelte";
  import { percent } from "../viewer/words";

  const { dir }: { dir: string | undefined } = $props();

  const typical = new Request<TypicalCost | null>();

  const { quota, numbers } = $derived(app.snapshot);
  const left = $derived.by(() => {
    const client = draft.agent === "ide" ? "ide" : "cli";
    const account =
      quota.accounts.find((it) => it.clients.includes(client)) ?? quota.accounts.at(0);
    const pools = account?.pools.flatMap(({ name, remaining }) =>
      remaining === null ? [] : [`${name} ${percent(remaining, 1)}`],
    );
    if (!pools?.length) return "The quota is not known yet.";
    return `Quota left${account?.stale ? ", when last read" : ""}: ${pools.join(", ")}.`;
  });
  const isSet = $derived(
    Object.values(draft.limits).some((value) => value === 0 || Boolean(value)),
  );

  $effect(() => (dir ? void typical.send(backend.typicalCost(dir)) : typical.clear()));
</script>

{#snippet number(
  key: "reserve" | "wait" | "hours" | "tokens",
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

<p class="row soft small">
  <Icon name="gauge" size={14} />
  <span class="grow">{left} {typical.value?.sentence ?? ""}</span>
</p>
<Fold open={isSet}>
  {#snippet heading()}<strong>Budget and files</strong>{/snippet}
  <div class="fields">
    {@render number("reserve", "Reserve, %", String(numbers.reserve), 99)}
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
