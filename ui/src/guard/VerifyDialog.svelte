<!-- Shows what would run in a project when the agent stops, and turns that on. -->
<script lang="ts">
  import { untrack } from "svelte";

  import * as backend from "../lib/backend";
  import type { VerifiedProjectStatus, VerifyingBegun } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import CheckReport from "../parts/CheckReport.svelte";
  import Dialog from "../parts/Dialog.svelte";
  import FolderField from "../parts/FolderField.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Sentence from "../parts/Sentence.svelte";

  const TYPING_PAUSE_MS = 300;

  const { folder, onclose }: { folder: string; onclose: () => void } = $props();

  const proposal = new Request<VerifiedProjectStatus>();
  const begun = new Request<VerifyingBegun>();
  let dir = $state(untrack(() => folder));
  let command = $state("");
  let rounds = $state<number | null>(3);

  const checks = $derived(command.trim() ? [command.trim()] : []);
  const proposed = $derived(proposal.value?.commands ?? []);
  const problem = $derived(begun.problem ?? (checks.length > 0 ? undefined : proposal.problem));
  const isReady = $derived(dir.trim() !== "" && checks.length + proposed.length > 0);

  $effect(() => {
    const typed = dir.trim();
    proposal.clear();
    if (!typed) return;
    const propose = () => void proposal.send(backend.proposeGuardVerify(typed));
    const timer = setTimeout(propose, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
    };
  });

  function proposeAgain() {
    begun.clear();
    void proposal.send(backend.proposeGuardVerify(dir.trim()));
  }
</script>

<Dialog title="Verify the agent's finish" busy={begun.busy} {onclose}>
  {#if begun.value}
    <p>From now on, each turn that changes files in this project is checked.</p>
    {#each begun.value.first_checks as check, index (index)}<CheckReport {check} named />{/each}
    {#each begun.value.notes as note (note)}<p class="soft small">
        <Sentence text={note} />
      </p>{/each}
  {:else}
    <FolderField bind:value={dir} />
    {#if proposed.length > 0 && checks.length === 0}
      <p>When the agent stops, Perigee runs:</p>
      {#each proposed as line, index (index)}<p><code>{line}</code></p>{/each}
    {/if}
    <label class="label" for="guard-check">
      {proposed.length > 0 ? "Or another command that must pass" : "The command that must pass"}
    </label>
    <input
      id="guard-check"
      type="text"
      spellcheck="false"
      autocomplete="off"
      bind:value={command}
    />
    <label class="label" for="guard-rounds">How often the agent may be sent back in one turn</label>
    <input id="guard-rounds" type="number" min="0" max="10" bind:value={rounds} />
    <p class="soft small">
      The check runs once now, so that what fails already is not held against the agent. Sending the
      agent back uses your quota. Google documents hooks that continue a turn, but has not ruled on
      whether its terms allow this use of them.
    </p>
    {#if problem}<ProblemNote {problem} onmended={proposeAgain} />{/if}
  {/if}
  {#snippet buttons()}
    <button disabled={begun.busy} onclick={onclose}>{begun.value ? "Close" : "Cancel"}</button>
    {#if !begun.value}
      <button
        class="primary"
        disabled={!isReady || begun.busy}
        onclick={() => begun.send(backend.guardVerify({ dir: dir.trim(), checks, rounds }))}
      >
        {begun.busy ? "Running the check…" : "Turn on"}
      </button>
    {/if}
  {/snippet}
</Dialog>
