<!-- Stands for what is left out, and shows some of it. -->
<script lang="ts">
  import { tick } from "svelte";

  const { text, onclick }: { text: string; onclick: () => void } = $props();

  /** Once all is shown the button is gone, so the focus goes to what took its place. */
  async function showMore(button: HTMLElement) {
    const { parentElement, previousElementSibling } = button;
    onclick();
    await tick();
    if (button.isConnected) return;
    const shown = previousElementSibling
      ? (previousElementSibling.nextElementSibling ?? previousElementSibling)
      : parentElement?.firstElementChild;
    if (!(shown instanceof HTMLElement)) return;
    if (shown.tabIndex < 0) shown.tabIndex = -1;
    shown.focus({ preventScroll: true });
  }
</script>

<button onclick={(event) => showMore(event.currentTarget)}>{text}</button>

<style>
  button {
    display: flex;
    gap: 10px;
    width: 100%;
    min-height: 24px;
    padding: 0;
    border: 0;
    background: none;
    color: var(--active);
    font-family: var(--sans);
    font-size: 12px;
  }

  button::before,
  button::after {
    flex: 1;
    border-top: 1px dashed var(--edge);
    content: "";
  }
</style>
