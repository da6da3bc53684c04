<!-- A modal question, with its buttons. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    /** While it is, Escape does not close it. */
    busy: boolean;
    onclose: () => void;
    children: Snippet;
    buttons: Snippet;
  }

  const { title, busy, onclose, children, buttons }: Props = $props();
  const id = $props.id();
</script>

<dialog
  aria-labelledby={id}
  {onclose}
  oncancel={(event) => {
    if (busy) event.preventDefault();
  }}
  {@attach (dialog: HTMLDialogElement) => {
    dialog.showModal();
  }}
>
  <div class="stack">
    <h1 {id}>{title}</h1>
    {@render children()}
    <div class="buttons row">{@render buttons()}</div>
  </div>
</dialog>

<style>
  .stack {
    gap: 12px;
  }

  .buttons {
    justify-content: end;
    margin-top: 6px;
  }
</style>
