<!-- Where a masked copy was saved, and what was masked in it. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Export, MaskKind } from "../lib/bindings";
  import { withTilde } from "../lib/paths";
  import Note from "../parts/Note.svelte";
  import { count, formatNumber } from "../viewer/words";

  const { copy, onclose }: { copy: Export; onclose: () => void } = $props();

  const kinds: Record<MaskKind, string> = {
    secret: "Likely secrets",
    email: "Email addresses",
    name: "Your name",
    user_name: "Your user name",
    home_folder: "Home folders",
    host_name: "This computer's name",
    project: "Google Cloud projects",
    instance_id: "Installation ids",
  };
</script>

<dialog
  class="stack"
  aria-labelledby="shared-title"
  {onclose}
  {@attach (dialog: HTMLDialogElement) => dialog.showModal()}
>
  <h1 id="shared-title">Saved a masked copy</h1>
  <p>{count(copy.calls, "call")} in <code>{withTilde(copy.file, app.desktop.home)}</code></p>
  <ul class="card list" aria-label="What was masked">
    {#each copy.masked as masked (masked.kind)}
      <li class="row">
        <span class="grow">{kinds[masked.kind]}</span>
        <span class="fixed">{formatNumber(masked.count)}</span>
      </li>
    {:else}
      <li class="soft">Nothing was found to mask.</li>
    {/each}
  </ul>
  {#if copy.flaws.length > 0}
    <Note tone="warning">{count(copy.flaws.length, "part")} could not be read or copied.</Note>
  {/if}
  <Note tone="neutral">
    Your prompts, code, command output and images are still in it. Read it before you share it.
  </Note>
  <button onclick={onclose}>Close</button>
</dialog>

<style>
  dialog {
    gap: 12px;
  }

  .card.list > li {
    padding-block: 6px;
  }

  button {
    align-self: end;
  }
</style>
