<!-- Says which files an undo would change and which are the user's, and then does it. -->
<script lang="ts">
  import * as backend from "../lib/backend";
  import type { UndoPlan } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Dialog from "../parts/Dialog.svelte";
  import Output from "../parts/Output.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { count } from "../viewer/words";

  /** With `to` null, the latest undo is taken back. */
  const { run, to, onclose }: { run: string; to: number | null; onclose: () => void } = $props();

  const plan = new Request<UndoPlan>();
  const done = new Request<UndoPlan>();
  let discard = $state(false);

  const request = $derived({ to, discard_mine: discard });
  const problem = $derived(done.problem ?? plan.problem);
  const title = $derived.by(() => {
    if (to === null) return "Take the undo back";
    return to === 0 ? "Undo the run" : `Go back to the end of iteration ${String(to)}`;
  });
  const verbs = { added: "restore", modified: "change ", deleted: "delete " };

  $effect(() => void plan.send(backend.planUndo(run, request)));

  async function undo() {
    if (await done.send(backend.undo(run, request))) onclose();
  }
</script>

<Dialog {title} busy={done.busy} {onclose}>
  {#if problem}
    <ProblemNote {problem} />
  {:else if plan.value}
    {const { changes, mine, uncovered } = $derived(plan.value)}
    {#if changes.length > 0}
      <p>
        This changes {count(changes.length, "file")}. The present is saved first, so you can take it
        back.
      </p>
      <Output
        label="Files"
        text={changes.map((it) => `${verbs[it.kind]}  ${it.path}`).join("\n")}
      />
    {:else}
      <p>There is nothing to take back.</p>
    {/if}
    {#if mine.length > 0}
      <p>
        You have edited {count(mine.length, "file")} since then. {discard
          ? "Those edits go too."
          : "Your edits are kept."}
      </p>
      <Output
        label="Your edits"
        text={mine
          .map((it) => it.path + (it.mixed ? " (with the agent's on the same lines)" : ""))
          .join("\n")}
      />
      <label class="row"><input type="checkbox" bind:checked={discard} /> Undo my edits too</label>
    {/if}
    {#if uncovered.length > 0}
      <p class="soft small">
        Left as it is: {uncovered.map((it) => `${it.path} (${it.why})`).join(", ")}.
      </p>
    {/if}
  {:else}
    <p class="soft" role="status">Looking at the files…</p>
  {/if}
  {#snippet buttons()}
    <button disabled={done.busy} onclick={onclose}>Cancel</button>
    <button
      class="primary"
      disabled={plan.busy || done.busy || !plan.value?.changes.length}
      onclick={undo}
    >
      {to === null ? "Take it back" : "Undo"}
    </button>
  {/snippet}
</Dialog>
