<!-- The files that the agent changed in an iteration. Each opens to its diff. -->
<script lang="ts">
  import * as backend from "../lib/backend";
  import type { FileDiff, Work } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Fold from "../parts/Fold.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { count } from "../viewer/words";

  const MOST_LINES = 2000;

  const { run, iteration, work }: { run: string; iteration: number; work: Work } = $props();

  const diff = new Request<FileDiff[]>();
  let loadedFor: string | undefined;

  /** When the first file is opened, and again once the agent has changed more. */
  function load() {
    const wanted = work.changes.map((change) => change.blob).join();
    if (wanted !== loadedFor) void diff.send(backend.diff(run, iteration));
    loadedFor = wanted;
  }

  /** From the first hunk on. A patch with none is of a binary file, or of a mode. */
  function lines(patch: string): string[] {
    const all = patch.trimEnd().split("\n");
    const first = all.findIndex((line) => line.startsWith("@@"));
    return all.slice(first < 0 ? -1 : first);
  }

  const tones: Record<string, string> = { "+": "good", "-": "bad", "@": "soft" };
</script>

{#each work.changes as change (change.path)}
  <Fold open={false}>
    {#snippet heading()}
      <code class="one-line">{change.path}</code>
      <span class="soft small fixed">
        {change.kind === "modified" ? "" : change.kind}
        {#if change.added !== null}+{change.added} −{change.removed}{/if}
      </span>
    {/snippet}
    {const patch = $derived(diff.value?.find((file) => file.path === change.path)?.patch)}
    <div {@attach load}>
      {#if change.private}
        <p class="soft small">
          Not shown, since git ignores this file or the one that it came from.
        </p>
      {:else if diff.problem}
        <ProblemNote problem={diff.problem} />
      {:else if patch}
        {const all = $derived(lines(patch))}
        <div
          class="well"
          role="textbox"
          aria-readonly="true"
          aria-multiline="true"
          aria-label="Diff of {change.path}"
          tabindex="0"
        >
          {#each all.slice(0, MOST_LINES) as line, index (index)}
            <pre class={tones[line.charAt(0)]}>{line}</pre>
          {/each}
          {#if all.length > MOST_LINES}<pre
              class="soft">The rest is in: perigee loop diff {run} {iteration}</pre>{/if}
        </div>
      {:else}
        <p class="soft small">{diff.value ? "The diff is too long to show." : "Loading…"}</p>
      {/if}
    </div>
  </Fold>
{:else}
  <p class="soft">
    {work.not_checked > 0
      ? `No change was seen, with ${count(work.not_checked, "path")} not checked.`
      : "No file changed."}
  </p>
{/each}
{#if work.files > work.changes.length}
  <p class="soft small">And {count(work.files - work.changes.length, "more file")}.</p>
{/if}

<style>
  .well {
    max-height: 360px;
    padding-inline: 0;
  }

  pre {
    padding-inline: 10px;
  }

  .good,
  .bad {
    background: color-mix(in srgb, var(--tone) 11%, transparent);
  }
</style>
