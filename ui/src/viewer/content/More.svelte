<!-- Stands for what is left out, and shows some of it. -->
<script lang="ts">
  const { text, onclick }: { text: string; onclick: () => void } = $props();
</script>

<button {onclick}>{text}</button>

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
