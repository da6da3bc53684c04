<!-- The buttons that take a run's work to a commit and a pull request. -->
<script lang="ts">
  import type { RunSummary } from "../../lib/bindings";
  import Icon from "../../parts/Icon.svelte";
  import CommitDialog from "./CommitDialog.svelte";
  import PullRequestDialog from "./PullRequestDialog.svelte";

  /** `undoable` says whether the run's checkpoints are still there. */
  const { run, undoable }: { run: RunSummary; undoable: boolean } = $props();

  let dialog = $state<"commit" | "pull request">();

  const id = $derived(run.id);
  const hasPassed = $derived(run.outcome === "passed" && !run.out_of_date);
  const onclose = () => (dialog = undefined);
</script>

{#if undoable || run.branch}
  <button
    class={{ primary: hasPassed && !run.commit }}
    title={run.branch ? "Bring the work into your checkout, as one commit" : undefined}
    onclick={() => (dialog = "commit")}
  >
    <Icon name="tick" /> Commit…
  </button>
{/if}
{#if run.commit ?? run.branch}
  <button onclick={() => (dialog = "pull request")}><Icon name="share" /> Pull request…</button>
{/if}

{#if dialog === "commit"}
  <CommitDialog run={id} {onclose} />
{:else if dialog === "pull request"}
  <PullRequestDialog run={id} {onclose} />
{/if}
